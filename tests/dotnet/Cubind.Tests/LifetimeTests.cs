using System.Runtime.CompilerServices;

namespace Cubind.Tests;

public abstract class LifetimeTests(string device) : DeviceTest(device)
{
    public sealed class Host() : LifetimeTests("host");

    public sealed class Cuda() : LifetimeTests("cuda");

    [Fact]
    public void DisposeRepeatsAndLaterUseThrows()
    {
        var buffer = Device.Zeros<float>(1);
        buffer.Dispose();
        buffer.Dispose();

        Refused<ObjectDisposedException>(() => buffer.ToArray(), "DeviceBuffer");
        Assert.Throws<ObjectDisposedException>(() => Module.Kernel("store").Launch(1, 1, buffer, 1f));
        Assert.Throws<ObjectDisposedException>(() => Module.Symbol("pointer").Bind(buffer));
    }

    [Fact]
    public void ForgottenBufferIsFreedByItsFinalizer()
    {
        long before = SettledBytesInUse();
        Assert.True(Forget(1 << 20) >= before + (1 << 20));
        Assert.Equal(before, SettledBytesInUse());
    }

    [Fact]
    public void CollectorIsToldOfDeviceMemory()
    {
        // So little managed memory is allocated here that nothing else would start a full collection.
        Collect();
        int before = GC.CollectionCount(GC.MaxGeneration);
        for (int i = 0; i < 32 && GC.CollectionCount(GC.MaxGeneration) == before; i++)
        {
            Forget(128 << 20);
            Thread.Sleep(20);
        }

        Assert.True(GC.CollectionCount(GC.MaxGeneration) > before);
    }

    [Fact]
    public void KernelOutlivesItsModuleAndItsBoundBuffer()
    {
        Kernel kernel = KeepOnlyAKernel();
        Collect();
        using var decoy = Device.Upload<float>([-1, -1]);
        using var output = Device.Zeros<float>(2);
        kernel.Launch(1, 2, output);
        Assert.Equal([1, 2], output.ToArray());
    }

    [Fact]
    public void DisposedModuleFreesItsBuffersOnceItsKernelsAreCollected()
    {
        long before = SettledBytesInUse();
        DeviceModule module = Load(Device);
        UseInPassing(module);
        Assert.True(Device.GetStatistics().BytesInUse > before);

        module.Dispose();
        Assert.Equal(before, SettledBytesInUse());
    }

    [Fact]
    public void UnloadEndsKernelsAndSymbolsThatOutliveDisposal()
    {
        long before = SettledBytesInUse();
        DeviceModule module = Load(Device);
        UseInPassing(module);
        (Kernel kernel, Symbol pointer) = (module.Kernel("count_up"), module.Symbol("pointer"));
        module.Dispose();
        kernel.Launch(1, 1);
        Assert.Equal([1, 2], pointer.Read<float[]>());

        module.Unload();
        module.Unload();
        Assert.Equal(before, Device.GetStatistics().BytesInUse);
        Assert.Throws<ObjectDisposedException>(() => kernel.Launch(1, 1));
        Assert.Throws<ObjectDisposedException>(() => pointer.Bind(null));
    }

    [Fact]
    public void BufferInUseOnAnotherStreamIsNotReused()
    {
        using var output = Device.Zeros<float>(1);
        using DeviceStream a = Device.CreateStream(), b = Device.CreateStream();
        using (var source = Device.Upload<float>([5]))
        {
            Module.Kernel("slow_copy").Launch(new LaunchConfig(1, 1) { Stream = b }, output, source, 20_000_000);
        }

        using var next = Device.Empty<float>(1, stream: a);
        next.Fill(-1, a);
        Assert.Equal([5], output.ToArray());
    }

    [Fact]
    public void RefusalLeavesNoArrayPinned()
    {
        WeakReference array = PassARefusedArray();
        Collect();
        Assert.False(array.IsAlive);
    }

    [Fact]
    public void ExitWithLiveObjectsIsQuiet() => Assert.Equal((0, "", ""), Scenarios.InChild("exit", Device));

    [Fact]
    public void FaultInsideNestedUsingsThrowsOnce()
    {
        (int status, string output, _) = Scenarios.InChild("fault", Device);
        Assert.Equal(0, status);
        Assert.Matches("caught: .*must_be_positive", output);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void UseInPassing(DeviceModule module)
    {
        module.Symbol("pointer").Write([1f, 2f]);
        module.Kernel("count_up").Launch(1, 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private long Forget(long bytes)
    {
        var buffer = Device.Empty<byte>(bytes);
        long inUse = Device.GetStatistics().BytesInUse;
        GC.KeepAlive(buffer);
        return inUse;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private Kernel KeepOnlyAKernel()
    {
        using var device = Device.Open(Device.Id);
        using DeviceModule module = Load(device);
        module.Symbol("pointer").Bind(device.Upload<float>([1, 2]));
        return module.Kernel("read_pointer");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private WeakReference PassARefusedArray()
    {
        float[] array = [1];
        Assert.Throws<TypeMismatchException>(() => Module.Kernel("copy").Launch(1, 1, array, 1m));
        return new WeakReference(array);
    }
}
