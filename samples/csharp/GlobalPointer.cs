using Cubind;

namespace Samples;

/// <summary>Points a global at memory whose size is chosen at run time.</summary>
internal static class GlobalPointer
{
    public static void Run(Device device)
    {
        using DeviceModule module = device.Compile(Sample.Source("global_pointer.cu"));
        Symbol pointer = module.Symbol("A");

        using (DeviceBuffer<float> zeros = device.Zeros<float>(100))
        {
            pointer.Bind(zeros); // The module keeps it alive.
        }

        using BoundLaunch increment = module.Kernel("increment").Bind(grid: 1, block: 100, 0.25f);
        increment.Repeat(4000);

        float[] a = pointer.Read<float[]>();
        Console.WriteLine($"global_pointer: A = {a[0]} ... {a[^1]}");
        Sample.Expect(a.SequenceEqual(Enumerable.Repeat(1000f, 100)));

        pointer.Write([0, 1, 2]); // Uploaded as float, and then bound.
        Sample.Expect(pointer.Read<float[]>() is [0, 1, 2]);
        pointer.Bind(null);
    }
}
