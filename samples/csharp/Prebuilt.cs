using Cubind;

namespace Samples;

/// <summary>Sets the parameters of a prebuilt module by name. Its source supplies the types.</summary>
internal static class Prebuilt
{
    public static void Run(Device device)
    {
        // Stands in for `nvcc -cubin`.
        CudaSource source = Sample.Source("prebuilt.cu");
        string target = $"sm_{Math.Max(device.Architecture, 75)}";
        using var program = CompiledProgram.Compile(source, target);
        string cubin = Path.GetTempFileName();
        File.WriteAllBytes(cubin, program.GetImage(target));

        using DeviceModule module = device.Load(cubin, source);
        File.Delete(cubin);
        module.Symbol("param").Write(0.5f);
        module.Symbol("params").Write([1, 2, 3, 4, 5, 6, 7, 8]);
        using DeviceBuffer<float> output = device.Zeros<float>(8);
        module.Kernel("scale").Launch(grid: 1, block: 8, output);
        float[] scaled = output.ToArray();
        Sample.Expect(scaled is [0.5f, 1, 1.5f, 2, 2.5f, 3, 3.5f, 4]);

        string message = "";
        try
        {
            module.Symbol("parms").Write(1);
        }
        catch (NameNotFoundException error)
        {
            message = error.Message;
        }

        Console.WriteLine($"prebuilt: out = {string.Join(' ', scaled)}; a misspelling gets: {message}");
        Sample.Expect(message.Contains("params"));
    }
}
