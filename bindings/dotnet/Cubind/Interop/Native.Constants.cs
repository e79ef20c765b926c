namespace Cubind.Interop;

// The constants of cubind.h, but for the public Status, MemorySpace, CudaCompiler and TextureEdge.
internal static partial class Native
{
    public const int MaxRank = 32;

    public static class Builtin
    {
        public const ulong Bool = 1;
        public const ulong I8 = 2;
        public const ulong U8 = 3;
        public const ulong I16 = 4;
        public const ulong U16 = 5;
        public const ulong I32 = 6;
        public const ulong U32 = 7;
        public const ulong I64 = 8;
        public const ulong U64 = 9;
        public const ulong I128 = 10;
        public const ulong U128 = 11;
        public const ulong F16 = 12;
        public const ulong BF16 = 13;
        public const ulong F32 = 14;
        public const ulong F64 = 15;
        public const ulong F8E4M3 = 16;
        public const ulong F8E5M2 = 17;
        public const ulong Char16 = 18;
        public const ulong Buffer = 19;
        public const ulong Value = 20;
        public const ulong String = 21;
    }

    /// <summary>The public <see cref="DeviceTypeKind"/>, and the kinds that only host values have.</summary>
    public enum Kind
    {
        Void = DeviceTypeKind.Void,
        Scalar = DeviceTypeKind.Scalar,
        Enum = DeviceTypeKind.Enum,
        Pointer = DeviceTypeKind.Pointer,
        Array = DeviceTypeKind.Array,
        Vector = DeviceTypeKind.Vector,
        Struct = DeviceTypeKind.Struct,
        Union = DeviceTypeKind.Union,
        Opaque = DeviceTypeKind.Opaque,
        Buffer = 9,
        Value = 10,
        String = 11,
    }

    public enum Remedy
    {
        Upload = 0,
        InOut = 1,
        Copy = 2,
        View = 3,
        Slice = 4,
        Reshape = 5,
        Texture = 6,
        SizedValue = 7,
        TypedBytes = 8,
        Source = 9,
        Names = 10,
        Types = 11,
        IncludeDirs = 12,
        Headers = 13,
        Spawn = 14,
    }

    public enum Declaration
    {
        Kernel = 0,
        Global = 1,
        Type = 2,
    }

    public enum Component : uint
    {
        Nvrtc = 0,
        Headers = 1,
        Nvcc = 2,
        HostCompiler = 3,
        Cache = 4,
    }

    [Flags]
    public enum ValueFlags : uint
    {
        Record = 1,
        Tuple = 2,
        NoWidth = 4,
        InOut = 8,
    }

    [Flags]
    public enum LaunchFlags : uint
    {
        Over = 1,
        Shared = 2,
        AllAxes = 4,
        Cooperative = 8,
    }

    [Flags]
    public enum DLPackFlags : uint
    {
        Versioned = 1,
        ReadOnly = 2,
    }

    [Flags]
    public enum TextureFlags : uint
    {
        Interpolate = 1,
        NormalizedCoordinates = 2,
        NormalizedValues = 4,
        Fetch = 8,
    }
}
