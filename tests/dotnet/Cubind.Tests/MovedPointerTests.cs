namespace Cubind.Tests;

/// <summary>Memory stays alive while a pointer on the device leads to it, wherever a kernel has put that.</summary>
public abstract class MovedPointerTests(string device) : DeviceTest(device)
{
    public sealed class Host() : MovedPointerTests("host");

    public sealed class Cuda() : MovedPointerTests("cuda");

    [Fact]
    public void ArgumentThatAKernelStoresStaysAlive()
    {
        using DeviceModule module = Load(Device, "moved_pointers.cu");
        float[] data = [1, 2, 3, 4];
        module.Kernel("set").Launch(1, 1, data);
        Churn();
        Assert.Equal(data, module.Symbol("table").Read<float[]>());

        using (var buffer = Device.Upload<float>([5, 6, 7, 8]))
        {
            module.Kernel("set").Launch(1, 1, buffer);
        }

        Churn();
        Assert.Equal([5, 6, 7, 8], module.Symbol("table").Read<float[]>());
    }

    [Fact]
    public void PointersThatAKernelCopiesToAnotherBufferOutliveTheFirst()
    {
        using DeviceModule module = Load(Device, "moved_pointers.cu");
        using var output = Slices(module, 0, 0, 0);
        using (var input = Slices(module, 1, 2, 3))
        {
            module.Kernel("reverse").Launch(1, 3, input, output, 3);
        }

        Assert.Equal([3, 2, 1], Firsts(output));
    }

    [Fact]
    public void GlobalsTargetThatAKernelCopiedOutlivesItsRebinding()
    {
        using DeviceModule module = Load(Device, "moved_pointers.cu");
        using var slice = Slices(module, 0);
        module.Symbol("current").Write([1f, 1f, 1f, 1f]);
        module.Kernel("keep").Launch(1, 1, slice);
        module.Symbol("current").Write([2f, 2f, 2f, 2f]);

        Assert.Equal([1], Firsts(slice));
    }

    [Fact]
    public void SwappedPointerOutlivesTheStructThatItCameFrom()
    {
        using DeviceModule module = Load(Device, "moved_pointers.cu");
        using var kept = Slices(module, 1);
        using (var dropped = Slices(module, 2))
        {
            module.Kernel("swap").Launch(1, 1, kept, dropped);
        }

        Assert.Equal([2], Firsts(kept));
    }

    [Fact]
    public void CyclesOfSeparateUploadsAreFreed()
    {
        using DeviceModule module = Load(Device, "moved_pointers.cu");
        long before = SettledBytesInUse();
        for (int i = 0; i < 100; i++)
        {
            using var first = Device.Upload<Link>([new(null)], module.Type("Link"));
            using var second = Device.Upload<Link>([new(first)], module.Type("Link"));
            first.Fill(new Link(second));
        }

        Assert.Equal(before, SettledBytesInUse());
    }

    [Fact]
    public void StructsThatWereReadCanBeUploadedAfterTheirBufferIsGone()
    {
        using DeviceModule module = Load(Device, "moved_pointers.cu");
        BufferSlice[] saved;
        using (var slices = Slices(module, 1, 2))
        {
            saved = slices.Read<BufferSlice[]>();
        }

        Churn();
        using var again = Device.Upload<BufferSlice>(saved, module.Type("Slice"));
        Assert.Equal([1, 2], Firsts(again));
    }

    private DeviceBuffer<Slice> Slices(DeviceModule module, params float[] values) =>
        Device.Upload<Slice>([.. values.Select(x => new Slice(4, [x, x, x, x]))], module.Type("Slice"));

    private IEnumerable<float> Firsts(DeviceBuffer slices)
    {
        Churn();
        return slices.Read<Slice[]>().Select(slice => slice.Data![0]);
    }

    /// <summary>Collects, and then overwrites any memory that was freed.</summary>
    private void Churn()
    {
        SettledBytesInUse();
        List<DeviceBuffer<float>> fillers = [.. Enumerable.Range(0, 16).Select(_ => Device.Upload<float>([99, 99, 99, 99]))];
        fillers.ForEach(filler => filler.Dispose());
    }

    private readonly record struct Link(DeviceMemory? Other);
}
