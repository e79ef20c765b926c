using System.Runtime.Loader;
using ILGPU;
using ILGPU.Runtime;
using ILGPU.Runtime.CPU;
using ILGPU.Runtime.Cuda;
using static Cubind.Bench.Workload;
using Floats = ILGPU.ArrayView<float>;

namespace Cubind.Bench;

/// <summary>ILGPU, with the same kernel written in C#. It has no constants to write, so a buffer stands in.</summary>
internal sealed class WithIlgpu : Contender
{
    private readonly Accelerator accelerator;
    private readonly Driver? driver;
    private readonly Floats x, a, b;
    private readonly ArrayView<double> table;
    private readonly PageLockedArray1D<double>[] constants;
    private readonly Action<AcceleratorStream, KernelConfig, Floats, Floats, Floats, int, float, float, int, long> step;
    private readonly Action<AcceleratorStream, KernelConfig, Floats, Floats, Floats, int, float, float, int, long,
        ArrayView<double>> stepWithTable;

    public WithIlgpu(string row, Accelerator accelerator, Driver? driver)
        : base(row, "ILGPU")
    {
        (this.accelerator, this.driver) = (accelerator, driver);
        Prepare();
        (x, a, b) = (Upload(Filled(0)), Upload(Filled(1)), Upload(Filled(2)));
        table = Upload(new double[8]);
        constants = Array.ConvertAll(Constants, values =>
        {
            PageLockedArray1D<double> pinned = accelerator.AllocatePageLocked1D<double>(values.Length);
            values.CopyTo(pinned.Span);
            return pinned;
        });
        step = accelerator.LoadKernel<Floats, Floats, Floats, int, float, float, int, long>(Step);
        stepWithTable = accelerator.LoadKernel<Floats, Floats, Floats, int, float, float, int, long, ArrayView<double>>(
            StepWithTable);
    }

    /// <summary>ILGPU's accelerator for the GPU, or its CPU accelerator where there is no driver.</summary>
    public static Accelerator Open(Driver? driver, int ordinal)
    {
        if (driver is null)
        {
            return Context.Create(builder => builder.CPU(new CPUDevice(Threads, 1, 1))).CreateCPUAccelerator(0);
        }

        // ILGPU asks for libcuda.so, which a machine with only the driver lacks.
        AssemblyLoadContext.Default.ResolvingUnmanagedDll += (_, name) => name == "cuda" ? driver.Library : 0;
        return Context.Create(builder => builder.Cuda().Optimize(OptimizationLevel.O2)).CreateCudaAccelerator(ordinal);
    }

    // ILGPU believes that its context stays current once it has set it.
    protected override void Prepare() => driver?.UseContext(accelerator.NativePtr);

    protected override void Run(int steps)
    {
        AcceleratorStream stream = accelerator.DefaultStream;
        var config = new KernelConfig(1, Threads);
        bool writes = Row == "write";
        for (int i = 0; i < steps; i++)
        {
            if (writes)
            {
                table.CopyFromPageLockedAsync(stream, constants[i & 1]);
                stepWithTable(stream, config, x, a, b, Threads, Dt, Gain, Offset, Seed, table);
            }
            else
            {
                step(stream, config, x, a, b, Threads, Dt, Gain, Offset, Seed);
            }
        }

        accelerator.Synchronize();
    }

    protected override float[] Read() => x.GetAsArray();

    private static void Step(Floats x, Floats a, Floats b, int n, float dt, float gain, int offset, long seed)
    {
        int i = Group.IdxX;
        if (i < n)
        {
            x[i] += (dt * a[i]) + (gain * b[i]) + (offset - seed);
        }
    }

    private static void StepWithTable(
        Floats x, Floats a, Floats b, int n, float dt, float gain, int offset, long seed, ArrayView<double> table)
    {
        int i = Group.IdxX;
        if (i < n)
        {
            x[i] += (dt * a[i]) + (gain * b[i]) + (offset - seed) + (float)(table[0] + table[7]);
        }
    }

    private ArrayView<T> Upload<T>(T[] values)
        where T : unmanaged => accelerator.Allocate1D(values).View.BaseView;
}
