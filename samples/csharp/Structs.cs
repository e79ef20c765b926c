using Cubind;

namespace Samples;

/// <summary>Sets a constant, and passes structs whose members are arrays. The host's ints arrive as floats.</summary>
internal static class Structs
{
    public static void Run(Device device)
    {
        Console.WriteLine($"devices: {string.Join(", ", Device.List().Select(each => each.Id))}");
        using DeviceModule module = device.Compile(Sample.Source("structs.cu"));

        module.Symbol("K").Write(5);
        using var src = device.UploadValue(new Results<int>(Ten(1), Ten(1), Ten(0)), module.Type("Results"));
        using var extra = device.UploadValue(new Extra(Ten(5)), module.Type("Extra"));
        module.Kernel("add").Launch(grid: 1, block: 10, src, extra);

        float[] c = src.Read<Results<float>>().C;
        Console.WriteLine($"structs: C = {string.Join(' ', c)}");
        Sample.Expect(c.SequenceEqual(Enumerable.Repeat(12f, 10)));
    }

    private static int[] Ten(int value) => [.. Enumerable.Repeat(value, 10)];

    // Only a program that is trimmed, or published with NativeAOT, needs the attribute.
    [DeviceStruct]
    private record struct Results<T>(T[] A, T[] B, T[] C);

    [DeviceStruct]
    private record struct Extra(int[] N);
}
