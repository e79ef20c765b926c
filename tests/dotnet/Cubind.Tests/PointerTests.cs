namespace Cubind.Tests;

/// <summary>Values that hold buffers, arrays and other objects.</summary>
public abstract class PointerTests(string device) : DeviceTest(device)
{
    public sealed class Host() : PointerTests("host");

    public sealed class Cuda() : PointerTests("cuda");

    [Fact]
    public void ArrayFieldsAreUploadedKeptAliveAndReadBack()
    {
        using var slices = Device.Upload<Slice>([new(2, [1, 2]), new(1, [3]), new(0, null)], Module.Type("Slice"));
        Collect();

        Assert.Equal([3, 3, 0], Sums(slices));
        Assert.Equal([[1, 2], [3], null], slices.ToArray().Select(slice => slice.Data));
    }

    [Fact]
    public void BufferFieldsAreKeptAliveAndReadBack()
    {
        DeviceBuffer<BufferSlice> slices;
        ulong address;
        using (var data = Device.Upload<float>([1, 2]))
        {
            address = data.Address;
            slices = Device.Upload<BufferSlice>([new(2, data), new(0, null)], Module.Type("Slice"));
        }

        Assert.Equal([3, 0], Sums(slices));
        BufferSlice[] read = slices.ToArray();
        Assert.Equal(address, read[0].Data!.Address);
        Assert.Equal([1, 2], read[0].Data!.ToArray());
        Assert.Null(read[1].Data);
    }

    [Fact]
    public void ReadThatFailsPartwayLosesNoHandle()
    {
        long before = SettledBytesInUse();
        using (var slices = Device.Upload<Slice>([new(1, [1]), new(1, [2]), new(1, [3])], Module.Type("Slice")))
        using (var twins = Device.UploadValue(new { Halves = new float[][] { [1], [2] } }, Module.Type("Twins")))
        {
            Refused<TypeMismatchException>(() => slices.Read<TextureSlice[]>(), "a pointer reads as");
            Refused<TypeMismatchException>(() => twins.Read<TextureTwins>(), "a pointer reads as");
        }

        Assert.Equal(before, SettledBytesInUse());
    }

    [Fact]
    public void StructWithBufferGoesByValue()
    {
        using var data = Device.Upload<float>([1, 2, 3]);
        Assert.Equal([3], Output<float, BufferSlice>("take_slice", 1, new BufferSlice(3, data)));
    }

    [Fact]
    public void BufferFieldOfWrongTypeIsRefused() => Refused<TypeMismatchException>(
        () => Module.Symbol("slice").Write(new { N = 1, Data = Device.Zeros<int>(1) }), "slice.data", "float*");

    [Fact]
    public void StructWithReferencesNeedsItsDeviceType() =>
        Refused<TypeMismatchException>(() => Device.UploadValue(new Slice(1, [1])), "module.Type");

    [Fact]
    public void ReadingFollowsThePointerThatIsReallyThere()
    {
        using var slices = Device.Upload<Slice>([new(1, [1]), new(1, [2])], Module.Type("Slice"));
        Module.Kernel("clear").Launch(1, 1, slices);
        Assert.Equal([null, [2]], slices.ToArray().Select(slice => slice.Data));
    }

    [Fact]
    public void SharedArrayStaysShared()
    {
        float[] shared = [1, 2];
        var halves = default(Two<float[]>);
        halves[0] = halves[1] = shared;
        Module.Symbol("twins").Write(new Twins(halves));

        Two<float[]> read = Module.Symbol("twins").Read<Twins>().Halves;
        Assert.Equal(shared, read[0]);
        Assert.Same(read[0], read[1]);
    }

    [Fact]
    public void ArraysAndClassesAlsoStandForMembersHeldInPlace()
    {
        Module.Symbol("nested").Write(new Nested(1, new Inner(2, 3), [4, 5, 6]));
        Assert.Equal(3, Module.Symbol("nested.inner.second").Read<int>());

        Nested read = Module.Symbol("nested").Read<Nested>();
        Assert.Equal(new Inner(2, 3), read.Inner);
        Assert.Equal([4, 5, 6], read.Weights);
    }

    [Fact]
    public void CycleIsUploadedAndReadBack()
    {
        var first = new Node { Value = 1 };
        first.Next = new Node { Value = 10, Next = first };
        Module.Symbol("head").Write(first);

        Assert.Equal(23, Walk(steps: 5));
        Node read = Module.Symbol("head").Read<Node>();
        Assert.Equal((1, 10), (read.Value, read.Next!.Value));
        Assert.Same(read, read.Next.Next);
    }

    [Fact]
    public void LongChainDoesNotOverflowTheStack()
    {
        const int Length = 50_000;
        Node? chain = null;
        for (int i = 0; i < Length; i++)
        {
            chain = new Node { Value = 2, Next = chain };
        }

        Module.Symbol("head").Write(chain);
        Assert.Equal(2 * Length, Walk(steps: int.MaxValue));
        int count = 0;
        for (Node? node = Module.Symbol("head").Read<Node?>(); node is not null; node = node.Next)
        {
            count++;
        }

        Assert.Equal(Length, count);
    }

    [Fact]
    public void JaggedRowsAreSummedEditedAndFreedTogether()
    {
        using var sums = Device.Zeros<int>(3);
        long before = SettledBytesInUse();
        using (JaggedArray<int> rows = Device.Jagged<int>([[1, 2, 3], []]))
        {
            Assert.Equal([3, 0], rows.Lengths.ToArray());
            rows.Append([4]);
            Module.Kernel("sum_and_negate_rows").Launch(1, rows.Count, sums, rows, rows.Lengths);

            Assert.Equal([6, 0, 4], sums.ToArray());
            Assert.Equal([[-1, -2, -3], [], [-4]], rows.ToArray());
            using DeviceBuffer<int> last = rows[2]!;
            Assert.Equal([-4], last.ToArray());
        }

        Assert.Equal(before, Device.GetStatistics().BytesInUse);
    }

    [Fact]
    public void ArrayOfArraysFillsPointerToPointer()
    {
        Module.Symbol("rows_pointer").Write(new long[][] { [1, 2], [3] });
        Assert.Equal([[1, 2], [3]], Module.Symbol("rows_pointer").Read<int[][]>());
    }

    [Fact]
    public void AddressOutsideEveryBufferHasNoElements()
    {
        Module.Symbol("nested.weights").Write([7, 8, 9]);
        Module.Kernel("point_at_global").Launch(1, 1);
        using var address = Module.Symbol("pointer").Read<DeviceBuffer<float>>();

        Assert.False(address.IsOwned);
        Assert.Equal([7], Output<float, DeviceBuffer<float>>("copy", 1, address));
        Refused<BadValueException>(() => Module.Symbol("pointer").Read<float[]>(), "none of cubind's buffers");
    }

    private float[] Sums(DeviceBuffer slices)
    {
        using var sums = Device.Zeros<float>(slices.Length);
        Module.Kernel("sum_slices").Launch(1, slices.Length, sums, slices);
        return sums.ToArray();
    }

    private long Walk(int steps)
    {
        using var sum = Device.Zeros<long>(1);
        using var head = Module.Symbol("head").Read<DeviceBuffer>();
        Module.Kernel("walk").Launch(1, 1, sum, head, steps);
        return sum.ToArray()[0];
    }

    private record struct Twins(Two<float[]> Halves);

    private sealed record Inner(int First, int Second);

    private sealed record Nested(int Id, Inner Inner, float[] Weights);

    private record struct TextureSlice(int N, DeviceTexture Data);

    private record struct TextureTwins(Two<DeviceTexture> Halves);
}
