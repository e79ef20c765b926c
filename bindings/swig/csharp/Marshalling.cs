using System.Runtime.InteropServices;
using System.Text;

namespace Cubind.Swig;

/// <summary>The managed half of csharp.h, which says how the words are laid out.</summary>
internal static unsafe class Marshalling
{
    public static bool Connect()
    {
        if (cubind_swig_version_fault() is not 0 and var fault)
        {
            throw new CubindException(Api.CUBIND_UNAVAILABLE, Text(fault));
        }

        cubind_swig_connect(&RaiseError, &Unpin);
        return true;
    }

    public static long[] Pack(long[]? numbers) => [numbers?.Length ?? 0, .. numbers ?? []];

    public static long[] Pack(cubind_value[]? values) =>
        Pack(values?.Select(value => (long)cubind_value.getCPtr(value).Handle).ToArray());

    public static long[] Pack(cubind_field[]? fields) =>
        Pack(fields?.Select(field => (long)cubind_field.getCPtr(field).Handle).ToArray());

    public static long[] Pack(string[]? texts)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(string.Join('\0', texts ?? []));
        long[] words = new long[2 + (bytes.Length / sizeof(long))];
        words[0] = texts?.Length ?? 0;
        bytes.CopyTo(MemoryMarshal.AsBytes(words.AsSpan(1)));
        return words;
    }

    /// <summary>Pins the array, until the native side calls <see cref="Unpin"/>.</summary>
    public static long[] Pack(Array blob)
    {
        ArgumentNullException.ThrowIfNull(blob);
        GCHandle pin = GCHandle.Alloc(blob, GCHandleType.Pinned);
        long start = Marshal.UnsafeAddrOfPinnedArrayElement(blob, 0);
        long elementSize = Marshal.UnsafeAddrOfPinnedArrayElement(blob, 1) - start;
        return [start, blob.LongLength * elementSize, GCHandle.ToIntPtr(pin)];
    }

    public static long[] Numbers(nint words) => new ReadOnlySpan<long>((long*)words + 1, (int)*(long*)words).ToArray();

    public static string[] Texts(nint words) => Array.ConvertAll(Numbers(words), Text);

    public static string Text(long address) => Marshal.PtrToStringUTF8((nint)address) ?? "";

    [UnmanagedCallersOnly]
    private static void RaiseError(int status, nint message) =>
        Imports.SWIGPendingException.Set(new CubindException(status, Text(message)));

    [UnmanagedCallersOnly]
    private static void Unpin(long pin) => GCHandle.FromIntPtr((nint)pin).Free();

    [DllImport("cubind_swig")]
    private static extern nint cubind_swig_version_fault();

    [DllImport("cubind_swig")]
    private static extern void cubind_swig_connect(
        delegate* unmanaged<int, nint, void> raiseError, delegate* unmanaged<long, void> unpin);
}
