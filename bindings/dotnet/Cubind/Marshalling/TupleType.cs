using System.Runtime.CompilerServices;
using Cubind.Interop;

namespace Cubind.Marshalling;

/// <summary>A ValueTuple, whose items have no names at run time and so go by position.</summary>
internal sealed unsafe class TupleType(HostField[] fields, int size)
    : HostType(new Handle(Native.CUBIND_VALUE), size, sizeof(Native.Value))
{
    // The eighth field is a tuple of the remaining items.
    private readonly HostField[] items = fields is [.. var first, { Name: "Rest", Type: TupleType rest } last]
        ? [.. first, .. rest.items.Select(item => item with { Offset = item.Offset + last.Offset })]
        : fields;

    public override void Pack(ref byte variable, byte* shadow, Packer packer)
    {
        Native.Value list = packer.List(items.Length, Native.CUBIND_VALUE_TUPLE);
        for (int i = 0; i < items.Length; i++)
        {
            ((Native.Value*)list.Data)[i] = packer.Copy(items[i].Type, ref Unsafe.Add(ref variable, items[i].Offset));
        }

        *(Native.Value*)shadow = list;
    }

    public override void Unpack(byte* shadow, ref byte variable, Unpacker unpacker) =>
        throw new TypeMismatchException("a tuple can be written but not read: read into a struct or an array");
}
