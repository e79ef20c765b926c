using Cubind;

namespace MyApp.Nvrtc;

/// <summary>The same C# serves standard.cu from either compiler: make.sh copies this file for nvcc.</summary>
internal static class TypedStandard
{
    public static void Check(Device device)
    {
        using var module = new StandardModule(device);
        module.Weights.Write([0, 0, 1]);
        Expect.Throws<ArgumentOutOfRangeException>(() => module.Weights.Write([1, 2]), "'3'");
        StandardModule.Types.StdArrayFloat3 weights = module.Weights.Read();
        Expect.That(weights.AsSpan() is [0, 0, 1] && module.Weights.Read()[2] == 1);

        var mixed = new StandardModule.Types.Mixed
        {
            Rows = [[10, 11], [12, 13], default],
            Pair = new StandardModule.Types.StdPairCharLong { First = 3, Second = 1L << 40 },
            Z = new StandardModule.Types.ComplexFloat { Real = 5, Imag = 6 },
        };
        mixed.Rows[2][0] = 2;
        List<short> firsts = [];
        foreach (StandardModule.Types.StdArrayShort2 row in mixed.Rows)
        {
            firsts.Add(row[0]);
        }

        Expect.That(firsts is [10, 12, 2]);

        using var seven = device.Upload<int>([7]);
        module.Plain.Write(new StandardModule.Types.StdTupleCharDouble { _0 = 8, _1 = 9 });
        module.Holding.Write(new() { _0 = 10, _1 = seven });
        using var seen = device.Zeros<double>(11);
        module.List.Launch(1, 11, mixed, [null, seven], seen);
        Expect.That(seen.ToArray() is [1, 2, 3, 1L << 40, 5, 6, 7, 8, 9, 10, 7], string.Join(' ', seen.ToArray()));

        using var pointers = device.UploadValue<StandardModule.Types.StdArrayIntPtr2>([seven, null]);
        using DeviceBuffer<int> first = pointers.Read()[0]!;
        Expect.That(first.Address == seven.Address);
    }
}
