using Cubind;

namespace Samples;

/// <summary>Passes a struct by value. Its fields meet the kernel's by name, whatever their order and width.</summary>
internal static class ByValue
{
    public static void Run(Device device)
    {
        using DeviceModule module = device.Compile(Sample.Source("by_value.cu"));
        using DeviceBuffer<int> output = device.Zeros<int>(400);

        module.Kernel("take_second").Launch(grid: 4, block: 100, output, new Pair(Second: 2, First: 1));

        int[] seen = output.ToArray();
        Console.WriteLine($"by_value: out = {seen[0]} ... {seen[^1]}");
        Sample.Expect(seen.SequenceEqual(Enumerable.Repeat(2, 400)));
    }

    [DeviceStruct]
    private record struct Pair(long Second, short First);
}
