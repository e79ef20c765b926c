using Cubind.Interop;

namespace Cubind;

/// <summary>What a device pointer can point to: a buffer, a view of one, or a jagged array.</summary>
public abstract class DeviceMemory : Resource
{
    private protected DeviceMemory(Handle handle)
        : base(handle) { }
}
