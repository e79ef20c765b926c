using Cubind.Interop;

namespace Cubind;

/// <summary>A field of a struct, union or vector type.</summary>
public sealed record DeviceField
{
    internal unsafe DeviceField(in Native.MemberInfo info, DeviceType type)
    {
        Name = Native.Text(info.Name);
        Type = type;
        Offset = (long)info.Offset;
        BitOffset = (int)info.BitOffset;
        BitCount = (int)info.BitCount;
        IsInUnion = info.InUnion != 0;
    }

    /// <summary>Its name in the source.</summary>
    public string Name { get; }

    /// <summary>Its type.</summary>
    public DeviceType Type { get; }

    /// <summary>Its distance in bytes from the start of the struct.</summary>
    public long Offset { get; }

    /// <summary>Where a bit-field starts, from the least significant bit of the byte at the offset.</summary>
    public int BitOffset { get; }

    /// <summary>The width of a bit-field; otherwise 0.</summary>
    public int BitCount { get; }

    /// <summary>Whether it shares its bytes with other fields.</summary>
    public bool IsInUnion { get; }
}
