namespace Cubind.Interop;

/// <summary>The handles of a module's kernels and symbols, each of which keeps the module loaded.</summary>
internal sealed class Dependents
{
    private readonly List<(WeakReference<Handle> Handle, ulong Value)> entries = [];

    public void Add(Handle handle)
    {
        lock (entries)
        {
            if (entries.Count == entries.Capacity)
            {
                ReleaseCollected();
            }

            entries.Add((new(handle), handle.Value));
        }
    }

    /// <summary>
    /// Releases the handles that were collected. Waiting for their finalizers could deadlock. When those do run, the
    /// library refuses the second release.
    /// </summary>
    public void ReleaseCollected()
    {
        lock (entries)
        {
            entries.RemoveAll(static entry =>
            {
                if (entry.Handle.TryGetTarget(out _))
                {
                    return false;
                }

                _ = Native.cubind_release(entry.Value);
                return true;
            });
        }
    }

    public void ReleaseAll()
    {
        lock (entries)
        {
            foreach ((WeakReference<Handle> reference, _) in entries)
            {
                if (reference.TryGetTarget(out Handle? handle))
                {
                    handle.Dispose();
                }
            }

            ReleaseCollected();
        }
    }
}
