using static Cubind.Bench.Workload;

namespace Cubind.Bench;

/// <summary>The baseline: no checks, arguments that are laid out once, and writes from pinned memory.</summary>
internal sealed unsafe class WithDriver : Contender
{
    private readonly Driver driver;
    private readonly nint step;
    private readonly ulong table, x, a, b;
    private readonly double* constants;

    public WithDriver(string row, Driver driver, byte[] cubin)
        : base(row, "bare C#")
    {
        this.driver = driver;
        driver.UsePrimaryContext();
        (step, table) = driver.Load(cubin);
        (x, a, b) = (driver.Upload(Filled(0)), driver.Upload(Filled(1)), driver.Upload(Filled(2)));
        constants = driver.Pin([.. Constants[0], .. Constants[1]]);
    }

    protected override void Prepare() => driver.UsePrimaryContext();

    protected override void Run(int steps)
    {
        (ulong px, ulong pa, ulong pb, int n, float dt, float gain, int offset, long seed) =
            (x, a, b, Threads, Dt, Gain, Offset, Seed);
        void** arguments = stackalloc void*[] { &px, &pa, &pb, &n, &dt, &gain, &offset, &seed };
        bool writes = Row == "write";
        for (int i = 0; i < steps; i++)
        {
            if (writes)
            {
                Driver.Check(driver.MemcpyHtoDAsync(table, constants + (8 * (i & 1)), 64, 0));
            }

            Driver.Check(driver.LaunchKernel(step, 1, 1, 1, Threads, 1, 1, 0, 0, arguments, null));
        }

        driver.Synchronize();
    }

    protected override float[] Read() => driver.Download(x, Threads);
}
