using System.Runtime.CompilerServices;

namespace Cubind.Marshalling;

/// <summary>An [InlineArray] whose elements hold references.</summary>
internal sealed unsafe class InlineArrayType(HostType element, int count)
    : HostType(ArrayType(element, count), element.Size * count, element.ShadowSize * count)
{
    public override bool FollowsPointers => element.FollowsPointers;

    public override int Rank => element.Rank + 1;

    public override IEnumerable<int> HandleOffsets => element.HandleOffsets
        .SelectMany(offset => Enumerable.Range(0, count).Select(i => (i * element.ShadowSize) + offset));

    public override void Pack(ref byte variable, byte* shadow, Packer packer)
    {
        for (int i = 0; i < count; i++)
        {
            element.Pack(ref Unsafe.Add(ref variable, i * element.Size), shadow + (i * element.ShadowSize), packer);
        }
    }

    public override void Unpack(byte* shadow, ref byte variable, Unpacker unpacker)
    {
        for (int i = 0; i < count; i++)
        {
            element.Unpack(shadow + (i * element.ShadowSize), ref Unsafe.Add(ref variable, i * element.Size), unpacker);
        }
    }
}
