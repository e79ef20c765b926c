using System.Runtime.InteropServices;

namespace Cubind.Interop;

/// <summary>Keeps the owner of another library's memory or stream alive until each user has let go.</summary>
internal sealed unsafe class Hold
{
    private readonly object? owner;
    private readonly Handle? retained;
    private readonly object gate = new();

    // A root, since the owner could otherwise be finalized along with the handle that needs it, and before it.
    private GCHandle root;
    private int users = 1;

    public Hold(object? owner)
    {
        if (owner is SafeHandle counted)
        {
            bool added = false;
            counted.DangerousAddRef(ref added);
        }
        else if (owner is Resource resource)
        {
            Native.cubind_retain(resource.Handle, out retained).Check();
        }

        this.owner = owner;
        root = GCHandle.Alloc(this);
    }

    /// <summary>What <see cref="ReleaseToken"/> takes.</summary>
    public void* Token => (void*)GCHandle.ToIntPtr(root);

    [UnmanagedCallersOnly]
    public static void ReleaseToken(void* token) => ((Hold)GCHandle.FromIntPtr((nint)token).Target!).Release();

    /// <summary>Adds a user, unless the last has already let go.</summary>
    public Hold? Share()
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
