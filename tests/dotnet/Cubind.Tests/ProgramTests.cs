namespace Cubind.Tests;

public abstract class ProgramTests(string device) : DeviceTest(device)
{
    public sealed class Host() : ProgramTests("host");

    public sealed class Cuda() : ProgramTests("cuda");

    [Fact]
    public void SavedProgramLoadsWithItsTypes()
    {
        string path = Path.GetTempFileName();
        using var compiled = CompiledProgram.Compile(
            "__global__ void halve(float* out, float x) { *out = x / 2; }", "sm_75", Target);
        compiled.Save(path);
        Assert.Equal(File.ReadAllBytes(path), compiled.ToArray());

        using var fromFile = CompiledProgram.Load(path);
        using var fromBytes = CompiledProgram.Load(compiled.ToArray());
        DeviceModule[] modules = [Device.Load(path), Device.Load(fromFile), Device.Load(fromBytes)];
        File.Delete(path);
        Assert.Equal(new HashSet<string> { "sm_75", Target }, fromFile.Targets.ToHashSet());
        Assert.All(modules, module =>
        {
            using var output = Device.Zeros<float>(1);
            module.Kernel("halve").Launch(1, 1, output, 3);
            module.Dispose();
            Assert.Equal([1.5f], output.ToArray());
        });
    }

    [Fact]
    public void DamagedOrMissingProgramIsRefused()
    {
        Assert.Equal(Status.BadImage, Assert.Throws<CubindException>(() => CompiledProgram.Load("junk"u8)).Status);
        Refused<CubindException>(() => CompiledProgram.Load("absent.cubind"), "absent.cubind");
    }

    [Fact]
    public void LinkedSourcesShareAGlobalAndTheirSettings()
    {
        string path = Path.Combine(Directory.CreateTempSubdirectory().FullName, "gain.cu");
        File.WriteAllText(path, "__constant__ float gain;");
        using DeviceModule module = Device.Compile(new CudaSource("""
            __device__ float scaled(float x);
            __global__ void apply(float* out, float x) { *out = scaled(x); }
            """)
        {
            Defines = ["OFFSET=1"],
            LinkedWith =
            [
                CudaSource.FromFile(path),
                "extern __constant__ float gain; __device__ float scaled(float x) { return gain * x + OFFSET; }",
            ],
        });
        Directory.Delete(Path.GetDirectoryName(path)!, recursive: true);

        using var output = Device.Zeros<float>(1);
        module.Symbol("gain").Write(3);
        module.Kernel("apply").Launch(1, 1, output, 2);
        Assert.Equal([7], output.ToArray());
    }

    [Fact]
    public void ForcedNvrtcRefusesAHostHeader()
    {
        var source = new CudaSource("#include <iostream>") { Compiler = CudaCompiler.Nvrtc };
        Refused<CompileException>(() => CompiledProgram.Compile(source, "sm_80"), "iostream");
    }

    [Fact]
    public void LinkedSourceWithSettingsIsRefused()
    {
        var source = new CudaSource("") { LinkedWith = [new CudaSource("") { Defines = ["N=1"] }] };
        Refused<BadValueException>(() => Device.Compile(source), "LinkedWith");
    }
}
