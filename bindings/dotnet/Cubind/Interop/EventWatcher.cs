using System.Collections.Concurrent;
using System.Diagnostics;

namespace Cubind.Interop;

/// <summary>Completes tasks as their events are reached, from one thread of its own.</summary>
internal static class EventWatcher
{
    // A sleep lasts a millisecond, which is longer than most kernels.
    private static readonly TimeSpan SpinTime = TimeSpan.FromMicroseconds(200);
    private static readonly BlockingCollection<Wait> Arrivals = [];

    static EventWatcher() => new Thread(Watch) { IsBackground = true, Name = "cubind events" }.UnsafeStart();

    /// <summary>Completes when the work queued on <paramref name="stream"/> so far is done.</summary>
    public static Task WhenDone(Handle device, Handle stream, CancellationToken cancellation)
    {
        try
        {
            Native.cubind_event_create(device, stream, out Handle marker).Check();
            return WhenReached(marker, cancellation);
        }
        catch (CubindException failure)
        {
            return Task.FromException(failure);
        }
    }

    /// <summary>Takes over <paramref name="marker"/>, and releases it when the task ends.</summary>
    public static Task WhenReached(Handle marker, CancellationToken cancellation)
    {
        var wait = new Wait(marker, cancellation);
        if (!wait.TryFinish())
        {
            Arrivals.Add(wait, CancellationToken.None);
        }

        return wait.Task;
    }

    private static void Watch()
    {
        var waits = new List<Wait>();
        long lastArrival = 0;
        while (true)
        {
            int patience = waits.Count == 0 ? Timeout.Infinite
                : Stopwatch.GetElapsedTime(lastArrival) < SpinTime ? 0
                : 1;
            for (; Arrivals.TryTake(out Wait? arrival, patience); patience = 0)
            {
                waits.Add(arrival);
                lastArrival = Stopwatch.GetTimestamp();
            }

            waits.RemoveAll(wait => wait.TryFinish());
        }
    }

    // Continuations must not run on the watcher's thread, where they would hold up every other wait.
    private sealed class Wait(Handle marker, CancellationToken cancellation)
        : TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously)
    {
        public bool TryFinish()
        {
            try
            {
                Native.cubind_event_is_done(marker, out uint done).Check();
                if (done != 0)
                {
                    // Returns at once, with the fault of any kernel before the event.
                    Native.cubind_event_synchronize(marker).Check();
                    SetResult();
                }
                else if (cancellation.IsCancellationRequested)
                {
                    SetCanceled(cancellation);
                }
                else
                {
                    return false;
                }
            }
            catch (CubindException failure)
            {
                SetException(failure);
            }

            marker.Dispose();
            return true;
        }
    }
}
