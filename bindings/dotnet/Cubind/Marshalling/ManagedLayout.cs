using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Cubind.Marshalling;

/// <summary>
/// Where the runtime really puts things. Marshal.SizeOf and OffsetOf describe another layout, in which a bool
/// takes four bytes and a struct with a reference keeps its order.
/// </summary>
[UnconditionalSuppressMessage("Trimming", "IL2067", Justification = Kept)]
[UnconditionalSuppressMessage("Trimming", "IL2070", Justification = Kept)]
[UnconditionalSuppressMessage("Trimming", "IL2072", Justification = Kept)]
[UnconditionalSuppressMessage("Trimming", "IL2075", Justification = Kept)]
internal static unsafe class ManagedLayout
{
    /// <summary>No array can hold a larger struct, and <see cref="SizeOf"/> leaves out its last padding.</summary>
    public const int LargestElement = ushort.MaxValue;

    private const string Kept = "[DeviceStruct] keeps the members, and a type that has lost them is refused.";

    /// <summary>The first byte of an object's fields, or of the struct in a box.</summary>
    public static ref byte DataOf(object instance) => ref Unsafe.As<StrongBox<byte>>(instance).Value;

    /// <summary>The instance fields, with those of base classes first.</summary>
    public static FieldInfo[] FieldsOf(Type type)
    {
        const BindingFlags Own =
            BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
        return type.BaseType is { } parent ? [.. FieldsOf(parent), .. type.GetFields(Own)] : [];
    }

    /// <summary>The name in the source, also where the compiler made the field for a property.</summary>
    public static string NameOf(FieldInfo field) =>
        field.Name is ['<', ..] name ? name[1..name.IndexOf('>')] : field.Name;

    /// <summary>An instance, or a boxed struct, that is all zeros.</summary>
    [SuppressMessage("Usage", "CA1816", Justification = "No constructor ran, so no finalizer should.")]
    public static object Blank(Type type)
    {
        object blank = RuntimeHelpers.GetUninitializedObject(type);
        GC.SuppressFinalize(blank);
        return blank;
    }

    public static int OffsetOf(Type owner, FieldInfo field)
    {
        object instance = Blank(owner);
        if (field.FieldType.IsPrimitive)
        {
            // .NET 8 makes no TypedReference to a primitive, so set its first byte and see where that lands.
            object marked = Blank(field.FieldType);
            DataOf(marked) = 1;
            field.SetValue(instance, marked);
            int offset = 0;
            while (Unsafe.Add(ref DataOf(instance), offset) == 0)
            {
                offset++;
            }

            return offset;
        }

        // The one way to a field's address that needs no generated code. It is a TypedReference's first word.
        TypedReference reference = TypedReference.MakeTypedReference(instance, [field]);
#pragma warning disable CS8500
        ref byte address = ref ((FirstWord*)&reference)->Address;
#pragma warning restore CS8500
        return (int)Unsafe.ByteOffset(ref DataOf(instance), ref address);
    }

    /// <summary>The bytes that a struct takes, given where its fields end. .NET 8 has no call for it.</summary>
    [UnconditionalSuppressMessage("AOT", "IL3050", Justification = "An array of rank 2 needs no generated code.")]
    public static int SizeOf(Type type, int end)
    {
        int least = Math.Max(end, type.StructLayoutAttribute?.Size ?? 0);
        if (least > LargestElement)
        {
            return least;
        }

        Array empty = Array.CreateInstance(type, 0, 0);
        fixed (byte* first = &MemoryMarshal.GetArrayDataReference(empty))
        {
            int stride = (int)((byte*)Marshal.UnsafeAddrOfPinnedArrayElement(empty, 1) - first);

            // NativeAOT sets bit 3 in the stride of an array type that it makes at run time. A struct whose size
            // really has that bit is aligned to at most 8, and so ends in fewer than 8 bytes of padding.
            return (stride & 8) != 0 && stride - 8 >= least ? stride - 8 : stride;
        }
    }

#pragma warning disable CS0649, CS9265
    private ref struct FirstWord
    {
        public ref byte Address;
    }
#pragma warning restore CS0649, CS9265
}
