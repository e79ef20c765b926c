namespace Cubind;

/// <summary>What compiles a <see cref="CudaSource"/> for a GPU.</summary>
public enum CudaCompiler
{
    /// <summary>NVRTC, or nvcc for a source with host code or host headers.</summary>
    Automatic = Interop.Native.Compiler.Automatic,

    /// <summary>NVRTC, which takes device code only.</summary>
    Nvrtc = Interop.Native.Compiler.Nvrtc,

    /// <summary>nvcc, which must be installed. The source's host code never runs.</summary>
    Nvcc = Interop.Native.Compiler.Nvcc,
}
