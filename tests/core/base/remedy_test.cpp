#include "base/remedy.h"

#include <gtest/gtest.h>

#include <array>

#include "base/error.h"

namespace cubind {
namespace {

TEST(Remedies, AreSpelledAsInCByDefault) {
  EXPECT_EQ(spell_remedies(cat("use ", Remedy::Upload, " or ", Remedy::Spawn)),
            "use cubind_buffer_upload or posix_spawn");
}

TEST(Remedies, TakeTheWordsOfABindingWhereItHasThem) {
  const std::array<const char*, 2> words = {nullptr, "inout(x)"};
  EXPECT_EQ(
      spell_remedies(cat(Remedy::Upload, ", ", Remedy::InOut, Remedy::InOut, ", ", Remedy::Copy), words),
      "cubind_buffer_upload, inout(x)inout(x), cubind_buffer_copy");
}

TEST(Remedies, SurviveInAMessageThatIsAddedTo) {
  EXPECT_EQ(spell_remedies(cat("f(): ", cat("see ", Remedy::Names), ".")), "f(): see cubind_source.names.");
}

TEST(Remedies, LeaveQuotedTextUnchanged) {
  const std::array<const char*, 1> words = {"changed"};
  for (const char* quoted : {"", "A", "cubind_buffer_upload", "größe \xff\xfe", "\xff\xfd\xff",
                             "\xff\xfd\xff!", "\xff\xfd\xffz", "\xff\xfd\xff\xff"}) {
    EXPECT_EQ(spell_remedies(quoted, words), quoted);
  }
}

}  // namespace
}  // namespace cubind
