namespace Cubind.Tests;

public abstract class ConcurrencyTests(string device) : DeviceTest(device)
{
    // About 0.1 s.
    private const long SlowTicks = 100_000_000;

    public sealed class Host() : ConcurrencyTests("host");

    public sealed class Cuda() : ConcurrencyTests("cuda");

    [Theory]
    [InlineData(TaskCreationOptions.None)]
    [InlineData(TaskCreationOptions.LongRunning)]
    public async Task ThreadsWhoseFirstCallIsALaunchGetTheirOwnResults(TaskCreationOptions options)
    {
        Kernel store = Module.Kernel("store_int");
        DeviceBuffer<int>[] outputs = [.. Enumerable.Range(0, 16).Select(_ => Device.Zeros<int>(1))];
        int[] results = await Task.WhenAll(outputs.Select((output, i) => Task.Factory.StartNew(
            () =>
            {
                store.Launch(1, 1, output, i);
                return output.ToArray()[0];
            },
            options)));
        Assert.Equal(Enumerable.Range(0, 16), results);
    }

    [Fact]
    public async Task ProcessesShareAnEmptyCacheAndReplaceATruncatedEntry()
    {
        DirectoryInfo cache = Directory.CreateTempSubdirectory();
        (int, string, string) Compile() => Scenarios.InChild("compile", Device, cache.FullName);
        var results = await Task.WhenAll(Enumerable.Range(0, 16).Select(_ => Task.Factory.StartNew(
            Compile, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default)));
        Assert.All(results, result => Assert.Equal((0, "7", ""), result));

        string entry = Assert.Single(Directory.GetFiles(Path.Combine(cache.FullName, "programs")));
        File.WriteAllBytes(entry, File.ReadAllBytes(entry)[..100]);
        Assert.Equal((0, "7", ""), Compile());
        Assert.True(new FileInfo(entry).Length > 100);
        cache.Delete(recursive: true);
    }

    [Fact]
    public async Task DisposingDuringLaunchesIsAnErrorAndNoCrash()
    {
        var output = Device.Zeros<float>(1);
        var started = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        Task launches = Task.Run(() =>
        {
            while (true)
            {
                Module.Kernel("store").Launch(1, 1, output, 1f);
                started.TrySetResult();
            }
        });
        await Task.WhenAny(started.Task, launches);
        output.Dispose();

        Exception error = await Assert.ThrowsAnyAsync<Exception>(() => launches);
        bool isStale = error is ObjectDisposedException or CubindException { Status: Status.InvalidHandle };
        Assert.True(isStale, error.ToString());
    }

    [Fact]
    public async Task SynchronizeAsyncWaitsForTheWork()
    {
        using var source = Device.Upload<float>([5]);
        using var output = Device.Zeros<float>(1);
        using DeviceStream stream = Device.CreateStream();
        Module.Kernel("slow_copy").Launch(new LaunchConfig(1, 1) { Stream = stream }, output, source, SlowTicks);
        using DeviceEvent marker = Device.CreateEvent(stream);

        await Task.WhenAny(Device.SynchronizeAsync(), stream.SynchronizeAsync(), marker.SynchronizeAsync());
        Assert.True(marker.IsDone);
        Assert.Equal([5], output.ToArray());
    }

    [Fact]
    public async Task PendingWaitsHoldNoPoolThreadAndCanBeCancelled()
    {
        Assert.SkipUnless(OnGpu, "The host device finishes a launch before it returns");
        using var data = Device.Zeros<float>(1);
        using var cancellation = new CancellationTokenSource();
        Module.Kernel("slow_copy").Launch(1, 1, data, data, 20 * SlowTicks);

        // Far more than the pool has threads, so that blocking ones would starve the task below.
        Task[] waits = [.. Enumerable.Range(0, 200).Select(_ => Device.SynchronizeAsync())];
        Task cancelled = Device.SynchronizeAsync(cancellation.Token);
        await Task.Run(cancellation.Cancel);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => cancelled);

        Assert.DoesNotContain(waits, wait => wait.IsCompleted);
        await Task.WhenAll(waits);
    }

    [Fact]
    public void SynchronizeAsyncFaultsWhenTheDeviceDoes()
    {
        Assert.SkipUnless(OnGpu, "The host device reports a fault from the launch itself");
        (int status, string output, _) = Scenarios.InChild("fault-async", Device);
        Assert.Equal(0, status);
        Assert.Matches("faulted: .*must_be_positive", output);
    }
}
