using System.Globalization;
using System.Reflection;

namespace Cubind.Tests;

/// <summary>What was written against each release in tests/compat still works.</summary>
public abstract class CompatibilityTests(string device) : DeviceTest(device)
{
    public static TheoryData<string> Releases =>
        [.. Directory.GetDirectories(FolderOf("")).Select(folder => Path.GetFileName(folder))];

    /// <summary>Each public type, base and member on a line, with parameter names, defaults and constants.</summary>
    public static IEnumerable<string> Surface() => typeof(Device).Assembly.GetExportedTypes()
        .SelectMany(type => type.GetMembers(
                BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static
                | BindingFlags.DeclaredOnly)
            .Where(member => member is MethodBase { IsPublic: true } or MethodBase { IsFamily: true }
                or FieldInfo { IsPublic: true })
            .Select(member => $"{type}: {Spell(member)}")
            .Concat(type.GetInterfaces().Where(each => each.IsVisible && !type.IsEnum).Append(type.BaseType)
                .Select(parent => $"{type} is a {parent}"))
            .Append($"{type}{Constraints(type.GetGenericArguments())}"))
        .Select(line => line.Replace("System.", "").Replace("Cubind.", ""))
        .Order(StringComparer.Ordinal);

    [Theory]
    [MemberData(nameof(Releases))]
    public Task EachReleasesClientStillRuns(string release) =>
        (Task)Type.GetType($"Cubind.Compatibility.V{release.Replace('.', 'x')}.Client", throwOnError: true)!
            .GetMethod("Run")!.Invoke(null, [Device, FolderOf(release)])!;

    private static string FolderOf(string release) => Path.Combine(AppContext.BaseDirectory, "compat", release);

    private static string Spell(MemberInfo member) => member switch
    {
        MethodBase method => $"{(method.IsStatic ? "static " : "")}{(method as MethodInfo)?.ReturnType} {method.Name}"
            + $"({string.Join(", ", method.GetParameters().Select(Spell))})"
            + Constraints(method.IsGenericMethod ? method.GetGenericArguments() : [])
            + ((method as MethodInfo)?.ReturnParameter.GetRequiredCustomModifiers() is [_] ? " init" : ""),
        FieldInfo { IsLiteral: true } constant => $"{constant.Name} = {constant.GetRawConstantValue()}",
        _ => $"{member}",
    };

    private static string Constraints(Type[] parameters) => string.Concat(parameters
        .Where(each => each.GenericParameterAttributes != 0 || each.GetGenericParameterConstraints().Length != 0)
        .Select(each => $" where {each}: {each.GenericParameterAttributes} "
            + string.Join<Type>(' ', each.GetGenericParameterConstraints())));

    private static string Spell(ParameterInfo parameter) => (parameter.IsIn ? "in " : parameter.IsOut ? "out " : "")
        + (parameter.IsDefined(typeof(ParamArrayAttribute)) ? "params " : "")
        + $"{parameter.ParameterType} {parameter.Name}"
        + (parameter.HasDefaultValue
            ? string.Create(CultureInfo.InvariantCulture, $" = {parameter.RawDefaultValue ?? "default"}")
            : "");

    public sealed class Host() : CompatibilityTests("host")
    {
        [Theory]
        [MemberData(nameof(Releases))]
        public void EachReleasesPublicMembersAreStillThere(string release) =>
            Assert.Empty(File.ReadLines(Path.Combine(FolderOf(release), "csharp.txt")).Except(Surface()));
    }

    public sealed class Cuda() : CompatibilityTests("cuda");
}
