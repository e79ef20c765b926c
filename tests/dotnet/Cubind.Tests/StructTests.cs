using System.Numerics;
using System.Runtime.InteropServices;

namespace Cubind.Tests;

/// <summary>Structs and records with no references in them.</summary>
public abstract class StructTests(string device) : DeviceTest(device)
{
    private const string Solvers = """
        enum class Solver : unsigned char { Euler, Verlet };
        enum Rights : unsigned long long { READ = 1, WRITE = 2, TOP = 1ull << 63 };
        struct Settings { int steps; Solver solver; };
        __device__ Solver solver, solvers[2];
        __device__ Settings settings;
        __device__ Rights rights;
        __global__ void choose(int* out, Solver solver) { *out = int(solver); }
        """;

    public sealed class Host() : StructTests("host");

    public sealed class Cuda() : StructTests("cuda");

    private static Scalars EveryScalar => new(
        new Matrix4x4 { M23 = 10 }, true, -(Int128.One << 102), Mode.Fast, (Half)0.25, UInt128.One << 127, 'é',
        new Vector2(0, 7), new Vector3(0, 0, 8), new Complex(0, 9));

    [Fact]
    public void EveryKindOfScalarArrives() => Assert.Equal(
        [1, 200, 0.25, -4, 128, 233, 7, 8, 9, 10], Output<double, Scalars>("report_scalars", 10, EveryScalar));

    [Fact]
    public void EveryKindOfScalarReadsBack()
    {
        Module.Symbol("scalars").Write(EveryScalar);
        Assert.Equal(EveryScalar, Module.Symbol("scalars").Read<Scalars>());
    }

    [Fact]
    public void BoolsTakeOneByte()
    {
        using var flags = Device.Upload(Enumerable.Range(0, 1000).Select(i => i % 4 == 0).ToArray());
        using var count = Device.Zeros<int>(1);
        Module.Kernel("count_true").Launch(1, 1, count, flags, 1000);
        Assert.Equal((1000, 250), (flags.SizeInBytes, count.ToArray()[0]));
    }

    [Fact]
    public void StructOfBoolsHasItsRealLayout()
    {
        using var flags = Device.Upload<Flags>([default, new Flags(false, true, -7)]);
        Assert.Equal(8, flags.SizeInBytes);
        Assert.Equal([0, 1, -7], Output<int, DeviceBuffer<Flags>>("take_flags", 3, flags));
    }

    [Fact]
    public unsafe void FixedAndInlineArraysArriveAndReadBack()
    {
        var value = new Arrays { Tag = 1 };
        value.FixedValues[2] = 2;
        value.InlineValues[3] = 3;
        value.Pairs[1] = new Pair(0, 4);
        Module.Symbol("arrays").Write(value);

        using var output = Device.Zeros<float>(4);
        Module.Kernel("report_arrays").Launch(1, 1, output);
        Assert.Equal([1, 2, 3, 4], output.ToArray());
        Arrays read = Module.Symbol("arrays").Read<Arrays>();
        Assert.Equal((2.0, (short)3, new Pair(0, 4)), (read.FixedValues[2], read.InlineValues[3], read.Pairs[1]));
    }

    [Fact]
    public unsafe void StructTooLargeForAnArrayWorks()
    {
        var value = default(Large);
        value.Items[Large.Length - 1] = 7;
        using var buffer = Device.UploadValue(value);
        Assert.Equal((sizeof(Large), 7), (buffer.SizeInBytes, buffer.Field<int>($"Items[{Large.Length - 1}]").Read()));
    }

    [Fact]
    public void EnumsAreRangeCheckedAndTakeNames()
    {
        Symbol mode = Module.Symbol("mode");
        mode.Write("Fast");
        Refused<BadValueException>(() => mode.Write(Mode.TooFast), "256");
        Assert.Equal(Mode.Fast, mode.Read<Mode>());
    }

    [Fact]
    public void AnEnumWhoseNumbersContradictTheDevicesIsRefused()
    {
        using DeviceModule module = Device.Compile(Solvers);
        using var output = Device.Upload<int>([-1]);
        using var onDevice = Device.Upload<Solver>([Solver.Verlet], module.Type("Solver"));
        Kernel choose = module.Kernel("choose");
        AllocatesNothing(() => choose.Launch(1, 1, output, Solver.Verlet));
        Action[] writes =
        [
            () => module.Symbol("solver").Write(Swapped.Verlet),
            () => module.Symbol("solvers").Write(new[] { Swapped.Euler, Swapped.Euler }),
            () => module.Symbol("settings").Write(new Settings<Swapped>(1, Swapped.Euler)),
            () => Device.Upload<Swapped>([Swapped.Euler], module.Type("Solver")),
            () => choose.Launch(1, 1, output, Swapped.Verlet),
            () => choose.Launch(1, 1, output, Swapped.Verlet),
            () => choose.Bind(1, 1, output, Swapped.Verlet),
        ];
        Action[] reads =
        [
            () => module.Symbol("solver").Read<Swapped>(),
            () => module.Symbol("solvers").Read<Swapped[]>(),
            () => module.Symbol("settings").Read<Settings<Swapped>>(),
            () => module.Symbol("solvers[1]").Read<Swapped>(),
        ];
        Assert.All(writes, write =>
            Refused<TypeMismatchException>(write, "'Verlet' is 1, but the host enum's 'Verlet' is 0"));
        Assert.All(reads, read => Refused<TypeMismatchException>(read, "'Euler' is 1, but Solver's 'Euler' is 0"));
        Assert.Equal([1], output.ToArray());
        Assert.Equal([Solver.Verlet], onDevice.ToArray());
    }

    [Fact]
    public void AnEnumThatContradictsNothingGoesByNumber()
    {
        using DeviceModule module = Device.Compile(Solvers);
        module.Symbol("settings").Write(new Settings<Solver>(3, Solver.Verlet));
        Assert.Equal(new Settings<int>(3, 1), module.Symbol("settings").Read<Settings<int>>());
        module.Symbol("rights").Write(Rights.Write | Rights.Top);
        Assert.Equal((1UL << 63) + 2, module.Symbol("rights").Read<ulong>());
        module.Symbol("settings.steps").Write(Swapped.Euler);
        Assert.Equal(Swapped.Euler, module.Symbol("settings.steps").Read<Swapped>());

        using var output = Device.Zeros<Swapped>(1);
        Kernel choose = module.Kernel("choose");
        choose.Launch(1, 1, output, Solver.Euler);
        choose.Launch(1, 1, output, Solver.Verlet);
        Refused<BadValueException>(() => choose.Launch(1, 1, output, Solver.Huge), "outside its range");
        Assert.Equal([(Swapped)1], output.ToArray());
    }

    [Fact]
    public void AutomaticAndExplicitLayoutsAreFound()
    {
        Assert.Equal([1, 2], Output<int, Reordered>("take_pair", 2, new Reordered(1, 2)));
        Assert.Equal([3, 4], Output<int, Placed>("take_pair", 2, new Placed { First = 3, Second = 4 }));
    }

    [Fact]
    public void ClassesAnonymousTypesTuplesAndDictionariesFillStructs()
    {
        Assert.Equal([1, 2], Output<int, Derived>("take_pair", 2, new Derived(1, 2)));
        Assert.Equal([3, 4], Output<int, object>("take_pair", 2, new { second = 4, first = 3 }));
        Assert.Equal([5, 6], Output<int, (int, long)>("take_pair", 2, (5, 6)));
        var fields = new Dictionary<string, int> { ["second"] = 8, ["first"] = 7 };
        Assert.Equal([7, 8], Output<int, object>("take_pair", 2, fields));
        Assert.Equal([9, 0], Output<int, object>("take_pair", 2, new Pair(9, 0)));
    }

    [Fact]
    public void RecordClassReadsBack()
    {
        Module.Symbol("pair").Write((1, 2));
        Assert.Equal(new Derived(1, 2), Module.Symbol("pair").Read<Derived>());
    }

    [Fact]
    public void VectorTypesTakeAnySequence()
    {
        Assert.Equal([5, 6, 7, 8], Output<int, (int, int, int, int)>("take_int4", 4, (5, 6, 7, 8)));
        Assert.Equal([5, 6, 7, 8], Output<int, long[]>("take_int4", 4, [5, 6, 7, 8]));
        Assert.Equal([5, 6, 7, 8], Output<int, List<short>>("take_int4", 4, [5, 6, 7, 8]));
    }

    [Fact]
    public void LongTupleIsFlat()
    {
        Module.Symbol("pointer").Write((1, 2, 3, 4, 5, 6, 7, 8L, 9.5));
        Assert.Equal([1, 2, 3, 4, 5, 6, 7, 8, 9.5f], Module.Symbol("pointer").Read<float[]>());
    }

    [Fact]
    public void UnionsAndBitFieldsWork()
    {
        Module.Symbol("either").Write(new { Real = 1f });
        Module.Symbol("bits").Write(new { Low = 5, High = 300 });
        Assert.Equal(0x3f800000, Module.Symbol("either.number").Read<int>());
        Assert.Equal(300, Module.Symbol("bits.high").Read<int>());
    }

    [Fact]
    public void WrongFieldsAreRefusedByName()
    {
        Symbol pair = Module.Symbol("pair");
        Refused<TypeMismatchException>(() => pair.Write(new { First = 1, Secnod = 2 }), "Secnod");
        Refused<TypeMismatchException>(() => pair.Write(new { First = 1 }), "second");
    }

    [Fact]
    public void DictionaryFillsAPaddedStructByName()
    {
        using DeviceModule module = Device.Compile("""
            struct Mixed { char tag; float4 v; double w; };
            __global__ void put(double* out, Mixed m) { out[0] = m.tag, out[1] = m.v.w, out[2] = m.w; }
            """);
        Assert.Equal([0, 16, 32], module.Type("Mixed").Fields.Select(field => field.Offset));
        using var output = Device.Zeros<double>(3);
        void Put(string tag) => module.Kernel("put").Launch(
            1, 1, output, new Dictionary<string, object> { ["w"] = 2.5, ["v"] = (1, 2, 3, 4), [tag] = 7 });
        Put("tag");
        Assert.Equal([7, 4, 2.5], output.ToArray());
        Refused<TypeMismatchException>(() => Put("tga"), "tga", "tag");
    }

    [Fact]
    public void TypesWithNoCounterpartAreRefused()
    {
        Symbol constant = Module.Symbol("constant");
        Refused<TypeMismatchException>(() => constant.Write(1m), "Decimal");
        Refused<TypeMismatchException>(() => constant.Write<int?>(1), "Nullable");
        Refused<TypeMismatchException>(() => constant.Write(Device), "Device");
        Refused<TypeMismatchException>(() => constant.Write(default(HostPointer)), "DeviceBuffer");
    }

    [Fact]
    public void BufferOfAnotherLayoutIsRefusedUntilItHasTheKernelsType()
    {
        Aligned[] items = [new(1, new Vector4(2)), new(3, new Vector4(4))];
        Kernel kernel = Module.Kernel("double_aligned");
        Refused<TypeMismatchException>(() => kernel.Launch(1, 2, Device.Upload(items)), "offset");

        using var repacked = Device.Upload(items, Module.Type("Aligned"));
        kernel.Launch(1, 2, repacked);
        Assert.Equal(64, repacked.SizeInBytes);
        Assert.Equal([new(1, new Vector4(2, 2, 2, 4)), new(3, new Vector4(4, 4, 4, 8))], repacked.ToArray());
    }

    [Fact]
    public void FieldOutOfRangeIsRefusedWithItsIndex() => Refused<BadValueException>(
        () => Device.Upload<Tagged>([new(0, 1), new(0, 1L << 33)], Module.Type("Tagged")), "[1].id");

    [Fact]
    public void BufferOfVector4FitsFloat4()
    {
        using var vectors = Device.Upload<Vector4>([default, new Vector4(1, 2, 3, 4)]);
        Assert.Equal([10], Output<float, DeviceBuffer<Vector4>>("sum_float4", 1, vectors));
    }

    private record struct Tagged(float V, long Id);

    [StructLayout(LayoutKind.Auto)]
    private record struct Reordered(byte First, long Second);

    [StructLayout(LayoutKind.Explicit, Size = 40)]
    private struct Placed
    {
        [FieldOffset(21)]
        public int First;

        [FieldOffset(3)]
        public short Second;
    }

    private unsafe struct Arrays
    {
        public Two<Pair> Pairs;
        public sbyte Tag;
        public fixed double FixedValues[3];
        public Four<short> InlineValues;
    }

    private unsafe struct Large
    {
        public const int Length = 16 * 1024;

        public fixed int Items[Length];
    }

    private unsafe struct HostPointer
    {
        public float* Data;
    }

    private record Base(long First);

    private sealed record Derived(long First, byte Second) : Base(First);
}
