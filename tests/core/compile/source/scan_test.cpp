#include "compile/source/scan.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace cubind {
namespace {

TEST(Scanning, FindsEveryIncludeAndNothingElse) {
  const Scan scan = scan_text(
      "// #include \"no.h\"\n#if 0\ndon't\n # /* */ inc\\\nlude <a//b.h>\n#endif\n"
      "auto s = R\"x(\n#include \"no.h\" /*)x\"; int n = 1'0; f(\"no.h\");\n"
      "#if __has_include(\"c.h\")\r#include \"d.h\"\n#elif LIBRARY_HAS(<e.h>)\n#endif");
  std::vector<std::string> names;
  names.reserve(scan.inclusions.size());
  for (const Inclusion& inclusion : scan.inclusions) names.push_back(inclusion.name);
  EXPECT_EQ(join(names), "a//b.h, c.h, d.h, e.h");
  EXPECT_TRUE(scan.is_predictable);
  EXPECT_FALSE(scan.has_computed_include);
  EXPECT_TRUE(scan_text("#include NAME").has_computed_include);
}

TEST(Scanning, TheTimeHiddenQuestionsAndTextThatCompilersReadDifferentlyAreUnpredictable) {
  for (const char* text :
       {"auto when = __TIME__;", "#define HAS __has_include\n", "#if __has_include(NAME)",
        "#define HAS_A __has_include(\"a.h\")", "// a\\ \n#include <a.h>", "// a\\\f\n#include <a.h>",
        "// a\\\r\r\n#include <a.h>", "#inc\\\t\nlude <a.h>", "?\?=include <a.h>", "#inc?\?/\nlude <a.h>"}) {
    EXPECT_FALSE(scan_text(text).is_predictable) << text;
  }
  for (const char* text :
       {"// (what?\?)\n#include <a.h>", "#inc\\\r\nlude <a.h>", "#define __has_include(x) 0\n#include <a.h>",
        "#ifdef __has_include\n#if defined(__has_include) && defined __has_include\n#include <a.h>"}) {
    EXPECT_TRUE(scan_text(text).is_predictable) << text;
    EXPECT_EQ(scan_text(text).inclusions.size(), 1) << text;
  }
}

}  // namespace
}  // namespace cubind
