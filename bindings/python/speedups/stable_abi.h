// The build includes this ahead of every source of the extension.
#pragma once

#include <Python.h>

// From 3.12 these objects are immortal, and the headers leave out the reference that 3.11 still needs, even
// for a module that asks for 3.11's ABI.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)
