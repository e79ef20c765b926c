using System.Collections;
using Cubind.Marshalling;

namespace Cubind;

/// <summary>
/// Any number of values, by position and then by name. Clearing it and adding values of the same types again
/// allocates nothing. Like other collections, it must not be changed while another thread uses it.
/// </summary>
/// <example><c>new ArgumentList { x, n, { "dt", 0.5f } }</c></example>
[System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1710", Justification = "It is a list.")]
public sealed class ArgumentList : IReadOnlyCollection<object?>
{
    private readonly List<Slot> slots = [];

    /// <summary>The number of values.</summary>
    public int Count { get; private set; }

    /// <summary>Adds a value by position.</summary>
    public void Add<T>(T value) => Append(null, value);

    /// <summary>Adds a value by its parameter's name, or by its path for <see cref="DeviceModule.Update"/>.</summary>
    public void Add<T>(string name, T value) => Append(name ?? throw new ArgumentNullException(nameof(name)), value);

    /// <summary>Replaces the value at an index, which keeps its name.</summary>
    public void Set<T>(int index, T value)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(index);
        ArgumentOutOfRangeException.ThrowIfGreaterThanOrEqual(index, Count);
        Store(index, slots[index].Name, value);
    }

    /// <summary>Removes every value.</summary>
    public void Clear()
    {
        slots.ForEach(static slot => slot.Clear());
        Count = 0;
    }

    /// <summary>The values, in order.</summary>
    public IEnumerator<object?> GetEnumerator() => slots.Take(Count).Select(slot => slot.Boxed).GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    /// <summary>A packer that holds the values, for the caller to dispose.</summary>
    internal Packer Pack()
    {
        int count = Count;
        Packer packer = Packer.Rent(count);
        try
        {
            for (int i = 0; i < count; i++)
            {
                slots[i].AddTo(packer);
            }

            return packer;
        }
        catch
        {
            packer.Dispose();
            throw;
        }
    }

    private void Append<T>(string? name, T value)
    {
        if (Count == slots.Count)
        {
            slots.Add(new Slot<T>());
        }

        Store(Count++, name, value);
    }

    private void Store<T>(int index, string? name, T value)
    {
        if (slots[index] is not Slot<T> slot)
        {
            slots[index] = slot = new Slot<T>();
        }

        slot.Name = name;
        slot.Value = value;
    }

    private abstract class Slot
    {
        public string? Name { get; set; }

        public abstract object? Boxed { get; }

        public abstract void AddTo(Packer packer);

        public abstract void Clear();
    }

    private sealed class Slot<T> : Slot
    {
        public T? Value { get; set; }

        public override object? Boxed => Value;

        public override void AddTo(Packer packer) => packer.Add(Name, Value);

        public override void Clear() => Value = default;
    }
}
