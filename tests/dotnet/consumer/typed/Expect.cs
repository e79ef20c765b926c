using System.Runtime.CompilerServices;

internal static class Expect
{
    public static void That(bool isRight, [CallerArgumentExpression(nameof(isRight))] string what = "")
    {
        if (!isRight)
        {
            throw new InvalidOperationException($"Wrong: {what}");
        }
    }

    public static void Throws<T>(Action action, string words)
        where T : Exception
    {
        string message = "no exception";
        try
        {
            action();
        }
        catch (T error)
        {
            message = error.Message;
        }

        That(message.Contains(words), $"'{words}' in '{message}'");
    }
}
