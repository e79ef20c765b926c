using System.Diagnostics.CodeAnalysis;
using Cubind.Interop;

namespace Cubind.Marshalling;

/// <summary>Sizes the C# arrays that device data is read into.</summary>
internal static class Shapes
{
    public static long Count(ReadOnlySpan<long> shape)
    {
        long count = 1;
        foreach (long length in shape)
        {
            count *= length;
        }

        return count;
    }

    /// <summary>
    /// The shape of device data when counted in host elements: three float4s are (3, 4) floats, or 3 Vector4s.
    /// </summary>
    public static long[] InElementsOf(HostType element, ulong deviceType, ReadOnlySpan<long> shape)
    {
        List<long> axes = [.. shape];
        Native.Kind leaf = AddAxes(axes, deviceType, element.IsNumeric);

        // With no pointers to follow, the rows of a T[][] are the device's own inner axes.
        bool rowsInPlace = element is ReferenceType { IsArray: true } && leaf != Native.Kind.Pointer;
        return [.. axes.Take(rowsInPlace ? 1 : axes.Count - element.Rank)];
    }

    /// <summary>An array with that shape, or a flat one with as many elements.</summary>
    public static Array NewArray(Type type, long[] shape)
    {
        int rank = type.GetArrayRank();
        if (rank != 1 && rank != shape.Length)
        {
            throw new BadValueException($"data of shape ({string.Join(", ", shape)}) cannot be read as {type}");
        }

        if (Count(shape) > Array.MaxLength)
        {
            throw new BadValueException($"{Count(shape)} elements are too many for a .NET array: read them in slices");
        }

        if (rank != 1 && shape.Max() > Array.MaxLength)
        {
            throw new BadValueException($"an axis of {shape.Max()} is too long for a .NET array");
        }

        return Allocate(type.GetElementType()!, rank == 1 ? [Count(shape)] : shape);
    }

    [UnconditionalSuppressMessage("AOT", "IL3050", Justification = "The array's type exists: the caller has it.")]
    private static Array Allocate(Type element, long[] lengths)
    {
        for (bool isLastTry = false; ; isLastTry = true)
        {
            try
            {
                return Array.CreateInstance(element, lengths);
            }
            catch (OutOfMemoryException) when (!isLastTry)
            {
                // The runtime has collected, but forgotten buffers hold host memory until they are finalized.
                GC.WaitForPendingFinalizers();
            }
            catch (OutOfMemoryException)
            {
                throw new DeviceOutOfMemoryException(
                    $"the host is out of memory for an array of {element}, of shape ({string.Join(", ", lengths)})");
            }
        }
    }

    /// <returns>The kind of the innermost element.</returns>
    private static Native.Kind AddAxes(List<long> axes, ulong type, bool splitVectors)
    {
        Native.TypeInfo info = Native.Describe(type);
        if (info.Kind != Native.Kind.Array && !(info.Kind == Native.Kind.Vector && splitVectors))
        {
            return info.Kind;
        }

        axes.Add((long)info.Count);
        Native.cubind_type_element(type, out Handle element).Check();
        using (element)
        {
            return AddAxes(axes, element.Value, splitVectors);
        }
    }
}
