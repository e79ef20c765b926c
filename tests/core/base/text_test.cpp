#include "base/text.h"

#include <gtest/gtest.h>

namespace cubind {
namespace {

TEST(Utf8, OnlyTheShortestFormOfEachCharacterIsValid) {
  for (const char* text : {"", "plain", "l\xc3\xa4nge", "\xe0\xa0\x80", "\xed\x9f\xbf", "\xf4\x8f\xbf\xbf"})
    EXPECT_TRUE(is_utf8(text)) << text;
  for (const char* text : {"\x80", "\xc3", "\xc3x", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80",
                           "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80", "\xff"}) {
    EXPECT_FALSE(is_utf8(text)) << text;
  }
}

}  // namespace
}  // namespace cubind
