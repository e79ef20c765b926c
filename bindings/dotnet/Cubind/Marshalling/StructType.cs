using System.Runtime.CompilerServices;
using Cubind.Interop;

namespace Cubind.Marshalling;

internal readonly record struct HostField(string Name, HostType Type, int Offset);

/// <summary>The fields of a class, or of a struct that holds references.</summary>
internal sealed unsafe class StructType : HostType
{
    private readonly HostField[] fields;
    private readonly int[] shadowOffsets;

    private StructType(HostField[] fields, int[] shadowOffsets, int size)
        : base(Declare(fields, shadowOffsets, shadowOffsets[^1]), size, shadowOffsets[^1])
    {
        this.fields = fields;
        this.shadowOffsets = shadowOffsets;
    }

    public override bool FollowsPointers => fields.Any(member => member.Type.FollowsPointers);

    public override IEnumerable<int> HandleOffsets =>
        fields.SelectMany((member, i) => member.Type.HandleOffsets.Select(offset => shadowOffsets[i] + offset));

    public static PlainType InPlace(HostField[] fields, int size) =>
        new(Declare(fields, [.. fields.Select(field => field.Offset)], size), size);

    public static StructType Shadowed(HostField[] fields, int size)
    {
        int[] offsets = new int[fields.Length + 1];
        for (int i = 0; i < fields.Length; i++)
        {
            offsets[i + 1] = (offsets[i] + fields[i].Type.ShadowSize + 7) & ~7;
        }

        return new StructType(fields, offsets, size);
    }

    public override void Pack(ref byte variable, byte* shadow, Packer packer)
    {
        for (int i = 0; i < fields.Length; i++)
        {
            fields[i].Type.Pack(ref Unsafe.Add(ref variable, fields[i].Offset), shadow + shadowOffsets[i], packer);
        }
    }

    public override void Unpack(byte* shadow, ref byte variable, Unpacker unpacker)
    {
        for (int i = 0; i < fields.Length; i++)
        {
            fields[i].Type.Unpack(shadow + shadowOffsets[i], ref Unsafe.Add(ref variable, fields[i].Offset), unpacker);
        }
    }

    private static Handle Declare(HostField[] fields, int[] offsets, int size)
    {
        using Packer packer = Packer.Rent();
        Native.Field* entries = packer.Scratch.Allocate<Native.Field>(fields.Length);
        for (int i = 0; i < fields.Length; i++)
        {
            entries[i] = new Native.Field
            {
                Name = packer.Scratch.Text(fields[i].Name),
                Type = fields[i].Type.Type,
                Offset = (ulong)offsets[i],
            };
        }

        Native.cubind_type_struct(entries, (ulong)fields.Length, (ulong)size, out Handle type).Check();
        GC.KeepAlive(fields);
        return type;
    }
}
