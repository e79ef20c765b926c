// What cubind.i needs to know about C#.

%module(imclassname="Imports") Api

%{
#include "csharp.h"
%}

%csconst(1);
%pragma(csharp) moduleclassmodifiers="public static unsafe class"
%pragma(csharp) imclassclassmodifiers="internal class"
%pragma(csharp) imclasscode=%{
  internal static readonly bool Connected = Marshalling.Connect();
%}

%typemap(imtype, inattributes="[global::System.Runtime.InteropServices.MarshalAs(global::System.Runtime.InteropServices.UnmanagedType.LPUTF8Str)]") char* "string"

%define %refuse(STATUS, MESSAGE)
  raise_error(STATUS, MESSAGE); return $null;
%enddef

%typemap(ctype) cubind_status "int64_t*"
%typemap(imtype) cubind_status "nint"
%typemap(cstype) cubind_status "void"
%typemap(csout, excode=SWIGEXCODE) cubind_status {
    $imcall;$excode
  }
%typemap(out, canthrow=1) cubind_status {
  if ($1 != CUBIND_OK) { %refuse($1, cubind_last_error()) }
  results.clear();
  $result = nullptr;
}

%typemap(cscarrier) Numbers "long[]"
%typemap(cscarrier) Texts "string[]"
%typemap(cscarrier) Values "cubind_value[]"
%typemap(cscarrier) Fields "cubind_field[]"
%typemap(cscarrier) Blob "global::System.Array"

%define %input(PATTERN, Carrier, CODE...)
%typemap(ctype) PATTERN "int64_t*"
%typemap(imtype, out="nint") PATTERN "long[]"
%typemap(cstype) PATTERN "$typemap(cscarrier, Carrier)"
%typemap(csin, post="      global::System.GC.KeepAlive($csinput);") PATTERN "Marshalling.Pack($csinput)"
%typemap(in, canthrow=1) PATTERN (Carrier held) { %guarded(convert($input, held); CODE) }
%enddef

%define %array_getter(PATTERN, Carrier, COUNT)
%typemap(out) PATTERN { $result = to_csharp($1, COUNT); }
// Never used, but the default one would make up a class for the pointer.
%typemap(csout, excode=SWIGEXCODE) PATTERN "$excode";
%typemap(csvarout, excode=SWIGEXCODE2) PATTERN %{
    get {
      nint words = $imcall;$excode
      return Marshalling.Carrier(words);
    } %}
%enddef

// `csresult` is a result's type, and `csmake` makes one from the `long word` that it came back as.
%define %result(PATTERN, Local, TYPE, MAKE)
%typemap(in, numinputs=0) PATTERN (Local local = {}) { $1 = ($1_ltype)&local; }
%typemap(argout) PATTERN { add_result(*$1); $result = results.data(); }
%typemap(csresult) PATTERN TYPE
%typemap(csmake) PATTERN MAKE
%enddef

%define %number_result(Number, csharp_type)
%result(Number*, Number, "csharp_type", "*(csharp_type*)&word")
%enddef

%result(int64_t* value, int64_t, "long", "word")
%result(const char**, const char*, "string", "Marshalling.Text(word)")
%result(void**, void*, "nint", "(nint)word")

%define %struct_result(Struct, name)
%typemap(in, numinputs=0) Struct* name (std::unique_ptr<Owned<Struct>> made) {
  made = std::make_unique<Owned<Struct>>();
  $1 = made.get();
}
%typemap(argout) Struct* name {
  add_result(static_cast<Struct*>(made$argnum.release()));
  $result = results.data();
}
%typemap(csresult) Struct* name "Struct"
%typemap(csmake) Struct* name "new Struct((nint)word, true)"
// Without these, a pointer to const would get the typemaps above.
%typemap(in) const Struct* name = SWIGTYPE*;
%typemap(argout) const Struct* name "";
%enddef

// A C# method's type cannot follow from its parameters' typemaps, so CMake lists each function that has
// out-parameters in results.i, with one of these two.
%define %one_result(function, First)
%typemap(cstype) cubind_status function "$typemap(csresult, First)"
%typemap(csout, excode=SWIGEXCODE) cubind_status function {
    long* words = (long*)$imcall;$excode
    long word = words[0];
    return $typemap(csmake, First);
  }
%enddef

%define %two_results(function, First, Second)
%typemap(cstype) cubind_status function "($typemap(csresult, First), $typemap(csresult, Second))"
%typemap(csout, excode=SWIGEXCODE) cubind_status function {
    long* words = (long*)$imcall;$excode
    long word = words[0];
    var first = $typemap(csmake, First);
    word = words[1];
    return (first, $typemap(csmake, Second));
  }
%enddef

%include "results.i"

%define %bytes_result(function)
%typemap(cstype) cubind_status function "byte[]"
%typemap(csout, excode=SWIGEXCODE) cubind_status function {
    long* words = (long*)$imcall;$excode
    return new global::System.ReadOnlySpan<byte>((void*)words[0], checked((int)words[1])).ToArray();
  }
%enddef

%bytes_result(cubind_program_image)
%bytes_result(cubind_program_bytes)

// An address, whether of data or of a function, is an nint.
%apply void* VOID_INT_PTR { const void*, void*, void (*)(void*) }
%typemap(in) void (*)(void*) { $1 = reinterpret_cast<$1_ltype>($input); }
%typemap(out) void (*)(void*) { $result = reinterpret_cast<void*>($1); }

%define %keyword_members(Struct)
%enddef
