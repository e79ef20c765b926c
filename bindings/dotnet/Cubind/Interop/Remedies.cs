namespace Cubind.Interop;

/// <summary>Turns the remedies in the library's messages, which are spelt as in Python, into C#.</summary>
internal static class Remedies
{
    // In order, since some contain later ones.
    private static readonly (string Python, string CSharp)[] Phrases =
    [
        ("dev.array(x)", "device.Upload(x)"),
        ("cubind.inout(x) (CUBIND_VALUE_INOUT)", "new InOut(x)"),
        ("a copy()", "a device.Copy()"),
        ("slice, reshape or view()", "Slice, Reshape or Reinterpret"),
        (" view()", " Reinterpret<T>()"),
        ("Make a texture of it", "Pass its ToTexture()"),
        ("its source with source=", "its CudaSource too"),
        (" source=", " its CudaSource"),
        (" names=", " CudaSource.Names"),
        (" types=", " CudaSource.Types"),
        (" include_dirs=", " CudaSource.IncludeDirectories"),
        (" headers=", " CudaSource.Headers"),
    ];

    public static string InCSharp(string message) => string.Join('\n', message.Split('\n').Select(Translate));

    // A compiler indents the user's code where it quotes it.
    private static string Translate(string line) => line.StartsWith(' ')
        ? line
        : Phrases.Aggregate(
            line, (text, phrase) => text.Replace(phrase.Python, phrase.CSharp, StringComparison.Ordinal));
}
