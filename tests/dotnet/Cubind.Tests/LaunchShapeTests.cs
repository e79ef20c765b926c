namespace Cubind.Tests;

/// <summary>Cooperative launches, clusters, and what a kernel says of its own limits.</summary>
public abstract class LaunchShapeTests(string device) : DeviceTest(device)
{
    public sealed class Host() : LaunchShapeTests("host");

    public sealed class Cuda() : LaunchShapeTests("cuda");

    [Fact]
    public void CooperativeGridIsSynchronised()
    {
        using DeviceModule module = LoadGpuKernels();
        using DeviceBuffer<int> seen = Device.Zeros<int>(4), count = Device.Zeros<int>(1);
        module.Kernel("count_blocks").Launch(new LaunchConfig(4, 32) { Cooperative = true }, seen, count);
        Assert.Equal([4, 4, 4, 4], seen.ToArray());
    }

    [Fact]
    public void BlocksAreRankedInTheirClusters()
    {
        using DeviceModule module = LoadGpuKernels();
        Assert.SkipWhen(Device.Architecture < 90, "Clusters need sm_90");
        using var ranks = Device.Zeros<int>(4);
        var config = new LaunchConfig(4, 1) { Cluster = 2 };
        AllocatesNothing(() => module.Kernel("rank_in_cluster").Launch(config, ranks));
        Assert.Equal([0, 1, 0, 1], ranks.ToArray());
    }

    [Fact]
    public void ImpossibleShapeIsRefused()
    {
        Kernel kernel = Module.Kernel("count_up");
        var config = new LaunchConfig(1_000_001, 1);
        Assert.Contains("cooperative", Refusal(config with { Cooperative = true }));
        Assert.Contains("cluster", Refusal(config with { Cluster = 2 }));
        Assert.Contains("0 blocks", Refusal(config with { Cluster = (1, 0) }));

        string Refusal(LaunchConfig shape) => Assert.ThrowsAny<CubindException>(() => kernel.Launch(shape)).Message;
    }

    [Fact]
    public void OccupancyIsZeroBeyondTheLimits()
    {
        Kernel kernel = Module.Kernel("reverse");
        Assert.Equal(1, kernel.Occupancy(32, kernel.MaxSharedBytes));
        Assert.Equal(0, kernel.Occupancy(32, kernel.MaxSharedBytes + 1));
        Assert.Equal(0, kernel.Occupancy(kernel.MaxThreadsPerBlock + 1));
    }

    [Fact]
    public void KernelReportsWhatItUses()
    {
        using DeviceModule module = LoadGpuKernels();
        Kernel kernel = module.Kernel("stage");
        Assert.Equal((256 * sizeof(int), 0), (kernel.StaticSharedBytes, kernel.LocalBytes));
        Assert.InRange(kernel.Registers, 1, 255);
        Assert.InRange(kernel.Occupancy(256), 4, 8);
    }
}
