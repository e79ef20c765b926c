namespace Cubind;

/// <summary>What compiles a <see cref="CudaSource"/> for a GPU.</summary>
public enum CudaCompiler
{
    /// <summary>NVRTC, or nvcc for a source with host code or host headers.</summary>
    Automatic = 0,

    /// <summary>NVRTC, which takes device code only.</summary>
    Nvrtc = 1,

    /// <summary>nvcc, which must be installed. The source's host code never runs.</summary>
    Nvcc = 2,
}
