namespace Cubind;

/// <summary>What a coordinate beyond a texture's edge reads.</summary>
public enum TextureEdge
{
    /// <summary>The nearest element.</summary>
    Clamp = 0,

    /// <summary>Zero.</summary>
    Border = 1,

    /// <summary>The texture over again. It needs normalized coordinates.</summary>
    Wrap = 2,

    /// <summary>The texture's mirror image. It needs normalized coordinates.</summary>
    Mirror = 3,
}
