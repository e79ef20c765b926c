// What cubind.i needs to know about Python.

%module(threads="1", docstring="The flat C API of cubind, generated from cubind.h.") cubind_swig

%{
#include "python.h"
#include "version.h"
%}

// Python would bind every function at once, and so fail on an older library before its version is checked.
%pythonbegin %{
def _load():
    import importlib, os, sys
    flags = sys.getdlopenflags()
    sys.setdlopenflags(flags & ~os.RTLD_NOW | os.RTLD_LAZY)
    try:
        importlib.import_module(f"{__package__}._cubind_swig" if __package__ else "_cubind_swig")
    finally:
        sys.setdlopenflags(flags)

_load()
%}

%init %{
  if (const char* fault = version_fault()) {
    PyErr_SetString(PyExc_ImportError, fault);
#if SWIG_VERSION >= 0x040400
    return -1;
#else
    return nullptr;
#endif
  }
  error_class = PyErr_NewExceptionWithDoc("cubind_swig.Error", "A failed call. `status` holds its code.",
                                          nullptr, nullptr);
  PyModule_AddObjectRef(m, "Error", error_class);
%}

%pythoncode %{
Error = _cubind_swig.Error
%}

%define %refuse(STATUS, MESSAGE)
  raise_error(STATUS, MESSAGE); SWIG_fail;
%enddef

%typemap(out) cubind_status {
  if ($1 != CUBIND_OK) { %refuse($1, cubind_last_error()) }
  $result = SWIG_Py_Void();
}

%define %input(PATTERN, Carrier, CODE...)
%typemap(in) PATTERN (Carrier held) { %guarded(convert($input, held); CODE) }
%enddef

%define %array_getter(PATTERN, Carrier, COUNT)
%typemap(out) PATTERN { $result = to_python($1, COUNT); }
%enddef

%define %result(PATTERN, Local, OBJECT...)
%typemap(in, numinputs=0) PATTERN (Local local = {}) { $1 = ($1_ltype)&local; }
%typemap(argout) PATTERN { $result = add_result($result, OBJECT); }
%enddef

%define %number_result(Number, csharp_type)
%result(Number*, Number, to_python(*$1))
%enddef

%result(int64_t* value, int64_t, to_python(*$1))
%result(const char**, const char*, to_python(*$1))
%result(void**, void*, PyLong_FromVoidPtr(*$1))

%typemap(in, numinputs=0) (const void** data, uint64_t* bytes) (void* data, uint64_t bytes) {
  $1 = &data;
  $2 = &bytes;
}
%typemap(argout) (const void** data, uint64_t* bytes) {
  $result = add_result($result, PyBytes_FromStringAndSize(static_cast<char*>(*$1), *$2));
}

%define %struct_result(Struct, name)
%typemap(in, numinputs=0) Struct* name (std::unique_ptr<Owned<Struct>> made) {
  made = std::make_unique<Owned<Struct>>();
  $1 = made.get();
}
%typemap(argout) Struct* name {
  made$argnum.release();
  $result = add_result($result, SWIG_NewPointerObj($1, $1_descriptor, SWIG_POINTER_OWN));
}
// Without these, a pointer to const would get the two typemaps above.
%typemap(in) const Struct* name = SWIGTYPE*;
%typemap(argout) const Struct* name "";
%enddef

// An address, whether of data or of a function, is an int.
%typemap(in) const void*, void*, void (*)(void*) {
  $1 = reinterpret_cast<$1_ltype>(PyLong_AsVoidPtr($input));
  if (PyErr_Occurred()) SWIG_fail;
}
%typemap(out) const void*, void*, void (*)(void*) {
  $result = PyLong_FromVoidPtr(reinterpret_cast<void*>($1));
}

// Lets a constructor set members by keyword, as an object initializer does in C#.
%define %keyword_members(Struct)
%feature("shadow") Struct::Struct %{
def __init__(self, *arguments, **members):
    _cubind_swig.Struct ## _swiginit(self, $action(*arguments))
    for name, value in members.items():
        setattr(self, name, value)
%}
%enddef

// A misspelt member is then an error, and not a new attribute.
%pythonnondynamic;
