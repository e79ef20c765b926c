using System.Diagnostics;

namespace Cubind.Bench;

/// <summary>The work of ../workload.py. A step adds 2 to each x, or on average 5 when it writes the constant.</summary>
internal static class Workload
{
    public const int Threads = 32;
    public const float Dt = 0.5f;
    public const float Gain = 0.25f;
    public const int Offset = 7;
    public const long Seed = 6;
    public const int PlainStep = 2;
    public const int ConstantStep = 5;

    public static readonly double[][] Constants = [[.. Enumerable.Repeat(1.0, 8)], [.. Enumerable.Repeat(2.0, 8)]];

    public static float[] Filled(float value) => [.. Enumerable.Repeat(value, Threads)];
}

/// <summary>One way to do one row's work, on data of its own.</summary>
internal abstract class Contender(string row, string name)
{
    private long expected;

    public string Row => row;

    public string Name => name;

    /// <summary>The microseconds a step took, the final synchronise included.</summary>
    public double Round(int steps)
    {
        Prepare();
        long start = Stopwatch.GetTimestamp();
        Run(steps);
        TimeSpan elapsed = Stopwatch.GetElapsedTime(start);

        expected += steps * (row == "write" ? Workload.ConstantStep : Workload.PlainStep);
        return Read().SequenceEqual(Workload.Filled(expected))
            ? elapsed.TotalMicroseconds / steps
            : throw new InvalidOperationException("wrong result");
    }

    /// <summary>Makes its CUDA context current.</summary>
    protected abstract void Prepare();

    /// <summary>Does an even number of steps, and waits for them.</summary>
    protected abstract void Run(int steps);

    protected abstract float[] Read();
}
