using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Cubind.Interop;
using static Cubind.Interop.Native;

namespace Cubind.Marshalling;

/// <summary>
/// Up to 16 arguments of one launch, on the stack. Small plain values and buffers need nothing more, which halves
/// the managed cost of a launch. A <see cref="Marshalling.Packer"/> is rented for any other.
/// </summary>
internal unsafe ref struct LaunchArguments(Span<LaunchArguments.Room> room)
{
    private readonly UInt128* data = (UInt128*)((Value*)Start(room) + room.Length);
    private Handles kept;
    private int count;

    /// <summary>For the caller to dispose, unless adding has thrown.</summary>
    public Packer? Packer { get; private set; }

    public Value* Values { get; } = (Value*)Start(room);

    /// <summary>A bit for each argument that is an enum.</summary>
    public uint Enums { get; private set; }

    public readonly ulong Count => (ulong)count;

    [UnscopedRef]
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref LaunchArguments Add<T>(T value)
    {
        int index = count++;
        // Field by field, since the processor stalls on a copy of a struct that was just written.
        Value* described = Values + index;
        *described = default;
        described->Data = data + index;
        if (typeof(T).IsEnum)
        {
            Enums |= 1u << index;
        }

        if (!RuntimeHelpers.IsReferenceOrContainsReferences<T>() && Unsafe.SizeOf<T>() <= sizeof(UInt128)
            && HostTypes.Known<T>() is PlainType plain)
        {
            described->Type = plain.Type;
            Unsafe.WriteUnaligned(data + index, value);
        }
        else if (!typeof(T).IsValueType && value is DeviceMemory { IsDisposed: false } memory)
        {
            described->Type = CUBIND_BUFFER;
            *(ulong*)(data + index) = (kept[index] = memory.UncheckedHandle).Value;
        }
        else
        {
            Pack(value, described);
        }

        return ref this;
    }

    /// <summary>Until this is called, no finalizer releases a buffer that was added.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public readonly void KeepAlive() => GC.KeepAlive(kept[0]);

    private static void* Start(Span<Room> room) => Unsafe.AsPointer(ref MemoryMarshal.GetReference(room));

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Pack<T>(T value, Value* described)
    {
        Packer ??= Packer.Rent();
        try
        {
            *described = Packer.Describe(in value);
        }
        catch
        {
            Packer.Dispose();
            throw;
        }
    }

    /// <summary>The stack space that one argument takes: a value, and 16 bytes of its data.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly record struct Room(Value Value, UInt128 Data);

    [InlineArray(16)]
    private struct Handles
    {
        private Handle? first;
    }
}
