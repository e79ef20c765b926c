using System.Numerics;

namespace Cubind.Compatibility.V0x1x0;

/// <summary>A user's program as of this release. It must never need a change.</summary>
public static class Client
{
    private enum Mode
    {
        Slow,
        Fast = 200,
    }

    public static async Task Run(Device device, string folder)
    {
        using DeviceModule compiled = device.Compile(CudaSource.FromFile(Path.Combine(folder, "kernels.cu")));
        await Use(device, compiled);
        using var program = CompiledProgram.Load(File.ReadAllBytes(Path.Combine(folder, "saved.program")));
        using DeviceModule loaded = device.Load(program);
        await Use(device, loaded);
        UseTyped(device);
        UseAsGenerated(device);
    }

    private static void UseAsGenerated(Device device)
    {
        using var module = new AsGenerated(device);
        AsGenerated.Types.SimParams zeros = default;
        module.SimParams.Write(zeros with { Mode = AsGenerated.Types.SimMode.Fast, Word = new() { Real = 0.5f } });
        Expect(module.SimParams.Read() is { Mode: AsGenerated.Types.SimMode.Fast, Word.Real: 0.5f });
        using DeviceBuffer<int> result = device.Empty<int>(1);
        module.Difference.Launch(1, 1, result, new() { First = 2, Second = 9 });
        using var row = device.UploadValue(default(AsGenerated.Types.SimRow));
        using var word = device.Zeros<AsGenerated.Types.SimWord>(1);
        Expect(result.ToArray() is [7] && row.ElementType.Name == "sim::Row" && word.ElementType.Name == "sim::Word");
    }

    private static void UseTyped(Device device)
    {
        using var module = new Frozen(device);
        var values = new Frozen.Types.SimParams
        {
            Tag = 7,
            Gravity = Vector4.Zero,
            Mode = Frozen.Types.SimMode.Fast,
            Low = 5,
            High = 30,
            Word = new() { Bits = 0 },
            Grid = [[1, 2, 3], default],
        };
        (values.Gravity.Y, values.Word.Real, values.Grid[1][2]) = (-9.5f, 0.5f, 5);
        module.SimParams.Write(values);
        using DeviceBuffer<double> report = device.Zeros<double>(6);
        module.SimReport.Launch(grid: 1, block: 1, @out: report);
        Expect(report.ToArray() is [7, -9.5, 200, 305, 0.5, 5] && module.SimAnswer.Read() == 42);

        using DeviceBuffer<float> a = device.Upload<float>([1, 2]);
        module.SimA.Write(a);
        using BoundLaunch step = module.Increment.Bind(LaunchConfig.Over(2, block: 2), by: 1);
        step.Repeat(3);
        using var row = device.UploadValue(new Frozen.Types.SimRow { N = 2, Data = a, Next = null });
        using DeviceBuffer<float> total = device.Empty<float>(1);
        module.Total.Launch(1, 1, total, row);
        Expect(total.ToArray() is [9] && module.ReverseInt.Untyped.UsesDynamicShared);
    }

    private static async Task Use(Device device, DeviceModule module)
    {
        Expect(module.IsTyped && module.Symbol("sim::answer").Read<int>() == 42);
        Expect(module.Type("sim::Params") is { Size: 64, Alignment: 16, Kind: DeviceTypeKind.Struct });

        var grid = new short[,] { { 0, 1, 2 }, { 3, 4, 5 } };
        module.Symbol("sim::params").Write(new Params(7, -Vector4.UnitY, Mode.Fast, 5, 30, new Word(0.5f), grid));
        module.Update(new() { { "sim::params.gravity.y", -9.5 } });
        using DeviceBuffer<double> report = device.Zeros<double>(6);
        module.Kernel("sim::report").Launch(grid: 1, block: 1, report);
        Expect(report.ToArray() is [7, -9.5, 200, 305, 0.5, 5]);

        using DeviceBuffer<float> a = device.Upload<float>([0, 1, 2, 3]);
        module.Symbol("sim::A").Bind(a);
        using BoundLaunch step = module.Kernel("increment").Bind(grid: 1, block: 4, 0.25f);
        step.Repeat(40);
        step.Launch("by", 1);
        using Graph graph = device.Record(() => step.Launch());
        graph.Repeat(4);
        await device.SynchronizeAsync();
        Expect(module.Symbol("sim::A").Read<float[]>() is [12, 13, 14, 15]);

        int[] result = [0];
        module.Kernel("difference").Launch(LaunchConfig.Over(1), new InOut(result), new Pair(2, 9));
        Expect(result is [7]);

        using var rows = device.UploadValue(new Row(2, [1, 2], new Row(1, [4], null)), module.Type("sim::Row"));
        using DeviceBuffer<float> total = device.Empty<float>(1);
        module.Kernel("total").Launch(1, 1, total, rows);
        Expect(total.ToArray() is [7] && rows.Read().Next?.Data is [4]);

        using JaggedArray<int> jagged = device.Persistent("frozen", () => device.Jagged<int>([[1, 2, 3], [], [4]]));
        using DeviceBuffer<long> sums = device.Zeros<long>(3);
        using DeviceStream stream = device.CreateStream();
        module.Kernel("sum_rows").Launch(new LaunchConfig(1, 3) { Stream = stream }, jagged, jagged.Lengths, sums);
        Expect(sums.ToArray() is [6, 0, 4]);
        device.Forget("frozen");

        using DeviceBuffer<int> x = device.Upload<int>([0, 1, 2, 3, 4, 5]);
        using DeviceBuffer<int> tail = x[2..];
        module.Kernel("reverse<int>").Launch(new LaunchConfig(1, 4) { SharedBytes = 16 }, tail);
        Expect(x.ToArray() is [0, 1, 5, 4, 3, 2]);

        Refused<TypeMismatchException>(() => module.Kernel("sim::report").Launch(1, 1, x));
        Refused<BadValueException>(() => module.Symbol("sim::params.low").Write(8));
        Refused<NameNotFoundException>(() => module.Symbol("sim::anser"));
        module.Unload();
    }

    private static void Expect(bool holds, [System.Runtime.CompilerServices.CallerLineNumber] int line = 0)
    {
        if (!holds)
        {
            throw new InvalidOperationException($"Client.cs:{line}");
        }
    }

    private static void Refused<T>(Action slip)
        where T : CubindException
    {
        try
        {
            slip();
        }
        catch (T)
        {
            return;
        }

        throw new InvalidOperationException($"no {typeof(T).Name}");
    }

    private record struct Word(float Real);

    private record struct Params(int Tag, Vector4 Gravity, Mode Mode, int Low, int High, Word Word, short[,] Grid);

    private record struct Pair(long First, long Second);

    private sealed record Row(int N, float[] Data, Row? Next);
}
