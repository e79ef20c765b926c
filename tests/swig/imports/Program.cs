// Prints the P/Invoke declarations in the built Cubind.dll as JSON, in the terms of ../header.py.
using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.Json;
using Cubind;

Type native = typeof(Device).Assembly.GetType("Cubind.Interop.Native", throwOnError: true)!;
(string Prefix, Type Holder)[] constants =
[
    ("", native),
    ("", typeof(Status)),
    ("", native.GetNestedType("Builtin")!),
    ("Kind", native.GetNestedType("Kind")!),
    ("Remedy", native.GetNestedType("Remedy")!),
    ("Space", typeof(MemorySpace)),
    ("Declaration", native.GetNestedType("Declaration")!),
    ("Component", native.GetNestedType("Component")!),
    ("Value", native.GetNestedType("ValueFlags")!),
    ("Launch", native.GetNestedType("LaunchFlags")!),
    ("DLPack", native.GetNestedType("DLPackFlags")!),
    ("Texture", native.GetNestedType("TextureFlags")!),
    ("Compiler", typeof(CudaCompiler)),
    ("Edge", typeof(TextureEdge)),
];

Console.WriteLine(JsonSerializer.Serialize(new
{
    functions = native.GetMethods()
        .Where(method => method.IsDefined(typeof(LibraryImportAttribute)))
        .ToDictionary(
            method => method.Name,
            method => method.GetParameters().Prepend(method.ReturnParameter).Select(each => Spell(each.ParameterType))),
    structs = native.GetNestedTypes()
        .Where(type => type is { IsValueType: true, IsEnum: false })
        .ToDictionary(
            type => Fold(type.Name),
            type => new { size = Marshal.SizeOf(type), fields = type.GetFields().Select(Describe) }),
    constants = constants
        .SelectMany(group => group.Holder.GetFields(), (group, field) => (group.Prefix, field))
        .Where(entry => entry.field.IsLiteral)
        .ToDictionary(
            entry => Fold(entry.Prefix + entry.field.Name),
            entry => Convert.ToInt64(entry.field.GetRawConstantValue(), CultureInfo.InvariantCulture)),
}));

static string Fold(string name) => name.ToLowerInvariant();

static object[] Describe(FieldInfo field) =>
[
    Fold(field.Name),
    field.GetCustomAttribute<FixedBufferAttribute>() is { } array
        ? $"{Spell(array.ElementType)}[{array.Length}]"
        : Spell(field.FieldType),
    (long)Marshal.OffsetOf(field.DeclaringType!, field.Name),
];

static string Spell(Type type) => type switch
{
    { HasElementType: true } when type == typeof(byte*) => "char*",
    { HasElementType: true } => Spell(type.GetElementType()!) + "*",
    { IsFunctionPointer: true } => "void*",
    { IsEnum: true } => Spell(type.GetEnumUnderlyingType()),
    _ when type == typeof(string) => "char*",
    _ when type == typeof(byte) => "uint8",
    _ when type.IsSubclassOf(typeof(SafeHandle)) => "uint64",
    _ => Fold(type.Name),
};
