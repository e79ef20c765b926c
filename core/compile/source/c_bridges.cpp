#include "compile/source/bridges.h"

#include "base/text.h"
#include "reflect/names.h"

namespace cubind {
namespace {

/// Takes "NAME value; NAME value". libcu++ may have defined any of them already.
std::string macros(std::string_view list) {
  std::string text;
  for (const std::string& macro : split_outside_brackets(list, ";")) {
    text += cat("#ifndef ", macro.substr(0, macro.find_first_of(" (")), "\n#define ", macro, "\n#endif\n");
  }
  return text;
}

/// Takes "name name".
std::string in_std(std::string_view names) {
  std::string text = "namespace std {";
  for (const std::string& name : split_outside_brackets(names, " ")) text += cat(" using ::", name, ";");
  return text + " }\n";
}

/// The types are those that libcu++ gives these names under NVRTC, so that both can be included.
std::string stdint_text() {
  std::string text;
  const auto add = [&](std::string_view family, std::string_view macro, std::string_view type,
                       std::string_view most, std::string_view unsigned_most) {
    text += cat("typedef signed ", type, " int", family, "_t; typedef unsigned ", type, " uint", family,
                "_t;\n", in_std(cat("int", family, "_t uint", family, "_t")),
                macros(cat("INT", macro, "_MAX ", most, "; INT", macro, "_MIN (-", most, " - 1); UINT", macro,
                           "_MAX ", unsigned_most)));
  };
  for (const auto& [family, macro] : {std::pair("", ""), {"_least", "_LEAST"}, {"_fast", "_FAST"}}) {
    add(cat(family, 8), cat(macro, 8), "char", "127", "255");
    add(cat(family, 16), cat(macro, 16), "short", "32767", "65535");
    add(cat(family, 32), cat(macro, 32), "int", "2147483647", "4294967295U");
    add(cat(family, 64), cat(macro, 64), "long long", "9223372036854775807LL", "18446744073709551615ULL");
  }
  add("ptr", "PTR", "long long", "9223372036854775807LL", "18446744073709551615ULL");
  add("max", "MAX", "long long", "9223372036854775807LL", "18446744073709551615ULL");
  return text + in_std("size_t ptrdiff_t") +
         macros(
             "SIZE_MAX UINT64_MAX; PTRDIFF_MAX INT64_MAX; PTRDIFF_MIN INT64_MIN; INT8_C(x) x; INT16_C(x) x; "
             "INT32_C(x) x; INT64_C(x) x##LL; INTMAX_C(x) x##LL; UINT8_C(x) x; UINT16_C(x) x; UINT32_C(x) "
             "x##U; "
             "UINT64_C(x) x##ULL; UINTMAX_C(x) x##ULL");
}

std::string inttypes_text() {
  std::string text = "#include \"stdint.h\"\n";
  for (const char letter : std::string_view("diouxX")) {
    for (const char* width : {"8", "16", "32"})
      text += macros(cat("PRI", letter, width, " \"", letter, "\""));
    for (const char* width : {"64", "PTR", "MAX"})
      text += macros(cat("PRI", letter, width, " \"ll", letter, "\""));
  }
  return text;
}

std::string limits_text() {
  return macros(
             "CHAR_BIT 8; SCHAR_MIN (-128); SCHAR_MAX 127; UCHAR_MAX 255; CHAR_MIN ('\\xff' > 0 ? 0 : -128); "
             "CHAR_MAX ('\\xff' > 0 ? 255 : 127); SHRT_MIN (-32768); SHRT_MAX 32767; USHRT_MAX 65535; "
             "INT_MIN (-2147483647 - 1); INT_MAX 2147483647; UINT_MAX 4294967295U; LONG_MIN (-LONG_MAX - 1); "
             "LLONG_MIN (-LLONG_MAX - 1); LLONG_MAX 9223372036854775807LL; ULLONG_MAX "
             "18446744073709551615ULL") +
         "#ifdef __LP64__\n" + macros("LONG_MAX 9223372036854775807L; ULONG_MAX 18446744073709551615UL") +
         "#else\n" + macros("LONG_MAX 2147483647L; ULONG_MAX 4294967295UL") + "#endif\n";
}

std::string float_text() {
  return macros(
      "FLT_RADIX 2; FLT_MANT_DIG 24; FLT_DIG 6; FLT_DECIMAL_DIG 9; FLT_MIN_EXP (-125); FLT_MAX_EXP 128; "
      "FLT_MIN_10_EXP (-37); FLT_MAX_10_EXP 38; FLT_MIN 1.17549435e-38F; FLT_MAX 3.402823466e+38F; "
      "FLT_EPSILON 1.1920928955078125e-7F; FLT_TRUE_MIN 1.40129846e-45F; DBL_MANT_DIG 53; DBL_DIG 15; "
      "DBL_DECIMAL_DIG 17; DBL_MIN_EXP (-1021); DBL_MAX_EXP 1024; DBL_MIN_10_EXP (-307); DBL_MAX_10_EXP 308; "
      "DBL_MIN 2.2250738585072014e-308; DBL_MAX 1.7976931348623157e+308; DBL_EPSILON 2.220446049250313e-16; "
      "DBL_TRUE_MIN 4.9406564584124654e-324");
}

std::string math_text() {
  std::string names = "abs isfinite isinf isnan signbit";
  for (const std::string& name :
       split_outside_brackets("acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc "
                              "exp exp2 expm1 fabs fdim "
                              "floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log "
                              "log10 log1p log2 logb lrint "
                              "lround modf nan nearbyint nextafter pow remainder remquo rint round scalbln "
                              "scalbn sin sinh sqrt tan "
                              "tanh tgamma trunc",
                              " ")) {
    names += cat(" ", name, " ", name, "f");
  }
  return in_std(names) +
         macros(
             "INFINITY __builtin_bit_cast(float, 0x7f800000); NAN __builtin_bit_cast(float, 0x7fffffff); "
             "HUGE_VALF INFINITY; HUGE_VAL ((double)INFINITY); M_E 2.718281828459045; M_LOG2E "
             "1.4426950408889634; "
             "M_LOG10E 0.4342944819032518; M_LN2 0.6931471805599453; M_LN10 2.302585092994046; "
             "M_PI 3.141592653589793; M_PI_2 1.5707963267948966; M_PI_4 0.7853981633974483; "
             "M_1_PI 0.3183098861837907; M_2_PI 0.6366197723675814; M_2_SQRTPI 1.1283791670955126; "
             "M_SQRT2 1.4142135623730951; M_SQRT1_2 0.7071067811865476");
}

std::string stddef_text() {
  return in_std("size_t ptrdiff_t") + "namespace std { typedef decltype(nullptr) nullptr_t; }\n" +
         macros("offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))");
}

std::string string_text() {
  return in_std("size_t memcpy memset") + R"(
__device__ inline size_t strlen(const char* __s) { size_t __n = 0; while (__s[__n]) ++__n; return __n; }
__device__ inline int memcmp(const void* __a, const void* __b, size_t __n) {
  const unsigned char *__p = (const unsigned char*)__a, *__q = (const unsigned char*)__b;
  for (; __n; --__n, ++__p, ++__q) if (*__p != *__q) return *__p - *__q;
  return 0;
}
)" + in_std("strlen memcmp");
}

}  // namespace

std::map<std::string, std::string> c_bridges() {
  std::map<std::string, std::string> headers;
  const auto add = [&](std::string_view name, const std::string& text) {
    // libcu++ may define the same macros later, in other words, which would draw a hundred warnings.
    const bool has_macros = text.find("#define") != std::string::npos;
    headers[cat(name, ".h")] = cat("#pragma once\n", has_macros ? "#pragma nv_diag_suppress 47\n" : "", text);
    headers[cat("c", name)] = cat("#include \"", name, ".h\"\n");
  };
  add("assert", "");
  add("float", float_text());
  add("inttypes", inttypes_text());
  add("limits", limits_text());
  add("math", math_text());
  add("stdalign", "");
  add("stdarg", "");
  add("stdbool", "");
  add("stddef", stddef_text());
  add("stdint", stdint_text());
  add("stdio", in_std("size_t printf"));
  add("stdlib", in_std("size_t malloc free abs labs llabs"));
  add("string", string_text());
  add("time", in_std("size_t clock_t clock"));
  return headers;
}

}  // namespace cubind
