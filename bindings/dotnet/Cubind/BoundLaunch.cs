using Cubind.Interop;
using Cubind.Marshalling;
using static Cubind.Interop.Native;

namespace Cubind;

/// <summary>A launch that was checked and converted once, to be run many times. It keeps its buffers alive.</summary>
public sealed unsafe class BoundLaunch : Resource
{
    internal BoundLaunch(Handle handle)
        : base(handle) { }

    /// <summary>Queues the launch.</summary>
    public void Launch()
    {
        var attempt = default(Allocation);
        while (attempt.MustRetry(cubind_launch_run(Handle)))
        {
        }
    }

    /// <summary>Queues the launch with one argument replaced, for this call only.</summary>
    public void Launch<T>(string parameter, T value)
    {
        ArgumentNullException.ThrowIfNull(parameter);
        using Packer packer = Packer.Rent(1);
        Launch(packer.Add(parameter, in value));
    }

    /// <summary>Queues the launch with some arguments replaced, for this call only.</summary>
    public void Launch(ArgumentList replacements)
    {
        ArgumentNullException.ThrowIfNull(replacements);
        using Packer packer = replacements.Pack();
        Launch(packer);
    }

    /// <summary>Queues the launch <paramref name="times"/> times over, as a CUDA graph where that is faster.</summary>
    public void Repeat(long times)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(times);
        cubind_launch_repeat(Handle, (ulong)times).Check();
    }

    private void Launch(Packer packer)
    {
        var attempt = new Allocation(onlyOnce: packer.HasInOut);
        while (attempt.MustRetry(cubind_launch_run_with(Handle, packer.Arguments, packer.Count)))
        {
        }
    }
}
