namespace Cubind.Interop;

/// <summary>Gives a call that ran out of device memory a second try, after forgotten buffers are freed.</summary>
internal struct Allocation(bool onlyOnce)
{
    private bool isLastTry = onlyOnce;

    /// <summary>Whether to make the call again. Throws if it has failed for good.</summary>
    public bool MustRetry(Status status) => status != Status.Ok && Recover(status);

    private bool Recover(Status status)
    {
        if (status != Status.OutOfMemory || isLastTry)
        {
            status.Check();
        }

        GC.Collect();
        GC.WaitForPendingFinalizers();
        return isLastTry = true;
    }
}
