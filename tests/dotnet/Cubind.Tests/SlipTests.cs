using System.Runtime.InteropServices;

namespace Cubind.Tests;

/// <summary>Ordinary mistakes, each of which is refused or else does what was meant.</summary>
public abstract class SlipTests(string device) : DeviceTest(device)
{
    public sealed class Host() : SlipTests("host");

    public sealed class Cuda() : SlipTests("cuda");

    private Kernel Store => Module.Kernel("store");

    [Fact]
    public void IntBufferForFloatPointerIsRefused() =>
        Refused<TypeMismatchException>(() => Store.Launch(1, 1, Device.Zeros<int>(4), 1f), "'out'", "float*", "int");

    [Fact]
    public void DoubleBufferForFloatPointerIsRefused() =>
        Refused<TypeMismatchException>(() => Store.Launch(1, 1, Device.Zeros<double>(4), 1f), "float*", "double");

    [Fact]
    public void StridedViewIsRefused()
    {
        using var whole = Device.Zeros<float>(8);
        Refused<BadValueException>(() => Store.Launch(1, 4, whole.Slice(0, 4, step: 2), 1f), "'out'", "strided");
        Assert.Equal(new float[8], whole.ToArray());
    }

    [Fact]
    public void DoubleArrivesAsFloat() => Assert.Equal([1.5f], Output<float, double>("store", 1, 1.5));

    [Fact]
    public void IntArrivesAsFloat() => Assert.Equal([3f], Output<float, int>("store", 1, 3));

    [Fact]
    public void FloatNeverBecomesInt() =>
        Refused<TypeMismatchException>(() => Output<int, float>("store_int", 1, 3f), "'value'", "int");

    [Fact]
    public void IntegerOutOfRangeIsRefused() =>
        Refused<BadValueException>(() => Output<int, long>("store_int", 1, 1L << 40), "'value'", "1099511627776");

    [Fact]
    public void MissingArgumentIsNamed() =>
        Refused<TypeMismatchException>(() => Store.Launch(1, 1, Device.Zeros<float>(1)), "'value'");

    [Fact]
    public void SurplusArgumentIsRefused() =>
        Refused<TypeMismatchException>(() => Store.Launch(1, 1, Device.Zeros<float>(1), 1f, 2f), "store");

    [Fact]
    public void UnpaddedStructIsRepacked() =>
        Assert.Equal([-3, 2.5], Output<double, Unpadded>("take_padded", 2, new Unpadded(-3, 2.5)));

    [Fact]
    public void StructOfTwentyBytesIsRepackedToThirtyTwo()
    {
        var value = new Underaligned { X = 1 };
        value.V[0] = 2;
        value.V[3] = 5;
        Assert.Equal([1, 2, 5], Output<float, Underaligned>("take_aligned", 3, value));
    }

    [Fact]
    public void DoublesForFloatTableAreConverted()
    {
        Module.Symbol("table").Write([0.5, 1.5, 2.5, 3.5]);
        Assert.Equal([0.5f, 1.5f, 2.5f, 3.5f], Module.Symbol("table").Read<float[]>());
    }

    [Fact]
    public void TooFewValuesForTableSuggestSlice() =>
        Refused<BadValueException>(() => Module.Symbol("table").Write([1.0, 2.0]), "table[0:2]");

    [Fact]
    public void ArrayForPointerIsUploadedAndBound()
    {
        Module.Symbol("pointer").Write(new[] { 4, 5, 6 });
        using var output = Device.Zeros<float>(3);
        Module.Kernel("read_pointer").Launch(1, 3, output);
        Assert.Equal([4, 5, 6], output.ToArray());
    }

    [Fact]
    public void CharForCharIsRefusedSuggestingSbyte() =>
        Refused<TypeMismatchException>(() => Module.Symbol("small").Write('a'), "sbyte");

    [Fact]
    public void HostArrayThatKernelMayWriteIsRefused() => Refused<TypeMismatchException>(
        () => Store.Launch(1, 1, new float[1], 1f), "'out'", "device.Upload(x)", "new InOut(x)");

    [Fact]
    public void RemediesAreSpeltInCSharp()
    {
        using var numbers = Device.Zeros<int>(4);
        using var floats = Device.Zeros<float>(4);
        Refused<TypeMismatchException>(() => Store.Launch(1, 1, numbers, 1f), "Reinterpret<T>()");
        Refused<BadValueException>(() => Store.Launch(1, 1, floats.Slice(0, 2, step: 2), 1f), "device.Copy(x)");
        Refused<NameNotFoundException>(() => Module.Kernel("scale<float>"), "CudaSource.Names");
        Refused<NameNotFoundException>(() => Module.Type("Unheard"), "CudaSource.Types");
        Refused<CompileException>(
            () => CompiledProgram.Compile("#include \"absent.h\" // cubind_buffer_copy", "sm_80"),
            "CudaSource.IncludeDirectories",
            "CudaSource.Headers",
            "// cubind_buffer_copy");
        Refused<BadValueException>(() => floats.CopyTo(floats.Slice(0, 2)), "Slice(), Reshape() or Reinterpret<T>()");
    }

    [Theory]
    [InlineData("a copy() with source= and dev.array(x)")]
    [InlineData("cubind_buffer_upload")]
    public void ANameThatReadsLikeARemedyIsQuotedUnchanged(string name) =>
        Refused<NameNotFoundException>(() => Device.Forget(name), $"'{name}'");

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    private record struct Unpadded(sbyte C, double D);

    private struct Underaligned
    {
        public float X;
        public Four<float> V;
    }
}
