using System.Collections;

namespace Cubind.Tests;

/// <summary>Host data that contains itself or has no end, and results that no .NET array holds.</summary>
public abstract class LimitTests(string device) : DeviceTest(device)
{
    public sealed class Host() : LimitTests("host");

    public sealed class Cuda() : LimitTests("cuda");

    [Fact]
    public void ListThatContainsItselfIsRefused()
    {
        List<object> loop = [];
        loop.AddRange([loop, loop]);
        Refused<BadValueException>(() => Module.Symbol("pointer").Write(loop), "limit of 32");
    }

    [Fact]
    public void DictionaryThatPointsToItselfIsACycle()
    {
        var node = new Dictionary<string, object> { ["value"] = 7 };
        node["next"] = node;
        Module.Symbol("head").Write(node);

        Link read = Module.Symbol("head").Read<Link>();
        Assert.Equal(7, read.Next!.Value);
        Assert.Same(read.Next, read.Next.Next);
    }

    [Fact]
    public void CollectionWithNoEndIsRefused()
    {
        static IEnumerable Endless()
        {
            yield return Endless();
            yield return Endless();
        }

        Refused<BadValueException>(() => Module.Symbol("pointer").Write(Endless()), "too deeply");
    }

    [Fact]
    public void AxisTooLongForAnArrayIsRefused()
    {
        using var empty = Device.Zeros<int>([0, 1L << 40]);
        Refused<BadValueException>(() => empty.Read<int[,]>(), "1099511627776");
        Assert.Empty(empty.ToArray());
    }

    [Fact]
    public void ArrayThatTheRuntimeCannotAllocateIsOutOfMemory()
    {
        // The runtime multiplies the lengths in order, and gives up before it meets the 0.
        using var empty = Device.Zeros<int>([1 << 20, 1 << 20, 0]);
        Refused<DeviceOutOfMemoryException>(() => empty.Read<int[,,]>(), "the host is out of memory");
    }

    private sealed class Link
    {
        public int Value;
        public Link? Next;
    }
}
