namespace Cubind.Tests;

/// <summary>The calls of an inner loop allocate no managed memory.</summary>
public abstract class GarbageTests(string device) : DeviceTest(device)
{
    public sealed class Host() : GarbageTests("host");

    public sealed class Cuda() : GarbageTests("cuda");

    [Fact]
    public void LaunchAllocatesNothing()
    {
        using var output = Device.Zeros<long>(1);
        using DeviceStream stream = Device.CreateStream();
        Kernel kernel = Module.Kernel("sixteen");
        LaunchConfig config = LaunchConfig.Over(1, block: 1) with { Stream = stream };
        AllocatesNothing(() => kernel.Launch(1, 1, output, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4L, new Pair(5, 6)));
        AllocatesNothing(() => kernel.Launch(config, output, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, Mode.Slow, (5, 6)));
        Assert.Equal([1234567890123156], output.ToArray());
    }

    [Fact]
    public void LaunchWithReferencesInAStructAllocatesNothing()
    {
        using var output = Device.Zeros<float>(1);
        using var data = Device.Upload<float>([4]);
        AllocatesNothing(() => Module.Kernel("take_slice").Launch(1, 1, output, new BufferSlice(1, data)));
        Assert.Equal([4], output.ToArray());
    }

    [Fact]
    public void LaunchWithARefilledListAllocatesNothing()
    {
        using var output = Device.Zeros<long>(1);
        Kernel kernel = Module.Kernel("eighteen");
        var arguments = new ArgumentList();
        AllocatesNothing(() =>
        {
            arguments.Clear();
            arguments.Add(output);
            for (int i = 0; i < 16; i++)
            {
                arguments.Add(0);
            }

            arguments.Add("q", 9);
            kernel.Launch(1, 1, arguments);
        });
        Assert.Equal([9], output.ToArray());
    }

    [Fact]
    public void BoundLaunchAllocatesNothing()
    {
        using var output = Device.Zeros<float>(1);
        using BoundLaunch step = Module.Kernel("add").Bind(1, 1, output, 1, 1);
        AllocatesNothing(step.Launch);
        AllocatesNothing(() => step.Launch("amount", 2f));
        Assert.Equal([3 * (Calls + 1)], output.ToArray());
    }

    [Fact]
    public void SymbolWriteAndReadAllocateNothing()
    {
        Symbol pair = Module.Symbol("pair"), table = Module.Symbol("table"), slice = Module.Symbol("slice");
        float[] values = [1, 2, 3, 4];
        AllocatesNothing(() => pair.Write(new Pair(1, 2)));
        AllocatesNothing(() => pair.Read<Pair>());
        AllocatesNothing(() => table.Write(values));
        AllocatesNothing(() => table.Write(values.AsSpan()));
        AllocatesNothing(() => slice.Write(new Slice(4, values)));
        Assert.Equal(values, slice.Read<Slice>().Data);
    }
}
