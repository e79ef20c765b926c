using Cubind.Marshalling;

namespace Cubind;

/// <summary>
/// A host array for a kernel to write to. The launch uploads it, waits for the kernel and copies it back.
/// </summary>
public sealed class InOut
{
    /// <summary>Wraps an array of any rank whose elements hold no references.</summary>
    public InOut(Array array)
    {
        ArgumentNullException.ThrowIfNull(array);
        if (HostTypes.Of(array.GetType().GetElementType()!) is not PlainType)
        {
            throw new TypeMismatchException(
                $"{array.GetType()} cannot be written back in place: upload it, and read it afterwards");
        }

        Array = array;
    }

    internal Array Array { get; }
}
