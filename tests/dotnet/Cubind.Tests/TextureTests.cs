using System.Numerics;

namespace Cubind.Tests;

public abstract class TextureTests(string device) : DeviceTest(device)
{
    public sealed class Host() : TextureTests("host");

    public sealed class Cuda() : TextureTests("cuda");

    [Fact]
    public void OnlyATextureFitsATextureObject()
    {
        using var buffer = Device.Zeros<float>(1);
        Refused<TypeMismatchException>(() => Module.Symbol("image").Write(1ul), "texture");
        Refused<TypeMismatchException>(() => Module.Symbol("image").Bind(buffer), "ToTexture()");
        Assert.Null(Module.Symbol("image").Read<DeviceTexture?>());
    }

    [Fact]
    public void ImpossibleTextureIsRefused()
    {
        Refused<TypeMismatchException>(() => Device.CreateTexture(new double[1]), "double");
        Refused<BadValueException>(() => Device.CreateTexture(new float[1, 1, 1, 1]), "1 to 3 axes");
        Refused<BadValueException>(() => Device.CreateTexture(new int[1], new() { Interpolate = true }), "floats");
        Refused<BadValueException>(
            () => Device.CreateTexture(new float[1], new() { Edge = TextureEdge.Wrap }), "normalized coordinates");

        // The elements are checked before the options, so .NET's vectors pass for CUDA's.
        var normalized = new TextureOptions { NormalizedValues = true };
        Refused<BadValueException>(() => Device.CreateTexture(new Vector2[1], normalized), "normalized values");
        Refused<BadValueException>(() => Device.CreateTexture(new Vector4[1], normalized), "normalized values");
    }

    [Fact]
    public void EachRankAndElementTypeIsSampled()
    {
        using DeviceModule module = LoadGpuKernels();
        using var plane = Device.CreateTexture(new float[,] { { 1, 2, 3 }, { 4, 5, 6 } });
        using var volume = Device.CreateTexture(new[, ,] { { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } } });
        using var vectors = Device.CreateTexture(new Vector4[] { new(1, 2, 3, 4), new(5, 6, 7, 8) });
        using var pixels = Device.CreateTexture(
            new byte[,] { { 0, 0, 0, 0 }, { 0, 0, 0, 255 } },
            new() { NormalizedValues = true },
            DeviceType.Builtin("uchar4"));

        Assert.Equal(3, Sample<float>(module, "sample_2d", plane));
        Assert.Equal(7, Sample<int>(module, "sample_3d", volume));
        Assert.Equal(8, Sample<float>(module, "sample_w", vectors));
        Assert.Equal(1, Sample<float>(module, "sample_w", pixels));
    }

    [Theory]
    [InlineData(TextureEdge.Clamp, false, false, 9f, 40f)]
    [InlineData(TextureEdge.Clamp, true, false, 1f, 15f)]
    [InlineData(TextureEdge.Border, false, true, 1.375f, 0f)]
    [InlineData(TextureEdge.Wrap, false, true, 1.375f, 20f)]
    [InlineData(TextureEdge.Mirror, false, true, 1.375f, 30f)]
    public void OptionsChooseWhatIsRead(TextureEdge edge, bool interpolate, bool normalized, float x, float expected)
    {
        using DeviceModule module = LoadGpuKernels();
        var options = new TextureOptions { Edge = edge, Interpolate = interpolate, NormalizedCoordinates = normalized };
        using var texture = Device.CreateTexture(new float[] { 10, 20, 30, 40 }, options);
        Assert.Equal(expected, Sample<float>(module, "sample_1d", texture, x));
    }

    [Fact]
    public void FetchReadsItsBufferInPlace()
    {
        using DeviceModule module = LoadGpuKernels();
        using var data = Device.Zeros<float>(2);
        using DeviceTexture texture = data.ToTexture(new() { Fetch = true });
        data.Fill(6);
        Assert.Equal(6, Sample<float>(module, "fetch", texture));
    }

    [Fact]
    public void GlobalsKeepTheirTexturesAndReadBack()
    {
        using DeviceModule module = LoadGpuKernels();
        using (DeviceTexture a = Device.CreateTexture(new[] { 1f, 2f }), b = Device.CreateTexture(new[] { 3f, 4f }))
        {
            module.Symbol("image").Bind(a);
            module.Symbol("layer").Write(new Layer(10, b));
        }

        using var output = Device.Zeros<float>(2);
        module.Kernel("sample_globals").Launch(1, 1, output);
        Assert.Equal([1, 30], output.ToArray());

        using DeviceTexture read = module.Symbol("layer").Read<Layer>().Image;
        Assert.Equal(4, Sample<float>(module, "sample_1d", read, 1.5f));
        Refused<TypeMismatchException>(() => module.Symbol("image").Read<DeviceBuffer>(), "DeviceTexture");
        Refused<TypeMismatchException>(() => Module.Kernel("store").Launch(1, 1, read, 1), "got a texture");
    }

    [Fact]
    public void PassingATextureAllocatesNothing()
    {
        using DeviceModule module = LoadGpuKernels();
        using var texture = Device.CreateTexture(new[] { 1f, 2f });
        using var output = Device.Zeros<float>(1);
        AllocatesNothing(() => module.Symbol("image").Write(texture));
        AllocatesNothing(() => module.Kernel("sample_1d").Launch(1, 1, output, texture, 0.5f));
        AllocatesNothing(() => module.Kernel("sample_layer").Launch(1, 1, output, new Layer(10, texture)));
        Assert.Equal([20], output.ToArray());
    }

    private T Sample<T>(DeviceModule module, string kernel, params object[] arguments)
    {
        using var output = Device.Zeros<T>(1);
        using BoundLaunch launch = module.Kernel(kernel).Bind(1, 1, [output, .. arguments]);
        launch.Launch();
        return output.ToArray()[0];
    }

    private record struct Layer(float Gain, DeviceTexture Image);
}
