// Prints one JSON line for each row and contender. ../with_csharp.py reads them.
using System.Globalization;
using Cubind;
using Cubind.Bench;

using var device = Device.Open();
bool onGpu = device.Architecture != 0;
int ordinal = onGpu ? int.Parse(device.Id["cuda:".Length..], CultureInfo.InvariantCulture) : 0;
string target = onGpu ? $"sm_{device.Architecture}" : "host";
var source = CudaSource.FromFile(Path.Combine(AppContext.BaseDirectory, "kernels.cu"));
using var program = CompiledProgram.Compile(source, target);
Driver? driver = onGpu ? new Driver(ordinal) : null;

// The warm-up is long enough for the JIT's last tier. The host device only shows that everything runs.
(int steps, int warmUps, int rounds) = onGpu ? (4000, 8, 61) : (10, 0, 1);
var times = new Dictionary<Contender, List<double>>();
bool failed = false;

var accelerator = new Lazy<ILGPU.Runtime.Accelerator>(() => WithIlgpu.Open(driver, ordinal));
foreach (string row in (string[])["launch", "write"])
{
    if (driver is not null)
    {
        Attempt("bare C#", () => times.Add(new WithDriver(row, driver, program.GetImage(target)), []));
    }

    Attempt("cubind C#", () => times.Add(new WithCubind(row, device, program, driver), []));
    Attempt("ILGPU", () => times.Add(new WithIlgpu(row, accelerator.Value, driver), []));
}

Attempt("cubind C#", () => times.Add(new WithCubind("repeat", device, program, driver), []));

for (int round = 0; round < warmUps + rounds; round++)
{
    foreach ((Contender contender, List<double> own) in times)
    {
        if (!Attempt(contender.Name, () => own.Add(contender.Round(steps))))
        {
            times.Remove(contender);
        }
    }
}

foreach ((Contender contender, List<double> own) in times)
{
    double median = own.Skip(warmUps).Order().ElementAt(rounds / 2);
    Console.WriteLine(
        $$"""{"row": "{{contender.Row}}", "contender": "{{contender.Name}}", "median_us": {{median:F3}}}""");
}

return failed ? 1 : 0;

// One contender's failure must not cost the figures of the others.
bool Attempt(string name, Action work)
{
    try
    {
        work();
        return true;
    }
    catch (Exception error)
    {
        Console.Error.WriteLine($"{name} failed: {error}");
        failed = true;
        return false;
    }
}
