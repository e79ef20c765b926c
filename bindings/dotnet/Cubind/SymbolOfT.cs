namespace Cubind;

/// <summary>A <c>const</c> global of a generated module.</summary>
/// <typeparam name="T">What its value is converted to.</typeparam>
/// <param name="symbol">The global.</param>
public class ReadOnlySymbol<T>(Symbol symbol)
{
    /// <summary>The same global, which takes and gives any type that converts.</summary>
    public Symbol Untyped { get; } = symbol ?? throw new ArgumentNullException(nameof(symbol));

    /// <summary>Waits for earlier work, and copies the value. A pointer reads as a buffer of your own.</summary>
    public T Read(DeviceStream? stream = null) => Untyped.Read<T>(stream);

    /// <inheritdoc cref="Symbol.ToString"/>
    public override string ToString() => Untyped.ToString();
}

/// <summary>A global of a generated module.</summary>
/// <typeparam name="T">What its value is converted to and from.</typeparam>
/// <param name="symbol">The global.</param>
public sealed class Symbol<T>(Symbol symbol) : ReadOnlySymbol<T>(symbol)
{
    /// <summary>Sets it without waiting for the device. A buffer lives while the device points into it.</summary>
    public void Write(in T value, DeviceStream? stream = null) => Untyped.Write(in value, stream);
}
