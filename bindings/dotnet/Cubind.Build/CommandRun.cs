using System.ComponentModel;
using System.Diagnostics;

namespace Cubind.Build;

/// <summary>How a run of the cubind command ended.</summary>
internal sealed record CommandRun(int Status, string Errors)
{
    private const string Loader = "/lib64/ld-linux-x86-64.so.2";

    public static CommandRun Of(string command, string[] arguments, string folder, CancellationToken cancelled)
    {
        Process Start(string program, string[] words) => Process.Start(
            new ProcessStartInfo(program, words) { WorkingDirectory = folder, RedirectStandardError = true })!;

        Process process;
        try
        {
            process = Start(command, arguments);
        }
        catch (Win32Exception)
        {
            // A package's files lose their executable bit, and may be read-only. The dynamic loader runs them anyway.
            process = Start(Loader, [command, .. arguments]);
        }

        using (process)
        using (cancelled.Register(() => process.Kill(entireProcessTree: true)))
        {
            string errors = process.StandardError.ReadToEnd();
            process.WaitForExit();
            return new CommandRun(process.ExitCode, errors.TrimEnd());
        }
    }
}
