using Cubind.Interop;
using Cubind.Marshalling;
using static Cubind.Interop.Native;

namespace Cubind;

/// <summary>
/// An array in device memory, or a view of one. It fits a pointer only if it is contiguous and the element types
/// agree. A view shares its buffer's memory, and keeps it alive until it too is disposed or collected.
/// </summary>
public unsafe class DeviceBuffer : DeviceMemory, IReadable
{
    private readonly long[] shape;
    private DeviceType? elementType;

    internal DeviceBuffer(Handle handle)
        : base(handle)
    {
        var info = new BufferInfo { Size = (uint)sizeof(BufferInfo) };
        if (cubind_buffer_get_info(handle, ref info) != Status.Ok)
        {
            handle.Dispose();
            throw new TypeMismatchException("the persistent data is a jagged array, not a buffer");
        }

        shape = new ReadOnlySpan<long>(info.Shape, (int)info.Rank).ToArray();
        Length = (long)info.Count;
        Size = (long)info.Bytes;
        Address = info.Address;
        IsContiguous = info.Contiguous != 0;
        IsOwned = info.Owned != 0;
    }

    /// <summary>The length of each axis. It is empty for a single value.</summary>
    public ReadOnlySpan<long> Shape => shape;

    /// <summary>The number of elements.</summary>
    public long Length { get; }

    /// <summary>The elements' size in bytes.</summary>
    public long Size { get; }

    /// <summary>The device address of the first element.</summary>
    public ulong Address { get; }

    /// <summary>Whether the elements are in row-major order with no gaps.</summary>
    public bool IsContiguous { get; }

    /// <summary>
    /// False for an address that was read from a pointer and lies in none of cubind's buffers. It has no
    /// elements, and can only be given to a pointer.
    /// </summary>
    public bool IsOwned { get; }

    /// <summary>The elements' type on the device.</summary>
    public DeviceType ElementType
    {
        get
        {
            if (elementType is null)
            {
                cubind_buffer_type(Handle, out Handle type).Check();
                elementType = new DeviceType(type);
            }

            return elementType;
        }
    }

    Handle IReadable.Handle => Handle;

    /// <summary>
    /// Waits for earlier work, and converts the whole buffer to <typeparamref name="TResult"/>: an array such as
    /// <c>float[,]</c>, or one value. Arrays and classes inside it get copies of what their pointers point to.
    /// </summary>
    public TResult Read<TResult>(DeviceStream? stream = null) => Reader.Read<TResult>(this, stream);

    /// <summary>Replaces the contents with an array of the same shape, a flat one as long, or the one value.</summary>
    public void Write<TData>(in TData data, DeviceStream? stream = null)
    {
        using Packer packer = Packer.Rent();
        cubind_buffer_write(Handle, packer.Describe(in data), stream.OrDefault()).Check();
    }

    /// <summary>Copies to a buffer of the same device, type and shape, which may overlap this one.</summary>
    public void CopyTo(DeviceBuffer destination, DeviceStream? stream = null)
    {
        ArgumentNullException.ThrowIfNull(destination);
        cubind_buffer_copy(destination.Handle, Handle, stream.OrDefault()).Check();
    }

    /// <summary>A view of one part of every element: <c>mass</c>, <c>position.x</c>, <c>history[2]</c>.</summary>
    public DeviceBuffer<TField> Field<TField>(string path)
    {
        cubind_buffer_field(Handle, path, out Handle view).Check();
        return new DeviceBuffer<TField>(view);
    }

    /// <summary>A view of the same bytes as another type. It is flat, unless the two types have one size.</summary>
    /// <param name="type">The new type on the device. By default it is laid out just as TOther is.</param>
    public DeviceBuffer<TOther> Reinterpret<TOther>(DeviceType? type = null)
    {
        cubind_buffer_view(Handle, DeviceType.OrLayoutOf<TOther>(type), out Handle view).Check();
        GC.KeepAlive(type);
        return new DeviceBuffer<TOther>(view);
    }

    /// <summary>The element type and the shape, such as <c>float[2, 3]</c>.</summary>
    public override string ToString() =>
        IsDisposed ? "disposed buffer" : $"{ElementType}[{string.Join(", ", shape)}]";

    long[] IReadable.ShapeIn(HostType element) => IsOwned
        ? ElementType.ShapeIn(element, shape)
        : throw new BadValueException($"address 0x{Address:x} lies in none of cubind's buffers, so it has no length");

    Status IReadable.Read(in Value destination, Handle stream) => cubind_buffer_read(Handle, destination, stream);
}
