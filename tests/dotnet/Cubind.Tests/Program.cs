using Cubind.Tests;
using Xunit.Runner.InProc.SystemConsole;

// Tests compare the process's counts of device memory.
[assembly: Xunit.v3.Parallelization(Mode = Xunit.Sdk.ParallelMode.None)]

if (args is ["--surface"])
{
    Console.WriteLine(string.Join('\n', CompatibilityTests.Surface()));
    return 0;
}

return args is [.., Scenarios.Option, string scenario, string device]
    ? await Scenarios.Run(scenario, device)
    : await ConsoleRunner.Run(args);
