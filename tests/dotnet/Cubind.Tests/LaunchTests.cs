namespace Cubind.Tests;

public abstract class LaunchTests(string device) : DeviceTest(device)
{
    public sealed class Host() : LaunchTests("host");

    public sealed class Cuda() : LaunchTests("cuda");

    private Kernel Add => Module.Kernel("add");

    [Fact]
    public void SixteenArgumentsKeepTheirOrder()
    {
        using var output = Device.Zeros<long>(1);
        Module.Kernel("sixteen").Launch(1, 1, output, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, new Pair(5, 6));
        Assert.Equal([1234567890123456], output.ToArray());
    }

    [Fact]
    public void MoreArgumentsKeepTheirOrder()
    {
        using var output = Device.Zeros<long>(1);
        Module.Kernel("eighteen").Launch(1, 1, output, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7);
        Assert.Equal([12345678901234567], output.ToArray());
    }

    [Fact]
    public void ArgumentsGoByName()
    {
        using var output = Device.Zeros<float>(2);
        var arguments = new ArgumentList { output, { "n", 1 }, { "amount", 0.5 } };
        Add.Launch(1, 2, arguments);
        arguments.Set(1, 2L);
        Add.Launch(1, 2, arguments);

        Assert.Equal([1, 0.5f], output.ToArray());
        Assert.Equal([output, 2L, 0.5], arguments);
        Refused<TypeMismatchException>(() => Add.Launch(1, 1, new ArgumentList { output, 1, { "m", 1 } }), "'m'");
    }

    [Fact]
    public void ConstPointerTakesNullOrHostData()
    {
        using var output = Device.Zeros<float>(2);
        Module.Kernel("copy").Launch(1, 2, output, new[] { 3, 4 });
        Module.Kernel("copy").Launch(1, 1, output, null);
        Assert.Equal([-1, 4], output.ToArray());
    }

    [Fact]
    public void InOutIsWrittenBack()
    {
        double[] values = [1, 2];
        Add.Launch(1, 2, new InOut(values), 0.5f, 2);
        Assert.Equal([1.5, 2.5], values);
        Assert.Throws<TypeMismatchException>(() => new InOut(new Slice[1]));
    }

    [Fact]
    public void OverChoosesTheGrid()
    {
        using var line = Device.Zeros<float>(5000);
        Add.Launch(LaunchConfig.Over(line.Length), line, 1, line.Length);
        Add.Launch(LaunchConfig.Over(0), line, 1, line.Length);
        Assert.Equal(Enumerable.Repeat(1f, 5000), line.ToArray());

        using var cells = Device.Zeros<int>([2, 3]);
        Module.Kernel("mark_cell").Launch(LaunchConfig.Over((3, 2), block: (2, 1)), cells, 3, 2);
        Assert.Equal([0, 1, 2, 10, 11, 12], cells.ToArray());
    }

    [Theory]
    [InlineData(0, 1)]
    [InlineData(-1, 1)]
    [InlineData(1, 1025)]
    [InlineData(1, (1L << 32) + 1)]
    public void SizesBeyondTheLimitsAreRefused(long grid, long block) =>
        Assert.Throws<BadValueException>(() => Module.Kernel("count_up").Launch(grid, block));

    [Fact]
    public void DynamicSharedMemoryNeedsASize()
    {
        using var items = Device.Upload<int>([1, 2, 3]);
        Kernel reverse = Module.Kernel("reverse");
        Assert.Contains("shared", Assert.ThrowsAny<CubindException>(() => reverse.Launch(1, 3, items)).Message);
        reverse.Launch(new LaunchConfig(1, 3) { SharedBytes = 12 }, items);
        Assert.Equal([3, 2, 1], items.ToArray());
    }

    [Fact]
    public void BoundLaunchRepeatsAndAnOverrideLastsOneCall()
    {
        using var output = Device.Zeros<float>(1);
        using BoundLaunch step = Add.Bind(1, 1, new ArgumentList { output, { "n", 1 }, { "amount", 1 } });
        step.Launch("amount", 1000);
        step.Launch(new ArgumentList { { "amount", 5 }, { "n", 0 } });
        step.Launch();
        step.Repeat(200);
        Assert.Equal([1201], output.ToArray());
    }

    [Fact]
    public void GraphReplaysWhatWasRecorded()
    {
        using var output = Device.Zeros<float>(1);
        using Graph graph = Device.Record(() =>
        {
            Module.Symbol("sim::dt").Write(2);
            Module.Kernel("sim::step").Launch(1, 1, output);
        });
        Assert.Equal([0], output.ToArray());

        graph.Launch();
        graph.Repeat(10);
        Assert.Equal([22], output.ToArray());
    }

    [Fact]
    public void RecordingThatThrowsIsAbandoned()
    {
        using var output = Device.Zeros<float>(1);
        Assert.ThrowsAny<CubindException>(() => Device.Record(() => output.ToArray()));
        output.Fill(1);
        Assert.Equal([1], output.ToArray());
    }

    [Fact]
    public void EventsOrderAndTimeStreams()
    {
        using var source = Device.Upload<float>([5]);
        using var output = Device.Zeros<float>(1);
        using DeviceStream first = Device.CreateStream(), second = Device.CreateStream();
        using DeviceEvent start = Device.CreateEvent(first), end = Device.CreateEvent();

        Module.Kernel("slow_copy").Launch(new LaunchConfig(1, 1) { Stream = first }, output, source, 20_000_000);
        end.Record(first);
        second.Wait(end);
        Add.Launch(new LaunchConfig(1, 1) { Stream = second }, output, 1, 1);

        Assert.Equal([6], output.ToArray(second));
        Assert.True(end.IsDone && second.IsDone);
        Assert.InRange(end.ElapsedSince(start), TimeSpan.FromMilliseconds(5), TimeSpan.FromSeconds(30));
    }
}
