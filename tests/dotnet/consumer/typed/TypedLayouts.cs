using System.Numerics;
using Cubind;
using MyApp;
using static MyApp.LayoutsModule.Types;

/// <summary>What C# puts in the generated structs of layouts.cu is what its kernels find there.</summary>
internal static unsafe class TypedLayouts
{
    public static void Check(Device device)
    {
        using var module = new LayoutsModule(device);
        Sizes(device, module);
        Fields(device, module);
        Pointers(device, module);
        Globals(device, module);
        Rare(device);

        using var x = device.Upload<int>([1, 2, 3]);
        module.Reverse.Launch(new LaunchConfig(1, 3) { SharedBytes = 12 }, x);
        Expect.That(x.ToArray() is [3, 2, 1]);
    }

    private static void Sizes(Device device, LayoutsModule module)
    {
        int[] own =
        [
            sizeof(Word), sizeof(Flags), sizeof(Packed), sizeof(Empty), sizeof(Aligned), sizeof(Everything),
            sizeof(Body), sizeof(Tagged),
        ];
        using var sizes = device.Zeros<int>(own.Length);
        module.Sizes.Launch(1, own.Length, sizes);
        Expect.That(sizes.ToArray().SequenceEqual(own));
    }

    private static void Fields(Device device, LayoutsModule module)
    {
        var e = new Everything
        {
            Yes = true,
            Mode = Mode.SlowAndSure,
            Word = new() { Bits = 0x3fc00000 },
            Flags = new() { Low = 7, Delta = -300, On = true, Lean = Lean.Left, Wide = (1UL << 45) - 1 },
            Packed = new() { C = 0, D = 2.5, S = -9 },
            Grid = [default, [21, 22, 23]],
            Bodies = default,
            Inner = new() { X = 0, F = 0.75f },
            Cell = default(Int3) with { Z = 11 },
            Pair = new() { X = Half.Zero, Y = (Half)0.5 },
            Small = new() { Bits = 0x4040 },
            Wide = Wide.KTop,
            Aligned = new() { Big = (Int128)13 << 100 },
        };
        Expect.Throws<ArgumentOutOfRangeException>(() => e.Grid[1] = [1, 2, 3, 4], "'3'");
        e.Bodies[1].Velocity = new Vector4(1, 2, 3, 4);
        double[] wanted = [1, 200, 1.5, 7, -300, 1, -1, (1L << 45) - 1, 2.5, -9, 23, 4, 0.75, 11, 0.5, 3, 1, 13];

        using var seen = device.Zeros<double>(wanted.Length);
        using var two = device.Upload([default, e]);
        module.Everything.Write(e);
        foreach (Action launch in new Action[]
        {
            () => module.ListConstant.Launch(1, wanted.Length, seen),
            () => module.ListValue.Launch(1, wanted.Length, module.Everything.Read(), seen),
            () => module.ListPointer.Launch(1, wanted.Length, two, seen),
        })
        {
            seen.Fill(0);
            launch();
            Expect.That(seen.ToArray().SequenceEqual(wanted), string.Join(' ', seen.ToArray()));
        }

        using var one = device.UploadValue(e);
        module.Change.Launch(1, 1, one);
        Everything changed = one.Read();
        Expect.That(changed.Flags is { Low: 7, Delta: -1024, On: true, Lean: Lean.Right, Wide: 1UL << 44 });
        Expect.That(changed.Word.Real == 6 && changed.Word.Bytes[2] == 0xc0 && e.Flags.Lean == Lean.Left);

        Expect.Throws<BadValueException>(() => e.Flags.Low = 8, "'low' is an unsigned 3-bit field");
        Expect.Throws<BadValueException>(() => e.Flags.Delta = 1024, "'delta' is a signed 11-bit field");
        Expect.That(e.Flags is { Low: 7, Delta: -300 });
    }

    private static void Pointers(Device device, LayoutsModule module)
    {
        using var result = device.Zeros<float>(1);
        var leaf = new Branch { Value = 10, Word = new() { Real = 0.5f }, Children = default };
        Branch top = leaf with { Value = -3, Children = [null, device.UploadValue(leaf)] };
        using var root = device.UploadValue(top);
        top.Children[1]!.Dispose();
        module.SumTree.Launch(1, 1, root, result);
        Expect.That(result.Read() == 7.5f);
        Branch read = root.Read();
        Expect.That(read.Children[0] is null && read.Children[1]!.Read() is { Value: 10, Word.Real: 0.5f });
        Expect.Throws<BadValueException>(() => device.UploadValue(leaf with { Value = 16 }), "value");

        using var numbers = device.Upload<float>([1, 2]);
        module.Untag.Launch(1, 1, new Tagged { Kind = 0, Number = 4 }, result);
        Expect.That(result.Read() == 4);
        using var tagged = device.UploadValue(new Tagged { Kind = 1, Numbers = numbers.Address });
        module.Untag.Launch(1, 1, tagged.Read(), result);
        Expect.That(result.Read() == 2);

        // A struct from a shared header is another C# type in each class.
        using var other = new Awkward.@namespace.Oddities(device);
        using var body = device.Zeros<Body>(1);
        using var same = body.Reinterpret<Awkward.@namespace.Oddities.Types.Body>();
        using var mass = device.Zeros<int>(1);
        module.Weigh.Launch(1, 1, body);
        other.MassOf.Launch(1, 1, same, mass);
        Expect.That(mass.Read() == 42);
    }

    private static void Rare(Device device)
    {
        UInt128 many = (UInt128.One << 99) + 5;
        var value = new RareModule.Types.Long { Many = many, Answer = RareModule.Types.Answer.Yes };
        using var bits = device.UploadValue(value);
        using var whole = bits.Reinterpret<UInt128>();
        Expect.That(whole.Read() == many + (UInt128.One << 100) && bits.Read().Many == many);

        using var answers = device.Upload([RareModule.Types.Answer.Yes]);
        Expect.Throws<BadValueException>(() => answers.Fill((RareModule.Types.Answer)2), "0 to 1");
        Expect.That(answers.ElementType.Name == "Answer" && answers.ToArray() is [RareModule.Types.Answer.Yes]);

        var handles = default(RareModule.Types.Handles);
        handles.Tiny[1].Bits = 0x40;
        using var uploaded = device.UploadValue(handles);
        using var tiny = uploaded.Field<float>("tiny[1]");
        Expect.That(tiny.Read() == 2 && uploaded.SizeInBytes == sizeof(RareModule.Types.Either));

        using var array = device.Zeros<RareModule.Types.StdArrayFloat3>(1);
        using var parts = device.Zeros<RareModule.Types.UnnamedParts>(1);
        Expect.That(array.SizeInBytes == 12 && parts.Read().Data is null);
    }

    private static void Globals(Device device, LayoutsModule module)
    {
        using var slot = device.Upload<int>([1000]);
        using var rows = device.Jagged<int>([[], [0, 10000]]);
        using var modes = device.Upload([Mode.SlowAndSure]);
        using var sums = device.Zeros<float>([1, 2]);
        module.Table.Write(new float[,] { { 0, 0, 0 }, { 0, 0, 1 } });
        module.Corners.Write([Vector3.Zero, new(0, 0, 10)]);
        module.Weights.Write([0, 100]);
        module.Slots.Write([null, slot]);
        module.Rows.Write(rows);
        module.Untyped.Symbol("huge.values[9]").Write(30);
        module.SumGlobals.Launch(1, 1, sums, modes, any: null, extra: 0.5f);

        Expect.That(sums.ToArray() is [11111, 231.5f]);
        Expect.That(module.Table.Read()[1, 2] == 1 && module.Corners.Read()[1].Z == 10);
        Expect.That(module.Weights.Read() is [0, 100] && modes.ToArray() is [Mode.SlowAndSure]);
        Expect.That(module.Slots.Read() is [null, { } second] && second.Address == slot.Address);
        Expect.That(module.Limit.Read() == 7 && module.Huge.SizeInBytes == 4 << 15);
    }
}
