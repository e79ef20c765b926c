namespace Cubind.Interop;

/// <summary>Gives a call that ran out of device memory a second try, after forgotten buffers are freed.</summary>
internal struct Allocation
{
    private bool collected;

    /// <summary>Whether to make the call again. Throws if it has failed for good.</summary>
    public bool MustRetry(Status status)
    {
        if (status != Status.OutOfMemory || collected)
        {
            status.Check();
            return false;
        }

        GC.Collect();
        GC.WaitForPendingFinalizers();
        collected = true;
        return true;
    }
}
