using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Cubind.Interop;
using static Cubind.Interop.Native;

namespace Cubind.Marshalling;

/// <summary>Builds C# values that hold references from a snapshot of a buffer or symbol.</summary>
internal sealed unsafe class Unpacker : IDisposable
{
    private readonly Handle snapshot;
    private readonly Packer packer;

    // As in Packer: equal pointers give one object, and the queue keeps a long chain off the stack.
    private readonly Dictionary<(nint Data, long Length, Type Type), object> made = [];
    private readonly Queue<(object Target, HostType Element, long[] Shape, Value Source)> unfilled = new();
    private readonly Dictionary<HostType, int[]> handleOffsets = [];

    public Unpacker(Handle source, bool deep, Handle stream)
    {
        cubind_snapshot_take(source, deep ? 1u : 0u, stream, out snapshot).Check();
        packer = Packer.Rent();
    }

    private Value Root
    {
        get
        {
            cubind_snapshot_root(snapshot, out Value root).Check();
            return root;
        }
    }

    public void ReadRoot(HostType element, ReadOnlySpan<long> shape, ref byte first)
    {
        Fill(element, shape, Root, ref first);
        Finish();
    }

    public object? CreateRoot(Type type)
    {
        object? root = Create(type, Root);
        Finish();
        return root;
    }

    /// <summary>An array or a class instance for <paramref name="source"/>, to be filled later.</summary>
    public object? Create(Type type, Value source)
    {
        if (source.Type == CUBIND_BUFFER)
        {
            return *(ulong*)source.Data == 0 ? null : throw new BadValueException(
                $"a pointer into none of cubind's buffers cannot be read as {type}: read it as a DeviceBuffer<T>");
        }

        var sourceShape = new ReadOnlySpan<long>(source.Shape, (int)source.Rank);
        var key = ((nint)source.Data, type.IsArray ? Shapes.Count(sourceShape) : 1, type);
        if (made.TryGetValue(key, out object? target))
        {
            return target;
        }

        if (type.IsArray)
        {
            HostType element = HostTypes.Of(type.GetElementType()!);
            long[] shape = Shapes.InElementsOf(element, source.Type, sourceShape);
            target = Shapes.NewArray(type, shape);
            unfilled.Enqueue((target, element, shape, source));
        }
        else
        {
            if (Shapes.Count(sourceShape) == 0)
            {
                throw new BadValueException($"an empty array cannot be read as {type}");
            }

            HostType fields = HostTypes.Inside(type);
            target = ManagedLayout.Blank(type);
            unfilled.Enqueue((target, fields, [], source with { Rank = 0 }));
        }

        return made[key] = target;
    }

    public void Dispose()
    {
        packer.Dispose();
        snapshot.Dispose();
    }

    private void Finish()
    {
        while (unfilled.TryDequeue(out var next))
        {
            ref byte first = ref next.Target is Array array
                ? ref MemoryMarshal.GetArrayDataReference(array)
                : ref ManagedLayout.DataOf(next.Target);
            Fill(next.Element, next.Shape, next.Source, ref first);
        }
    }

    private void Fill(HostType element, ReadOnlySpan<long> shape, Value source, ref byte first)
    {
        if (element is PlainType)
        {
            fixed (byte* data = &first)
            {
                cubind_snapshot_read(snapshot, source, packer.Shaped(element, data, shape)).Check();
            }

            return;
        }

        long length = Shapes.Count(shape);
        byte* shadows = packer.Scratch.Allocate<byte>(length * element.ShadowSize);

        // Listed before the read, so that releasing its handles needs no memory.
        if (!handleOffsets.TryGetValue(element, out int[]? offsets))
        {
            handleOffsets[element] = offsets = [.. element.HandleOffsets];
        }

        cubind_snapshot_read(snapshot, source, packer.Shaped(element, shadows, shape)).Check();
        nint i = 0;
        try
        {
            for (; i < length; i++)
            {
                element.Unpack(shadows + (i * element.ShadowSize), ref Unsafe.Add(ref first, i * element.Size), this);
            }
        }
        finally
        {
            // After an exception, the elements that were not unpacked hold handles that have no owner.
            for (; i < length; i++)
            {
                foreach (int offset in offsets)
                {
                    _ = cubind_release(*(ulong*)(shadows + (i * element.ShadowSize) + offset));
                }
            }
        }
    }
}
