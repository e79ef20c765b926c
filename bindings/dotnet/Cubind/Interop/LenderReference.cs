using System.Runtime.InteropServices;

namespace Cubind.Interop;

/// <summary>
/// A counted reference to the object that lent us memory or a stream. It keeps that object from being collected or
/// closed until the last user of the loan has called <see cref="Release"/>.
/// </summary>
internal sealed unsafe class LenderReference
{
    private readonly object? owner;
    private readonly Handle? retained;
    private readonly object gate = new();

    // Without a root, the owner could be finalized along with the handle that needs it, and before it.
    private GCHandle root;
    private int users = 1;

    public LenderReference(object? owner)
    {
        this.owner = owner;
        root = GCHandle.Alloc(this);
        try
        {
            bool added = false;
            (owner as SafeHandle)?.DangerousAddRef(ref added);
            if (owner is Resource resource)
            {
                Native.cubind_retain(resource.Handle, out retained).Check();
            }
        }
        catch
        {
            root.Free();
            throw;
        }
    }

    /// <summary>What <see cref="ReleaseToken"/> takes.</summary>
    public void* Token => (void*)GCHandle.ToIntPtr(root);

    [UnmanagedCallersOnly]
    public static void ReleaseToken(void* token) => ((LenderReference)GCHandle.FromIntPtr((nint)token).Target!).Release();

    /// <summary>Adds a user, unless the last has already let go.</summary>
    public LenderReference? Share()
    {
        lock (gate)
        {
            if (users == 0)
            {
                return null;
            }

            users++;
            return this;
        }
    }

    public void Release()
    {
        lock (gate)
        {
            if (--users > 0)
            {
                return;
            }
        }

        root.Free();
        retained?.Dispose();
        (owner as SafeHandle)?.DangerousRelease();
    }
}
