using Cubind.Interop;

namespace Cubind;

/// <summary>How a texture is sampled. The default gives the nearest element, as it is.</summary>
public readonly record struct TextureOptions
{
    /// <summary>Whether neighbouring elements are blended. It needs floats, halves or normalized values.</summary>
    public bool Interpolate { get; init; }

    /// <summary>What a coordinate beyond the edge reads.</summary>
    public TextureEdge Edge { get; init; }

    /// <summary>Whether coordinates run from 0 to 1.</summary>
    public bool NormalizedCoordinates { get; init; }

    /// <summary>Whether 8- and 16-bit integers read as floats from 0, or -1, to 1.</summary>
    public bool NormalizedValues { get; init; }

    /// <summary>Whether it is for <c>tex1Dfetch</c>. It then reads its buffer in place, and keeps it alive.</summary>
    public bool Fetch { get; init; }

    internal unsafe Native.TextureOptions Describe() => new()
    {
        Size = (uint)sizeof(Native.TextureOptions),
        Flags = (Interpolate ? Native.CUBIND_TEXTURE_INTERPOLATE : 0)
            | (NormalizedCoordinates ? Native.CUBIND_TEXTURE_NORMALIZED_COORDINATES : 0)
            | (NormalizedValues ? Native.CUBIND_TEXTURE_NORMALIZED_VALUES : 0)
            | (Fetch ? Native.CUBIND_TEXTURE_FETCH : 0),
        Edge = (Native.Edge)Edge,
    };
}
