using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using Cubind.Interop;

namespace Cubind.Marshalling;

/// <summary>A reference to <see cref="DeviceMemory"/>, whose shadow is its handle.</summary>
internal sealed unsafe class BufferType(Type declared) : HostType(Native.Builtin.Buffer, IntPtr.Size, sizeof(ulong))
{
    private readonly Type declared = declared;
    private ConstructorInfo? constructor;

    public override void Pack(ref byte variable, byte* shadow, Packer packer) =>
        *(ulong*)shadow = packer.Keep(Unsafe.As<byte, DeviceMemory?>(ref variable));

    public override void Unpack(byte* shadow, ref byte variable, Unpacker unpacker) =>
        Unsafe.As<byte, object?>(ref variable) = *(ulong*)shadow == 0 ? null : Wrap(new Handle(*(ulong*)shadow));

    [DynamicDependency(DynamicallyAccessedMemberTypes.NonPublicConstructors, typeof(DeviceBuffer<>))]
    [UnconditionalSuppressMessage("Trimming", "IL2080", Justification = "The dependency keeps the constructor.")]
    private object Wrap(Handle handle)
    {
        if (declared.IsAssignableFrom(typeof(DeviceBuffer)))
        {
            return new DeviceBuffer(handle);
        }

        if (!declared.IsAssignableTo(typeof(DeviceBuffer)))
        {
            handle.Dispose();
            throw new TypeMismatchException("a pointer reads as a DeviceBuffer<T> or an array, not a JaggedArray<T>");
        }

        constructor ??= declared.GetConstructor(BindingFlags.Instance | BindingFlags.NonPublic, [typeof(Handle)])!;
        return constructor.Invoke([handle]);
    }
}
