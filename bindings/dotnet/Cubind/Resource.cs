using System.Runtime.CompilerServices;
using Cubind.Interop;

namespace Cubind;

/// <summary>
/// An object in the native library. Each keeps alive what it needs, so dispose them in any order, from any
/// thread. One that is forgotten is released by the garbage collector.
/// </summary>
public abstract class Resource : IDisposable
{
    private readonly Handle handle;

    private protected Resource(Handle handle) => this.handle = handle;

    internal Handle Handle
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            ObjectDisposedException.ThrowIf(handle.IsClosed, this);
            return handle;
        }
    }

    internal Handle UncheckedHandle => handle;

    internal bool IsDisposed => handle.IsClosed;

    /// <summary>Lets go of the object. It never throws, and may be called again.</summary>
    public void Dispose()
    {
        handle.Dispose();
        OnDisposed();
        GC.SuppressFinalize(this);
    }

    private protected virtual void OnDisposed()
    {
    }
}

internal static class OptionalResource
{
    public static Handle OrDefault(this Resource? resource) => resource?.Handle ?? Handle.None;
}
