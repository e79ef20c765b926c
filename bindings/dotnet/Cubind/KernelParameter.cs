using Cubind.Interop;

namespace Cubind;

/// <summary>A parameter of a kernel.</summary>
public sealed record KernelParameter
{
    internal unsafe KernelParameter(in Native.MemberInfo info, DeviceType? type)
    {
        Name = Native.Text(info.Name);
        Type = type;
        Size = (long)info.Bytes;
    }

    /// <summary>Its name in the source, or an empty string.</summary>
    public string Name { get; }

    /// <summary>Its type, or null in a module without types.</summary>
    public DeviceType? Type { get; }

    /// <summary>Its size in bytes.</summary>
    public long Size { get; }

    /// <summary>The type and the name, as in a declaration.</summary>
    public override string ToString() => $"{Type?.Name ?? $"{Size} bytes"} {Name}".TrimEnd();
}
