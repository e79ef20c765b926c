using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Cubind.Interop;
using Cubind.Marshalling;
using static Cubind.Interop.Native;

namespace Cubind;

/// <summary>Rows of any length in device memory. It fits a <c>T**</c>, with the rows that it has so far.</summary>
/// <typeparam name="T">What elements are converted to and from.</typeparam>
public sealed unsafe class JaggedArray<T> : DeviceMemory
{
    // Reporting memory to the garbage collector takes longer than appending a short row, so it is done in steps.
    private const long WeightStep = 1 << 20;

    private readonly object gate = new();
    private DeviceBuffer<int>? lengths;
    private DeviceBuffer<DeviceBuffer<T>?>? table;
    private long unweighed;

    internal JaggedArray(Handle handle)
        : base(handle)
    {
        if (cubind_jagged_count(handle, out _) != Status.Ok)
        {
            handle.Dispose();
            throw new TypeMismatchException("the persistent data is a buffer, not a jagged array");
        }
    }

    /// <summary>The number of rows.</summary>
    public long Count
    {
        get
        {
            cubind_jagged_count(Handle, out ulong rows).Check();
            return (long)rows;
        }
    }

    /// <summary>
    /// The rows' lengths, for a kernel's <c>const int*</c>. The buffer belongs to this object, and is valid until
    /// a row is appended or the object is disposed.
    /// </summary>
    public DeviceBuffer<int> Lengths => OnePerRow(ref lengths, static rows =>
    {
        cubind_jagged_lengths(rows.Handle, out Handle buffer).Check();
        return new DeviceBuffer<int>(buffer);
    });

    /// <summary>A view of the row that a pointer leads to now, or null if a kernel has cleared it.</summary>
    public DeviceBuffer<T>? this[long row]
    {
        get
        {
            using DeviceBuffer<DeviceBuffer<T>?> pointers = Pointers<DeviceBuffer<T>?>();
            using DeviceBuffer<DeviceBuffer<T>?> pointer = pointers.At(row);
            return pointer.Read();
        }
    }

    /// <summary>
    /// The rows' addresses, which is how generated code spells a <c>T**</c>. The buffer is valid as long as
    /// <see cref="Lengths"/> is.
    /// </summary>
    [return: NotNullIfNotNull(nameof(rows))]
    public static implicit operator DeviceBuffer<DeviceBuffer<T>?>?(JaggedArray<T>? rows) =>
        rows?.OnePerRow(ref rows.table, static rows => rows.Pointers<DeviceBuffer<T>?>());

    /// <summary>Adds a row. Rows are gathered, and uploaded a few MiB at a time.</summary>
    public void Append(ReadOnlySpan<T> row)
    {
        using Packer packer = Packer.Rent();
        fixed (byte* pinned = &Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(row)))
        {
            Value value = packer.Describe(row, [row.Length]);
            var attempt = default(Allocation);
            while (attempt.MustRetry(cubind_jagged_append(Handle, &value, 1)))
            {
            }
        }

        if (Interlocked.Add(ref unweighed, (long)row.Length * Unsafe.SizeOf<T>()) >= WeightStep)
        {
            Handle.AddWeight(Interlocked.Exchange(ref unweighed, 0));
        }
    }

    /// <summary>Waits for earlier work, and copies every row. A null pointer reads as an empty row.</summary>
    public T[][] ToArray(DeviceStream? stream = null)
    {
        using DeviceBuffer<T[]?> pointers = Pointers<T[]?>();
        return Array.ConvertAll(pointers.ToArray(stream), row => row ?? []);
    }

    private protected override void OnDisposed()
    {
        lock (gate)
        {
            lengths?.Dispose();
            table?.Dispose();
        }
    }

    /// <summary>The buffer in <paramref name="kept"/>, which is fetched anew once rows have been added.</summary>
    private DeviceBuffer<TItem> OnePerRow<TItem>(
        ref DeviceBuffer<TItem>? kept, Func<JaggedArray<T>, DeviceBuffer<TItem>> fetch)
    {
        lock (gate)
        {
            if (kept is null || kept.IsDisposed || kept.Length != Count)
            {
                DeviceBuffer<TItem> fetched = fetch(this);
                kept?.Dispose();
                kept = fetched;
            }

            return kept;
        }
    }

    private DeviceBuffer<TRow> Pointers<TRow>()
    {
        cubind_jagged_pointers(Handle, out Handle pointers).Check();
        return new DeviceBuffer<TRow>(pointers);
    }
}
