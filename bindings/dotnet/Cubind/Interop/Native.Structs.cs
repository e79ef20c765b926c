// Many fields are only ever assigned by the native library.
#pragma warning disable CS0649

namespace Cubind.Interop;

// The structs of cubind.h.
internal static unsafe partial class Native
{
    public struct Field
    {
        public byte* Name;
        public ulong Type;
        public ulong Offset;
    }

    public struct TypeInfo
    {
        public uint Size;
        public Kind Kind;
        public byte* Name;
        public ulong Id;
        public ulong Bytes;
        public ulong Alignment;
        public ulong Count;
        public uint Scalar;
        public uint FieldCount;
        public uint EnumeratorCount;
        public uint HasPointers;
    }

    public struct MemberInfo
    {
        public uint Size;
        public uint InUnion;
        public byte* Name;
        public ulong Offset;
        public ulong Bytes;
        public uint BitOffset;
        public uint BitCount;
    }

    public struct Value
    {
        public ulong Type;
        public void* Data;
        public long* Shape;
        public long* Strides;
        public byte* Name;
        public uint Rank;
        public ValueFlags Flags;
    }

    public struct DeviceInfo
    {
        public uint Size;
        public uint Architecture;
        public byte* Id;
        public byte* Name;
        public ulong TotalMemory;
        public uint Multiprocessors;
        public uint DriverVersion;
    }

    public struct Statistics
    {
        public uint Size;
        public uint Reserved;
        public ulong BytesInUse;
        public ulong AllocationsInUse;
        public ulong Allocations;
        public ulong Uploads;
        public ulong BytesUploaded;
        public ulong BytesDownloaded;
        public ulong BytesCopied;
    }

    public struct Header
    {
        public byte* Name;
        public byte* Text;
    }

    public struct Unit
    {
        public byte* Text;
        public byte* Path;
    }

    public struct Source
    {
        public uint Size;
        public CudaCompiler Compiler;
        public byte* Text;
        public byte* Path;
        public byte** Options;
        public ulong OptionCount;
        public byte** Defines;
        public ulong DefineCount;
        public byte** IncludeDirs;
        public ulong IncludeDirCount;
        public Header* Headers;
        public ulong HeaderCount;
        public byte** Names;
        public ulong NameCount;
        public byte** Types;
        public ulong TypeCount;
        public Unit* Units;
        public ulong UnitCount;
    }

    public struct ProgramInfo
    {
        public uint Size;
        public uint TargetCount;
        public byte** Targets;
        public byte* Log;
        public byte** Files;
        public ulong FileCount;
    }

    public struct DeclarationInfo
    {
        public uint Size;
        public Declaration Kind;
        public byte* Name;
        public ulong Bytes;
        public uint ParameterCount;
        public uint UsesDynamicShared;
        public MemorySpace Space;
        public uint IsConst;
    }

    public struct ModuleInfo
    {
        public uint Size;
        public uint Typed;
        public byte* Log;
        public byte** Kernels;
        public ulong KernelCount;
        public byte** Globals;
        public ulong GlobalCount;
        public byte** Types;
        public ulong TypeCount;
    }

    public struct SymbolInfo
    {
        public uint Size;
        public MemorySpace Space;
        public byte* Path;
        public ulong Bytes;
        public uint IsConst;
        public uint Reserved;
    }

    public struct BufferInfo
    {
        public uint Size;
        public uint Rank;
        public long* Shape;
        public long* Strides;
        public ulong Address;
        public ulong Count;
        public ulong Bytes;
        public uint Contiguous;
        public uint Owned;
        public uint ReadOnly;
        public uint IsTexture;
    }

    public struct ForeignArray
    {
        public uint Size;
        public uint Rank;
        public ulong Address;
        public ulong Type;
        public long* Shape;
        public long* Strides;
        public ulong Stream;
        public delegate* unmanaged<void*, void> Release;
        public void* Owner;
        public uint ReadOnly;
        public uint Reserved;
    }

    public struct TextureOptions
    {
        public uint Size;
        public TextureFlags Flags;
        public TextureEdge Edge;
        public uint Reserved;
    }

    public struct LaunchConfig
    {
        public uint Size;
        public LaunchFlags Flags;
        public fixed ulong Grid[3];
        public fixed uint Block[3];
        public uint SharedBytes;
        public ulong Stream;
        public fixed uint Cluster[3];
        public uint Reserved;
    }

    public struct KernelInfo
    {
        public uint Size;
        public uint ParameterCount;
        public byte* Name;
        public uint MaxThreads;
        public uint MaxSharedBytes;
        public uint UsesDynamicShared;
        public uint Registers;
        public uint StaticSharedBytes;
        public uint LocalBytes;
    }
}
