namespace Cubind;

/// <summary>What a coordinate beyond a texture's edge reads.</summary>
public enum TextureEdge
{
    /// <summary>The nearest element.</summary>
    Clamp = Interop.Native.Edge.Clamp,

    /// <summary>Zero.</summary>
    Border = Interop.Native.Edge.Border,

    /// <summary>The texture over again. It needs normalized coordinates.</summary>
    Wrap = Interop.Native.Edge.Wrap,

    /// <summary>The texture's mirror image. It needs normalized coordinates.</summary>
    Mirror = Interop.Native.Edge.Mirror,
}
