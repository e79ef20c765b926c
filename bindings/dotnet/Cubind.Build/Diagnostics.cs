using System.Globalization;
using System.Text.RegularExpressions;
using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Cubind.Build;

/// <summary>Puts a compiler's log into the build's list of errors and warnings.</summary>
internal static partial class Diagnostics
{
    private const string Prefix = "cubind: error: ";

    public static void Report(TaskLoggingHelper log, string source, CommandRun run)
    {
        // A message about an option's value starts with that option.
        string errors = run.Errors
            .Replace(Prefix + "--class", "ClassName").Replace(Prefix + "--namespace", "Namespace").Replace(Prefix, "");
        Match[] located = [.. Located().Matches(errors).Where(match => File.Exists(match.Groups["file"].Value))];
        foreach (Match match in located)
        {
            string file = match.Groups["file"].Value;
            int line = int.Parse(match.Groups["line"].Value, CultureInfo.InvariantCulture);
            string code = "CUDA" + match.Groups["number"].Value;
            string text = match.Groups["text"].Value;
            if (IsError(match))
            {
                log.LogError(null, code, null, file, line, 0, 0, 0, "{0}", text);
            }
            else
            {
                log.LogWarning(null, code, null, file, line, 0, 0, 0, "{0}", text);
            }
        }

        if (run.Status != 0 && !located.Any(IsError))
        {
            string text = errors.Length > 0 ? errors : $"cubind ended with status {run.Status}";
            log.LogError(null, "CUDA", null, source, 0, 0, 0, 0, "{0}", text);
        }
        else if (errors.Length > 0)
        {
            // The quoted lines, the templates behind an error, and the advice.
            string rest = Located().Replace(errors, "${file}:${line}: ${text}");
            log.LogMessage(run.Status != 0 ? MessageImportance.High : MessageImportance.Normal, "{0}", rest);
        }
    }

    private static bool IsError(Match match) => match.Groups["kind"].Value == "error";

    // CUDA writes "a.cu(7): warning #177-D: text", and the host's compiler "a.cu:7:3: error: text".
    [GeneratedRegex(
        @"^(?<file>/.*?)(?:\((?<line>\d{1,9})\)|:(?<line>\d{1,9})(?::\d+)?): "
        + @"(?:\w+ )?(?<kind>error|warning)(?: #(?<number>\d+)(?:-D)?)?: (?<text>.*)$",
        RegexOptions.Multiline)]
    private static partial Regex Located();
}
