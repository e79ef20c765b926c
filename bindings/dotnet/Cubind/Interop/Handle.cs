using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Cubind.Interop;

/// <summary>
/// Owns one cubind_handle of any kind. For an <c>out Handle</c>, the marshaller makes this object before the call, so
/// no exception can come between a handle and its owner.
/// </summary>
internal sealed class Handle : SafeHandle
{
    /// <summary>The handle 0: the default stream, no module, a null pointer.</summary>
    public static readonly Handle None = new();

    private long weight;

    public Handle()
        : base(0, ownsHandle: true)
    {
    }

    public Handle(ulong value)
        : this() => SetHandle((nint)value);

    public override bool IsInvalid => handle == 0;

    /// <summary>The number. The library refuses it after a release, so keep this object alive while using it.</summary>
    public ulong Value => (ulong)handle;

    /// <summary>
    /// For the most frequent calls, which skip the marshaller's two atomic operations. The caller keeps this alive.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong OpenValue(object owner)
    {
        ObjectDisposedException.ThrowIf(IsClosed, owner);
        return Value;
    }

    /// <summary>What lent the native object its stream. It is released after the handle.</summary>
    public LenderReference? Lender { get; set; }

    /// <summary>Counts device memory against this object, which looks tiny to the garbage collector.</summary>
    public void AddWeight(long bytes)
    {
        if (bytes > 0)
        {
            GC.AddMemoryPressure(bytes);
            Interlocked.Add(ref weight, bytes);
        }
    }

    protected override bool ReleaseHandle()
    {
        if (weight > 0)
        {
            GC.RemoveMemoryPressure(weight);
        }

        Status status = Native.cubind_release(Value);
        Lender?.Release();
        return status == Status.Ok;
    }
}
