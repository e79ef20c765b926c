using System.Runtime.CompilerServices;
using Cubind.Interop;

namespace Cubind.Marshalling;

/// <summary>A reference to an array or another object, whose shadow is a nested value.</summary>
internal sealed unsafe class ReferenceType(Type declared)
    : HostType(new Handle(Native.CUBIND_VALUE), IntPtr.Size, sizeof(Native.Value))
{
    public bool IsArray => declared.IsArray;

    public override bool FollowsPointers => true;

    public override void Pack(ref byte variable, byte* shadow, Packer packer) =>
        *(Native.Value*)shadow = packer.Refer(Unsafe.As<byte, object?>(ref variable));

    public override void Unpack(byte* shadow, ref byte variable, Unpacker unpacker) =>
        Unsafe.As<byte, object?>(ref variable) = unpacker.Create(declared, *(Native.Value*)shadow);
}
