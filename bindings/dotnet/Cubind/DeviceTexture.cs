using System.Numerics;
using Cubind.Interop;

namespace Cubind;

/// <summary>
/// A texture object, for a <c>cudaTextureObject_t</c> argument, global or field. Whatever holds it keeps it alive.
/// </summary>
public sealed class DeviceTexture : DeviceMemory
{
    internal DeviceTexture(Handle handle)
        : base(handle) { }

    internal static DeviceTexture Create(DeviceBuffer data, TextureOptions options)
    {
        using DeviceBuffer? vectors = AsVectors(data);
        Handle texture;
        var attempt = default(Allocation);
        while (attempt.MustRetry(
            Native.cubind_texture_create((vectors ?? data).Handle, options.Describe(), out texture)))
        {
        }

        texture.AddWeight(data.SizeInBytes);
        return new DeviceTexture(texture);
    }

    // The core sees Vector2 and Vector4 as structs, which a texture cannot hold, so they are viewed as CUDA's vectors.
    private static DeviceBuffer? AsVectors(DeviceBuffer data) =>
        data.ElementType.IsLayoutOf<Vector2>() ? data.Reinterpret<Vector2>(DeviceType.Builtin("float2"))
        : data.ElementType.IsLayoutOf<Vector4>() ? data.Reinterpret<Vector4>(DeviceType.Builtin("float4"))
        : null;
}
