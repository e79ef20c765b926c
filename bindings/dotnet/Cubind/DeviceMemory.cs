using Cubind.Interop;

namespace Cubind;

/// <summary>What device code can refer to: a buffer, a view of one, a jagged array or a texture.</summary>
public abstract class DeviceMemory : Resource
{
    private protected DeviceMemory(Handle handle)
        : base(handle) { }
}
