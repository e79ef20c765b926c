using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Cubind.Bench;

/// <summary>The Driver API through function pointers, which is the least that a call from C# can cost.</summary>
internal sealed unsafe class Driver
{
    public readonly delegate* unmanaged<nint, uint, uint, uint, uint, uint, uint, uint, nint, void**, void**, int>
        LaunchKernel;
    public readonly delegate* unmanaged<ulong, void*, nuint, nint, int> MemcpyHtoDAsync;

    private readonly nint primaryContext;

    public Driver(int ordinal)
    {
        LaunchKernel = (delegate* unmanaged<nint, uint, uint, uint, uint, uint, uint, uint, nint, void**, void**, int>)
            Find("cuLaunchKernel");
        MemcpyHtoDAsync = (delegate* unmanaged<ulong, void*, nuint, nint, int>)Find("cuMemcpyHtoDAsync_v2");

        int device;
        nint context;
        Check(((delegate* unmanaged<uint, int>)Find("cuInit"))(0));
        Check(((delegate* unmanaged<int*, int, int>)Find("cuDeviceGet"))(&device, ordinal));
        Check(((delegate* unmanaged<nint*, int, int>)Find("cuDevicePrimaryCtxRetain"))(&context, device));
        primaryContext = context;
    }

    public nint Library { get; } = NativeLibrary.Load("libcuda.so.1");

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Check(int result)
    {
        if (result != 0)
        {
            Fail(result);
        }
    }

    public void UseContext(nint context) => Check(((delegate* unmanaged<nint, int>)Find("cuCtxSetCurrent"))(context));

    public void UsePrimaryContext() => UseContext(primaryContext);

    public void Synchronize() => Check(((delegate* unmanaged<int>)Find("cuCtxSynchronize"))());

    /// <summary>Loads a cubin, and finds its kernel `step` and its global `table`.</summary>
    public (nint Step, ulong Table) Load(byte[] cubin)
    {
        nint module, step;
        ulong table;
        nuint size;
        fixed (byte* image = cubin, kernel = "step\0"u8, global = "table\0"u8)
        {
            Check(((delegate* unmanaged<nint*, void*, int>)Find("cuModuleLoadData"))(&module, image));
            Check(((delegate* unmanaged<nint*, nint, byte*, int>)Find("cuModuleGetFunction"))(&step, module, kernel));
            Check(((delegate* unmanaged<ulong*, nuint*, nint, byte*, int>)Find("cuModuleGetGlobal_v2"))(
                &table, &size, module, global));
        }

        return (step, table);
    }

    public ulong Upload(float[] values)
    {
        ulong address;
        nuint bytes = (nuint)(values.Length * sizeof(float));
        Check(((delegate* unmanaged<ulong*, nuint, int>)Find("cuMemAlloc_v2"))(&address, bytes));
        fixed (float* data = values)
        {
            Check(((delegate* unmanaged<ulong, void*, nuint, int>)Find("cuMemcpyHtoD_v2"))(address, data, bytes));
        }

        return address;
    }

    public float[] Download(ulong address, int length)
    {
        float[] values = new float[length];
        fixed (float* data = values)
        {
            Check(((delegate* unmanaged<void*, ulong, nuint, int>)Find("cuMemcpyDtoH_v2"))(
                data, address, (nuint)(length * sizeof(float))));
        }

        return values;
    }

    public double* Pin(double[] values)
    {
        double* pinned;
        Check(((delegate* unmanaged<double**, nuint, int>)Find("cuMemAllocHost_v2"))(
            &pinned, (nuint)(values.Length * sizeof(double))));
        values.CopyTo(new Span<double>(pinned, values.Length));
        return pinned;
    }

    private static void Fail(int result) => throw new InvalidOperationException($"CUDA error {result}");

    private nint Find(string name) => NativeLibrary.GetExport(Library, name);
}
