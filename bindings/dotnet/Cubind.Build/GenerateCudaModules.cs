using System.ComponentModel;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;
using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Cubind.Build;

/// <summary>Runs <c>cubind generate</c> for each CudaKernel item that is out of date.</summary>
[SuppressMessage("Design", "CA1001", Justification = "MSBuild disposes no task, and the source has no timer.")]
public sealed class GenerateCudaModules : Microsoft.Build.Utilities.Task, ICancelableTask
{
    private readonly CancellationTokenSource cancellation = new();

    [Required]
    public ITaskItem[] Kernels { get; set; } = [];

    [Required]
    public string Command { get; set; } = "";

    [Required]
    public string ProjectFolder { get; set; } = "";

    [Required]
    public string OutputFolder { get; set; } = "";

    public string DefaultNamespace { get; set; } = "";

    public string[] DefaultTargets { get; set; } = [];

    /// <summary>An editor is asking, which is better served by the last good class than by a failure.</summary>
    public bool IsDesignTime { get; set; }

    [Output]
    public ITaskItem[] Generated { get; private set; } = [];

    [Output]
    public ITaskItem[] Written { get; private set; } = [];

    public void Cancel() => cancellation.Cancel();

    public override bool Execute()
    {
        KernelItem[] kernels = Array.ConvertAll(Kernels, item => new KernelItem((ITaskItem2)item, this));
        var runs = new CommandRun?[kernels.Length];
        var options = new ParallelOptions { MaxDegreeOfParallelism = Environment.ProcessorCount };
        Parallel.For(0, kernels.Length, options, i => runs[i] = Refusal(kernels, i) ?? Generate(kernels[i]));
        foreach ((KernelItem kernel, CommandRun? run) in kernels.Zip(runs))
        {
            if (run is not null && !IsDesignTime && !cancellation.IsCancellationRequested)
            {
                Diagnostics.Report(Log, kernel.Source, run);
            }
        }

        Generated = Existing(kernels.Select(kernel => kernel.Output));
        Written = Existing(kernels.SelectMany(kernel => new[] { kernel.Output, kernel.Depfile, kernel.Stamp }));
        return !Log.HasLoggedErrors && !cancellation.IsCancellationRequested;
    }

    private static CommandRun? Refusal(KernelItem[] kernels, int index)
    {
        if (!OperatingSystem.IsLinux() || RuntimeInformation.OSArchitecture != Architecture.X64)
        {
            return new CommandRun(1, "a CudaKernel can be compiled only on Linux x64");
        }

        return kernels.Take(index).FirstOrDefault(other => other.ClassKey == kernels[index].ClassKey) is { } earlier
            ? new CommandRun(
                1, $"its class would be named as that of '{earlier.Source}' is. Give one a ClassName or a Namespace")
            : null;
    }

    // An item's path is escaped text, in which % and ; have meanings.
    private static ITaskItem[] Existing(IEnumerable<string> paths) =>
    [
        .. paths.Distinct().Where(File.Exists)
            .Select(path => new TaskItem(path.Replace("%", "%25").Replace(";", "%3B"))),
    ];

    /// <returns>Null if it was up to date.</returns>
    private CommandRun? Generate(KernelItem kernel)
    {
        try
        {
            var freshness = new Freshness(kernel, Command);
            if (freshness.IsCurrent())
            {
                return null;
            }

            Directory.CreateDirectory(Path.GetDirectoryName(kernel.Output)!);
            freshness.Forget();
            Log.LogMessage(MessageImportance.Normal, "{0} {1}", Command, string.Join(' ', kernel.Arguments));
            DateTime started = DateTime.UtcNow;
            var run = CommandRun.Of(Command, kernel.Arguments, ProjectFolder, cancellation.Token);
            if (run.Status == 0)
            {
                freshness.Remember(started);
            }

            return run;
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException or Win32Exception)
        {
            return new CommandRun(1, error.Message);
        }
    }
}
