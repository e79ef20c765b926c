namespace Cubind;

/// <summary>The size of a grid or a block. A number, a pair and a triple each convert to one.</summary>
/// <param name="X">The length of the first axis.</param>
/// <param name="Y">The length of the second axis.</param>
/// <param name="Z">The length of the third axis.</param>
public readonly record struct Dim3(long X, long Y = 1, long Z = 1)
{
    /// <summary>One axis.</summary>
    public static implicit operator Dim3(long x) => new(x);

    /// <summary>Two axes.</summary>
    public static implicit operator Dim3((long X, long Y) size) => new(size.X, size.Y);

    /// <summary>Three axes.</summary>
    public static implicit operator Dim3((long X, long Y, long Z) size) => new(size.X, size.Y, size.Z);
}
