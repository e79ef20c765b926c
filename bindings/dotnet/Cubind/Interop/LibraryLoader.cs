using System.Reflection;
using System.Runtime.InteropServices;

namespace Cubind.Interop;

/// <summary>Finds the native library, and refuses one that this assembly cannot work with.</summary>
internal static unsafe class LibraryLoader
{
    private static nint loaded;

    /// <remarks>The runtime asks again for each function.</remarks>
    public static nint Load(string name, Assembly assembly, DllImportSearchPath? searchPath)
    {
        if (loaded == 0)
        {
            // With no path, the runtime looks in the package's runtimes folder and beside the program.
            string? path = Environment.GetEnvironmentVariable("CUBIND_LIBRARY") is { Length: > 0 } given ? given : null;
            nint library = path is null ? NativeLibrary.Load(name, assembly, searchPath) : NativeLibrary.Load(path);
            CheckVersion(library, path, assembly.GetName().Version!);
            loaded = library;
        }

        return loaded;
    }

    private static void CheckVersion(nint library, string? path, Version own)
    {
        var needed = new Version(own.Major, own.Minor, own.Build);
        string? text = NativeLibrary.TryGetExport(library, "cubind_version", out nint function)
            ? Marshal.PtrToStringUTF8(((delegate* unmanaged<nint>)function)())
            : null;
        if (!Version.TryParse(text, out Version? found) || found.Major != needed.Major || found < needed)
        {
            throw new UnavailableException(
                $"Cubind {needed} for .NET needs a library of version {needed} or a later {needed.Major}.x, but "
                + $"{path ?? "the libcubind.so that was found"} is "
                + (text is null ? "not cubind. " : $"version {text}. ")
                + (path is null ? "Build or publish the application again" : "Unset or change CUBIND_LIBRARY"));
        }
    }
}
