using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace Cubind.CompilerServices;

/// <summary>For generated code only. Bits count from the least significant of the first byte.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class BitField
{
    /// <summary>The number in <paramref name="count"/> bits from bit <paramref name="offset"/>.</summary>
    public static Int128 Read(ref readonly byte first, int offset, int count, bool isSigned)
    {
        ref byte bytes = ref Unsafe.AsRef(in first);
        Int128 bits = bytes >> offset;
        for (int i = 1; 8 * i < offset + count; i++)
        {
            bits |= (Int128)Unsafe.Add(ref bytes, i) << ((8 * i) - offset);
        }

        return Narrowed(bits, count, isSigned);
    }

    /// <summary>Sets those bits, and no others.</summary>
    /// <exception cref="BadValueException">The value does not fit.</exception>
    public static void Write(ref byte first, int offset, int count, bool isSigned, Int128 value, string name)
    {
        if (Narrowed(value, count, isSigned) != value)
        {
            throw new BadValueException(
                $"'{name}' is {(isSigned ? "a signed" : "an unsigned")} {count}-bit field, which cannot hold {value}");
        }

        Int128 mask = Narrowed(-1, count, isSigned: false);
        for (int i = 0; 8 * i < offset + count; i++)
        {
            ref byte target = ref Unsafe.Add(ref first, i);
            target = (byte)((target & ~ByteOf(mask, offset, i)) | ByteOf(value & mask, offset, i));
        }
    }

    private static byte ByteOf(Int128 bits, int offset, int index) =>
        (byte)(index == 0 ? bits << offset : bits >>> ((8 * index) - offset));

    private static Int128 Narrowed(Int128 value, int count, bool isSigned)
    {
        int spare = 128 - count;
        return isSigned ? value << spare >> spare : value << spare >>> spare;
    }
}
