namespace Cubind;

/// <summary>
/// Keeps the field names of a struct or class, and of the types inside it, in a program that is trimmed or
/// published with NativeAOT. Other programs do not need it.
/// </summary>
[AttributeUsage(AttributeTargets.Struct | AttributeTargets.Class, Inherited = false)]
public sealed class DeviceStructAttribute : Attribute;
