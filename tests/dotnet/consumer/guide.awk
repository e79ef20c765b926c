# Turns the code blocks of docs/guide/csharp.md into guide.cu, guide.xml, Program.cs and Types.cs. The comment after a
# Console.WriteLine is what it prints, and goes to the file `expected`.

BEGIN { print "using Cubind;\nusing System.Numerics;\nusing System.Runtime.CompilerServices;" > "Types.cs" }

/^```cuda$/ { file = "guide.cu"; next }
/^```xml$/ { file = "guide.xml"; next }
/^```csharp$/ { file = "Program.cs"; first_line = 1; next }
/^```/ { file = ""; next }
!file { next }

# C# wants types after all statements.
first_line && /^\[/ { file = "Types.cs" }
{ first_line = 0 }

file == "Program.cs" && !started && NF && !/^using [A-Za-z.]+;$/ {
  print "if (args is [\"samples\"]) { Samples.Sample.RunAll(); Layouts.Check(); return; }" > file
  print "if (args is [\"typed\"]) { TypedJobs.Check(); return; }" > file
  started = 1
  print > file
  next
}

started && /^using [A-Za-z.]+;/ { print "global " $0 > "Usings.cs"; next }

{ print > file }

/Console\.WriteLine\(.*; +\/\/ / { sub(/.*; +\/\/ /, ""); print > expected }
