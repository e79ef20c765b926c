using Cubind.Interop;
using static Cubind.Interop.Native;

namespace Cubind;

/// <summary>Compiled images and their types, independent of any device.</summary>
public sealed unsafe class CompiledProgram : Resource
{
    private CompiledProgram(Handle handle)
        : base(handle)
    {
        var info = new ProgramInfo { Size = (uint)sizeof(ProgramInfo) };
        cubind_program_get_info(handle, ref info).Check();
        Targets = Texts(info.Targets, info.TargetCount);
        Log = Text(info.Log);
    }

    /// <summary>What it was compiled for.</summary>
    public IReadOnlyList<string> Targets { get; }

    /// <summary>The compiler's warnings.</summary>
    public string Log { get; }

    /// <summary>Compiles for targets such as <c>sm_90</c>, <c>compute_90</c> and <c>host</c>. Needs no GPU.</summary>
    /// <exception cref="CompileException">The source does not compile.</exception>
    public static CompiledProgram Compile(CudaSource source, params string[] targets)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(targets);
        using var scratch = new Scratch();
        byte** names = scratch.Texts(targets);
        cubind_program_compile(source.Describe(scratch), names, (ulong)targets.Length, out Handle program).Check();
        return new CompiledProgram(program);
    }

    /// <summary>Reads a file that <see cref="Save"/> wrote. Trust it as you would a library: its code runs.</summary>
    public static CompiledProgram Load(string path)
    {
        ArgumentNullException.ThrowIfNull(path);
        cubind_program_load_file(path, out Handle program).Check();
        return new CompiledProgram(program);
    }

    /// <summary>Reads what <see cref="ToArray"/> gave. Trust it as you would a library: its code runs.</summary>
    public static CompiledProgram Load(ReadOnlySpan<byte> saved)
    {
        fixed (byte* bytes = saved)
        {
            cubind_program_load(bytes, (ulong)saved.Length, out Handle program).Check();
            return new CompiledProgram(program);
        }
    }

    /// <summary>Writes one file with all its images and types, which loads where there is no compiler.</summary>
    public void Save(string path)
    {
        ArgumentNullException.ThrowIfNull(path);
        cubind_program_save(Handle, path).Check();
    }

    /// <summary>The bytes that <see cref="Save"/> writes.</summary>
    public byte[] ToArray()
    {
        using Handle program = Retain();
        cubind_program_bytes(program, out void* data, out ulong bytes).Check();
        return new ReadOnlySpan<byte>(data, checked((int)bytes)).ToArray();
    }

    /// <summary>The cubin or PTX that was made for one of the targets.</summary>
    public byte[] GetImage(string target)
    {
        using Handle program = Retain();
        cubind_program_image(program, target, out void* data, out ulong bytes).Check();
        return new ReadOnlySpan<byte>(data, checked((int)bytes)).ToArray();
    }

    // A second handle keeps the bytes valid even if another thread disposes this object meanwhile.
    private Handle Retain()
    {
        cubind_retain(Handle, out Handle program).Check();
        return program;
    }
}
