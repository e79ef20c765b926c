using System.Diagnostics;

namespace Cubind.Tests;

/// <summary>What needs a process of its own: a fault ruins a GPU's context, and an exit ends the process.</summary>
internal static class Scenarios
{
    public const string Option = "--scenario";

    private const string Source = """
        #include <assert.h>
        __device__ float* pointer;
        __global__ void must_be_positive(int n) { assert(n > 0); }
        """;

    private static readonly List<object> Globals = [];

    public static (int Status, string Output, string Errors) InChild(string scenario, Device device, string? cache = null)
    {
        string[] arguments = [typeof(Scenarios).Assembly.Location, Option, scenario, device.Id];
        var start = new ProcessStartInfo(Environment.ProcessPath!, arguments)
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        if (cache is not null)
        {
            start.Environment["CUBIND_CACHE_DIR"] = cache;
        }

        using Process child = Process.Start(start)!;
        Task<string> errors = child.StandardError.ReadToEndAsync();
        string output = child.StandardOutput.ReadToEnd();
        child.WaitForExit();
        return (child.ExitCode, output, errors.Result);
    }

    public static async Task<int> Run(string scenario, string device)
    {
        switch (scenario)
        {
            case "exit":
                await LeaveObjectsAlive(device);
                return 0;
            case "fault":
                FaultInsideUsings(device);
                return 0;
            case "fault-async":
                await FaultWhileAwaiting(device);
                return 0;
            case "compile":
                CompileAndLaunch(device);
                return 0;
            default:
                return 2;
        }
    }

    private static async Task LeaveObjectsAlive(string id)
    {
        var device = Device.Open(id);
        DeviceModule module = device.Compile(Source);
        module.Symbol("pointer").Bind(device.Zeros<float>(100));
        BoundLaunch launch = module.Kernel("must_be_positive").Bind(1, 1, 1);
        Globals.AddRange([Globals, device, module, launch, device.CreateStream(), device.AllocatePinned<int>(1)]);
        launch.Repeat(100);
        await device.SynchronizeAsync();

        // Keeps the finalizer thread busy while the process exits.
        for (int i = 0; i < 5000; i++)
        {
            device.Empty<float>(16);
        }

        launch.Launch();
        GC.Collect();
    }

    private static void CompileAndLaunch(string id)
    {
        using var device = Device.Open(id);
        using DeviceModule module = device.Compile("__global__ void put(int* out) { *out = 7; }");
        using var output = device.Zeros<int>(1);
        module.Kernel("put").Launch(1, 1, output);
        Console.Write(output.ToArray()[0]);
    }

    private static void FaultInsideUsings(string id)
    {
        try
        {
            using var device = Device.Open(id);
            using DeviceModule module = device.Compile(Source);
            using DeviceStream stream = device.CreateStream();
            using var buffer = device.Zeros<float>(100);
            using var pinned = device.AllocatePinned<float>(100);
            using BoundLaunch launch = module.Kernel("must_be_positive").Bind(1, 1, 0);
            launch.Launch();
            device.Synchronize();
        }
        catch (DeviceFaultException fault)
        {
            Console.WriteLine($"caught: {fault.Message}");
        }
    }

    private static async Task FaultWhileAwaiting(string id)
    {
        using var device = Device.Open(id);
        using DeviceModule module = device.Compile(Source);
        module.Kernel("must_be_positive").Launch(1, 1, 0);
        Task wait = device.SynchronizeAsync();
        await Task.WhenAny(wait);
        Console.WriteLine($"faulted: {(wait.Exception?.InnerException as DeviceFaultException)?.Message}");
    }
}
