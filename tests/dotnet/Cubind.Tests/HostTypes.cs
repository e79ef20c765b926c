using System.Numerics;
using System.Runtime.CompilerServices;

namespace Cubind.Tests;

// The C# side of the types in kernels.cu. None has a layout attribute, and most are laid out differently.

internal enum Mode
{
    Slow = 1,
    Fast = 200,
    TooFast = 256,
}

internal enum Solver : long
{
    Euler,
    Verlet,
    Huge = 1L << 40,
}

internal enum Swapped
{
    Verlet,
    Euler,
}

[Flags]
internal enum Rights : ulong
{
    None = 0,
    Write = 2,
    Top = 1UL << 63,
}

internal record struct Settings<T>(int Steps, T Solver);

internal record struct Pair(int First, int Second);

internal record struct Aligned(float X, Vector4 V);

internal record struct Flags(bool A, bool B, short C);

internal record struct Slice(int N, float[]? Data);

internal record struct BufferSlice(int N, DeviceBuffer<float>? Data);

internal record struct Scalars(
    Matrix4x4 Matrix, bool Flag, Int128 Wide, Mode Mode, Half Ratio, UInt128 Wider, char Letter, Vector2 XY,
    Vector3 XYZ, Complex Complex);

internal sealed class Node
{
    public Node? Next;
    public int Value;
}

[InlineArray(4)]
internal struct Four<T>
{
    private T first;
}

[InlineArray(2)]
internal struct Two<T>
{
    private T first;
}
