using Cubind;
using MyApp;
using static MyApp.ByValueModule.Types;
using static MyApp.StructsModule.Types;

/// <summary>The five samples, through the classes that were generated from their kernels.</summary>
internal static class TypedJobs
{
    public static void Check()
    {
        using var device = Device.Open();
        StructsOfArrays(device);
        Parameters(device);
        GlobalPointer(device);
        ByValue(device);
        Persistent(device);
        Expect.That(device.GetStatistics().BytesInUse == 0);
        TypedLayouts.Check(device);
        TypedNames.Check(device);
        MyApp.Nvrtc.TypedStandard.Check(device);
        MyApp.Nvcc.TypedStandard.Check(device);
        Console.WriteLine(device.Id);
    }

    private static void StructsOfArrays(Device device)
    {
        DeviceBuffer<float> Tens(int value)
        {
            DeviceBuffer<float> buffer = device.Empty<float>(10);
            buffer.Write(Enumerable.Repeat(value, 10).ToArray());
            return buffer;
        }

        using var module = new StructsModule(device);
        using DeviceBuffer<float> a = Tens(1), b = Tens(1), c = Tens(0), n = Tens(5);
        using var results = device.UploadValue(new Results { A = a, B = b, C = c });
        using var extra = device.UploadValue(new Extra { N = n });
        module.K.Write(5);
        module.Add.Launch(grid: 1, block: 10, src: results, e: extra);

        using var inside = results.Field<DeviceBuffer<float>>("C");
        using var sums = inside.Read();
        Expect.That(sums.ToArray().SequenceEqual(Enumerable.Repeat(12f, 10)));
    }

    private static void Parameters(Device device)
    {
        using var module = new PrebuiltModule(device);
        using var output = device.Zeros<float>(8);
        module.Param.Write(0.5f);
        module.Params.Write([1, 2, 3, 4, 5, 6, 7, 8]);
        module.Scale.Launch(1, 8, output);
        Expect.That(output.ToArray() is [0.5f, 1, 1.5f, 2, 2.5f, 3, 3.5f, 4]);
        Expect.Throws<BadValueException>(() => module.Params.Write([1, 2]), "float[8]");
    }

    private static void GlobalPointer(Device device)
    {
        using var module = new GlobalPointerModule(device);
        Expect.That(module.A.Read() is null);
        using (var zeros = device.Zeros<float>(100))
        {
            module.A.Write(zeros);
        }

        using BoundLaunch step = module.Increment.Bind(1, 100, theta: 0.25f);
        step.Repeat(4000);
        using var a = module.A.Read()!;
        Expect.That(a.ToArray().SequenceEqual(Enumerable.Repeat(1000f, 100)));
    }

    private static void ByValue(Device device)
    {
        using var module = new ByValueModule(device);
        using var output = device.Zeros<int>(400);
        var pair = new Pair { First = 1, Second = 2 };
        module.TakeSecond.Launch(4, 100, output, pair);
        long allocated = GC.GetAllocatedBytesForCurrentThread();
        module.TakeSecond.Launch(4, 100, output, pair);
        Expect.That(GC.GetAllocatedBytesForCurrentThread() == allocated);
        Expect.That(output.ToArray().SequenceEqual(Enumerable.Repeat(2, 400)));

        module.Dispose();
        Expect.Throws<ObjectDisposedException>(() => module.TakeSecond.Launch(4, 100, output, pair), "disposed");
    }

    private static void Persistent(Device device)
    {
        using var module = new PersistentModule(device);
        using var sums = device.Zeros<long>(5);
        (long, long) SumRows()
        {
            using JaggedArray<int> rows = device.Persistent(
                "matrix",
                () => device.Jagged(Enumerable.Range(0, 5).Select(i => Enumerable.Range(10 * i, 10).ToArray())));
            module.SumRows.Launch(1, 5, rows, rows.Lengths, sums);
            DeviceStatistics statistics = device.GetStatistics();
            return (statistics.Allocations, statistics.BytesUploaded);
        }

        Expect.That(SumRows() == SumRows());
        Expect.That(sums.ToArray() is [45, 145, 245, 345, 445]);
        device.Forget("matrix");
    }
}
