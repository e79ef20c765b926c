using System.Buffers;
using System.Buffers.Text;
using System.Collections.Concurrent;
using System.ComponentModel;
using System.Reflection;
using Cubind.Interop;
using static Cubind.Interop.Native;

namespace Cubind.CompilerServices;

/// <summary>
/// For generated code only. Ties a struct or enum to the type that it was generated from, which its buffers then
/// have. An enum, or a struct with an explicit layout, has that type's very bytes.
/// </summary>
/// <param name="route">
/// The index of a declaration in the program's first target, and then of a parameter, field or element for each
/// step inwards.
/// </param>
[EditorBrowsable(EditorBrowsableState.Never)]
[AttributeUsage(AttributeTargets.Struct | AttributeTargets.Enum, Inherited = false)]
public abstract unsafe class DeviceLayoutAttribute(int[] route) : Attribute
{
    // Entries are never dropped, so callers may pass these types' handles as plain numbers.
    private static readonly ConcurrentDictionary<Type, DeviceType?> Found = new();

    /// <summary>The program that declares the type.</summary>
    protected abstract CompiledProgram Program { get; }

    internal static DeviceType? TypeOf(Type host) =>
        Found.GetOrAdd(host, static host => host.GetCustomAttribute<DeviceLayoutAttribute>()?.Follow());

    /// <summary>Loads a saved program from its Base64 text.</summary>
    protected static CompiledProgram Decode(ReadOnlySpan<byte> text)
    {
        byte[] saved = new byte[Base64.GetMaxDecodedFromUtf8Length(text.Length)];
        return Base64.DecodeFromUtf8(text, saved, out _, out int length) == OperationStatus.Done
            ? CompiledProgram.Load(saved.AsSpan(0, length))
            : throw new CubindException(Status.BadImage, "the generated code is damaged: generate it again");
    }

    private DeviceType Follow()
    {
        CompiledProgram program = Program;
        string target = program.Targets[0];
        var declaration = new DeclarationInfo { Size = (uint)sizeof(DeclarationInfo) };
        cubind_program_declaration(program.Handle, target, (uint)route[0], ref declaration, out Handle start).Check();
        bool isKernel = declaration.Kind == DeclarationKind.Kernel;
        if (isKernel)
        {
            var parameter = new Native.MemberInfo { Size = (uint)sizeof(Native.MemberInfo) };
            cubind_program_parameter(program.Handle, target, (uint)route[0], (uint)route[1], ref parameter, out start)
                .Check();
        }

        return route.Skip(isKernel ? 2 : 1)
            .Aggregate(new DeviceType(start), (outer, step) => outer.ElementType ?? outer.Fields[step].Type);
    }
}
