using static Cubind.Bench.Workload;

namespace Cubind.Bench;

internal sealed class WithCubind : Contender
{
    private readonly Device device;
    private readonly Driver? driver;
    private readonly Kernel step;
    private readonly Symbol table;
    private readonly BoundLaunch bound;
    private readonly DeviceBuffer<float> x, a, b;

    public WithCubind(string row, Device device, CompiledProgram program, Driver? driver)
        : base(row, "cubind C#")
    {
        (this.device, this.driver) = (device, driver);
        using DeviceModule module = device.Load(program);
        (step, table) = (module.Kernel("step"), module.Symbol("table"));
        (x, a, b) = (device.Upload(Filled(0)), device.Upload(Filled(1)), device.Upload(Filled(2)));
        bound = step.Bind(1, Threads, x, a, b, Threads, Dt, Gain, Offset, Seed);
    }

    protected override void Prepare() => driver?.UsePrimaryContext();

    protected override void Run(int steps)
    {
        if (Row == "repeat")
        {
            bound.Repeat(steps);
        }
        else
        {
            bool writes = Row == "write";
            for (int i = 0; i < steps; i++)
            {
                if (writes)
                {
                    table.Write(Constants[i & 1].AsSpan());
                }

                step.Launch(1, Threads, x, a, b, Threads, Dt, Gain, Offset, Seed);
            }
        }

        device.Synchronize();
    }

    protected override float[] Read() => x.ToArray();
}
