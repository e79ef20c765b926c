using Cubind.Interop;
using static Cubind.Interop.Native;

namespace Cubind;

/// <summary>Compiled images and their types, independent of any device.</summary>
public sealed unsafe class CompiledProgram : Resource
{
    private CompiledProgram(Handle handle)
        : base(handle) { }

    /// <summary>Compiles for targets such as <c>sm_90</c>, <c>compute_90</c> and <c>host</c>. Needs no GPU.</summary>
    /// <exception cref="CompileException">The source does not compile.</exception>
    public static CompiledProgram Compile(CudaSource source, params string[] targets)
    {
        ArgumentNullException.ThrowIfNull(source);
        using var scratch = new Scratch();
        byte** names = scratch.Texts(targets);
        cubind_program_compile(source.Describe(scratch), names, (ulong)targets.Length, out Handle program).Check();
        return new CompiledProgram(program);
    }

    /// <summary>The cubin or PTX that was made for one of the targets.</summary>
    public byte[] GetImage(string target)
    {
        // A handle of its own, since the bytes would not survive a Dispose on another thread.
        cubind_retain(Handle, out Handle program).Check();
        using (program)
        {
            cubind_program_image(program, target, out void* data, out ulong bytes).Check();
            return new ReadOnlySpan<byte>(data, checked((int)bytes)).ToArray();
        }
    }
}
