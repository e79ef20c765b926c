using Awkward.@namespace;
using Cubind;
using static Awkward.@namespace.Oddities.Types;

/// <summary>Each awkward name in names.cu leads to the right thing.</summary>
internal static class TypedNames
{
    public static void Check(Device device)
    {
        using var module = new Oddities(device);
        using var output = device.Zeros<int>(1);

        module.Params.Write(new Params { Params_ = 1, ToString_ = 20, a_b = 300, aB = 4000 });
        module.Launch.Launch(1, 1, output);
        Expect.That(output.Read() == 321 - 4000);

        module.@lock.Write(1);
        module.Lock.Write(20);
        module.Untyped_.Write(300);
        module._2d.Write(4000);
        module.Dispose_.Launch(1, 1, output);
        Expect.That(output.Read() == 4301 - 20);

        module.Keywords.Launch(grid: 1, block: 1, @out: output, grid_: 1, config_: 2, @string: 3, arg5: 0, @event: 4);
        Expect.That(output.Read() == 1234);

        module.AddIntPtrInt.Launch(1, 1, output, 10);
        Expect.That(output.Read() == 11);
        module.AddIntPtrFloat.Launch(1, 1, output, 10);
        module.ScaleInt.Launch(1, 1, output, 3);
        Expect.That(output.Read() == 36);

        using var text = device.Upload<float>([5]);
        module.LeftStep.Launch(
            1,
            1,
            output,
            new LeftCell { N = 1 },
            new StackShort2 { Items = [0, 20] },
            new Derived { X = 700, BaseX = 400 },
            new Mass { Mass_ = 4000, String = text },
            new Types_ { N = 50000 });
        Expect.That(output.Read() == 54326);

        module.Nothing.Launch(1, 1);
        using BoundLaunch nothing = module.Nothing.Bind(1, 1);
        module.Many.Launch(1, 1, output, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, p: 5);
        Expect.That(output.Read() == 20);

        using var unused = device.Zeros<Unused>(1);
        Expect.That(unused.ElementType.Name == "Unused" && module.Nothing.Untyped.Name == "nothing");
    }
}
