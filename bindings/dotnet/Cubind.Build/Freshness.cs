using System.Text.RegularExpressions;

namespace Cubind.Build;

/// <summary>
/// Remembers what a class was generated from. It looks for any change, not only for a later time, since a
/// restored or renamed header may be older than the output.
/// </summary>
internal sealed class Freshness(KernelItem kernel, string command)
{
    public bool IsCurrent() =>
        File.Exists(kernel.Output) && File.Exists(kernel.Depfile) && File.Exists(kernel.Stamp)
        && File.ReadAllText(kernel.Stamp) == StateOf(Inputs());

    public void Forget() => File.Delete(kernel.Stamp);

    public void Remember(DateTime started)
    {
        // A file that was saved during the compile may have been read in either state. One from the future, as a
        // skewed clock makes them, was not.
        FileInfo[] inputs = Inputs();
        DateTime now = DateTime.UtcNow;
        if (inputs.All(file => file.Exists && (file.LastWriteTimeUtc < started || file.LastWriteTimeUtc > now)))
        {
            File.WriteAllText(kernel.Stamp, StateOf(inputs));
        }
    }

    private static FileInfo Followed(string path) =>
        new FileInfo(path) is { LinkTarget: not null } link
            ? (FileInfo)link.ResolveLinkTarget(returnFinalTarget: true)!
            : new FileInfo(path);

    // The make rule has each prerequisite on an indented line of its own.
    private FileInfo[] Inputs() =>
    [
        Followed(command),
        .. Regex.Matches(File.ReadAllText(kernel.Depfile), @"^  (.*?)( \\)?$", RegexOptions.Multiline)
            .Select(line => Followed(Regex.Replace(line.Groups[1].Value, @"\\([ #:])|\$(\$)", "$1$2"))),
    ];

    private string StateOf(FileInfo[] inputs) => string.Join(
        '\n',
        kernel.Arguments.Concat(inputs.Select(
            file => file.Exists ? $"{file.FullName} {file.Length} {file.LastWriteTimeUtc.Ticks}" : "")));
}
