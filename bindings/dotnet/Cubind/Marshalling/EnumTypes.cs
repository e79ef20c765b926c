using System.Globalization;
using Cubind.Interop;

namespace Cubind.Marshalling;

/// <summary>Tells the core an enum's names and numbers, for it to compare with the device's.</summary>
internal static unsafe class EnumTypes
{
    public static Handle Declare(Type type, ulong integer)
    {
        // Neither needs code made at run time, and trimming keeps an enum's names.
        string[] names = Enum.GetNames(type);
        Array values = Enum.GetValuesAsUnderlyingType(type);

        using Packer packer = Packer.Rent();
        var texts = (byte**)packer.Scratch.Allocate<nint>(names.Length);
        long* numbers = packer.Scratch.Allocate<long>(names.Length);
        for (int i = 0; i < names.Length; i++)
        {
            object? value = values.GetValue(i);
            texts[i] = packer.Scratch.Text(names[i]);
            numbers[i] = value is ulong bits
                ? unchecked((long)bits)
                : Convert.ToInt64(value, CultureInfo.InvariantCulture);
        }

        Native.cubind_type_enum(integer, texts, numbers, (ulong)names.Length, out Handle declared).Check();
        return declared;
    }
}
