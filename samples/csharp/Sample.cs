using Cubind;

namespace Samples;

/// <summary>What the samples have in common.</summary>
internal static class Sample
{
    public static void RunAll()
    {
        using var device = Device.Open();
        Structs.Run(device);
        Prebuilt.Run(device);
        GlobalPointer.Run(device);
        ByValue.Run(device);
        Persistent.Run(device);
    }

    public static CudaSource Source(string name) =>
        CudaSource.FromFile(Path.Combine(AppContext.BaseDirectory, "kernels", name));

    public static void Expect(bool isRight)
    {
        if (!isRight)
        {
            throw new InvalidOperationException("The result is wrong.");
        }
    }
}
