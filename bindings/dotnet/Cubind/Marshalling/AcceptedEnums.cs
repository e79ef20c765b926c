using Cubind.Interop;

namespace Cubind.Marshalling;

/// <summary>
/// The enum that the core first accepted for each of a kernel's parameters. Its names need not be compared again, so
/// later launches pass it as a plain number, which takes the core's fast path.
/// </summary>
internal sealed unsafe class AcceptedEnums(int parameters)
{
    private readonly Accepted?[] accepted = new Accepted?[parameters];

    /// <summary>Describes the accepted ones as integers, and returns the positions of the rest.</summary>
    /// <param name="values">A launch's arguments, by position.</param>
    /// <param name="positions">A bit for each argument that is an enum.</param>
    public uint Simplify(Native.Value* values, uint positions)
    {
        for (uint left = positions; left != 0; left &= left - 1)
        {
            int i = (int)uint.TrailingZeroCount(left);
            if (i < accepted.Length && accepted[i] is { } known && known.Enum == values[i].Type)
            {
                values[i].Type = known.Integer;
                positions &= ~(1u << i);
            }
        }

        return positions;
    }

    /// <summary>Notes the enums of a launch that succeeded.</summary>
    /// <inheritdoc cref="Simplify" path="/param"/>
    public void Add(Native.Value* values, uint positions)
    {
        for (; positions != 0; positions &= positions - 1)
        {
            int i = (int)uint.TrailingZeroCount(positions);
            // The first one stays, so that two enums that take turns allocate nothing.
            accepted[i] ??= new Accepted(values[i].Type, Native.Describe(values[i].Type).Scalar);
        }
    }

    private sealed record Accepted(ulong Enum, ulong Integer);
}
