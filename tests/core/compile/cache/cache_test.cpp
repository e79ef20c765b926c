#include "compile/cache/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include "caching.h"
#include "platform/folders.h"
#include "program/program_format.h"

namespace cubind {
namespace {

namespace fs = std::filesystem;

std::string numbered_key(int number) { return cat(std::string(32 - cat(number).size(), '0'), number); }
std::string entry_name(int number) { return numbered_key(number) + ".program"; }

TEST_F(Caching, AHitRunsNoCompilerAndGivesTheSameProgram) {
  for (const Target target : {kHopper, Target{}}) {
    EXPECT_FALSE(hits(simple, target));
    const Bytes first = serialize(*program);
    EXPECT_TRUE(hits(simple, target));
    EXPECT_EQ(serialize(*program), first);
    EXPECT_NE(program->log, "");
  }
  EXPECT_EQ(fs::status(entries()).permissions(), fs::perms::owner_all);
}

TEST_F(Caching, EveryInputIsPartOfTheKey) {
  EXPECT_FALSE(hits(simple));
  EXPECT_FALSE(hits(simple, {80}));
  EXPECT_FALSE(hits({.text = simple.text + " "}));
  EXPECT_FALSE(hits({.text = simple.text, .options = {"--use_fast_math"}}));
  EXPECT_FALSE(hits({.text = simple.text, .defines = {"A"}}));
  EXPECT_FALSE(hits({.text = simple.text, .headers = {{"a.h", ""}}}));
  EXPECT_FALSE(hits({.text = simple.text, .names = {"k"}}));
  EXPECT_FALSE(hits({.text = simple.text, .types = {"int"}}));
}

TEST_F(Caching, AnEditedOrNewlyShadowedHeaderIsSeen) {
  write("late/outer.h", "#pragma once\n#include \"outer.h\"\n#include <inner.h>");
  write("late/inner.h", "#define N 1");
  const Source source{.text =
                          "#include <outer.h>\n#if __has_include(<extra.h>)\n#undef N\n#define N 4\n#endif\n"
                          "__device__ char x[N];",
                      .include_dirs = {path("early"), path("late")}};
  EXPECT_EQ(size_of_x(source), 1);
  EXPECT_TRUE(hits(source));
  const fs::file_time_type time = fs::last_write_time(path("late/inner.h"));
  fs::last_write_time(write("late/inner.h", "#define N 2"), time);
  EXPECT_EQ(size_of_x(source), 2);
  write("early/inner.h", "#define N 3");
  EXPECT_EQ(size_of_x(source), 3);
  write("late/extra.h", "");
  EXPECT_EQ(size_of_x(source), 4);
}

TEST_F(Caching, APreIncludedFileIsFollowed) {
  const Source source{.text = "__device__ char x[N];",
                      .options = {"-include", write("first.h", "#define N 1")}};
  EXPECT_EQ(size_of_x(source), 1);
  write("first.h", "#define N 2");
  EXPECT_EQ(size_of_x(source), 2);
}

TEST_F(Caching, EachVersionOfAHeaderKeepsItsEntry) {
  const Source source{.text = "#include \"n.h\"\n__device__ char x[N];"};
  for (const bool is_second_round : {false, true}) {
    for (const std::uint64_t n : {1, 2}) {
      write("n.h", cat("#define N ", n));
      EXPECT_EQ(hits(source), is_second_round);
      EXPECT_EQ(global(*program->images[0].interface, "x").size, n);
    }
  }
}

TEST_F(Caching, ATruncatedEntryIsReplaced) {
  EXPECT_FALSE(hits(simple));
  fs::resize_file(cat(entries(), "/", list_folder(entries()).at(0)), 100);
  EXPECT_FALSE(hits(simple));
  EXPECT_TRUE(hits(simple));
}

TEST_F(Caching, AFolderThatIsUnusableOrOpenToOthersIsIgnored) {
  EXPECT_FALSE(hits(simple));
  fs::permissions(entries(), fs::perms::all);
  EXPECT_FALSE(hits(simple));
  const Setting blocked("CUBIND_CACHE_DIR", write("a-file", ""));
  EXPECT_FALSE(hits(simple));
}

TEST_F(Caching, AnotherUsersFolderIsNotPrivate) {
  ASSERT_TRUE(make_private_folder(entries()));
  // Only root can give a folder away, and to everyone else root's own is another user's.
  const bool given_away = chown(entries().c_str(), geteuid() + 1, getegid()) == 0;
  if (!given_away && geteuid() == 0) GTEST_SKIP() << "Needs a second user";
  EXPECT_FALSE(make_private_folder(given_away ? entries() : "/"));
}

TEST_F(Caching, AnEntryIsPrivateWhateverTheUmaskAndIsReplacedIfOthersCouldWriteIt) {
  const mode_t before = umask(0);
  EXPECT_FALSE(hits(simple));
  umask(before);
  const std::string entry = cat(entries(), "/", list_folder(entries()).at(0));
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  for (const fs::perms open : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(entry, open, fs::perm_options::add);
    EXPECT_FALSE(hits(simple));
    EXPECT_TRUE(hits(simple));
  }
}

TEST_F(Caching, AnotherUsersEntryIsReplaced) {
  EXPECT_FALSE(hits(simple));
  const std::string entry = cat(entries(), "/", list_folder(entries()).at(0));
  if (chown(entry.c_str(), geteuid() + 1, getegid()) != 0) GTEST_SKIP() << "Needs a second user";
  EXPECT_FALSE(hits(simple));
  EXPECT_TRUE(hits(simple));
}

TEST_F(Caching, ALinkInAnEntrysPlaceIsNeitherReadNorWrittenThrough) {
  EXPECT_FALSE(hits(simple));
  const std::string entry = cat(entries(), "/", list_folder(entries()).at(0));
  fs::rename(entry, path("elsewhere"));
  fs::create_symlink(path("elsewhere"), entry);
  EXPECT_FALSE(hits(simple));
  EXPECT_FALSE(fs::is_symlink(entry));
}

TEST_F(Caching, OnlyEntriesAndDraftsAreRemovedToMakeRoom) {
  reflect(simple);
  const std::uint64_t room = serialize(*program).size() * 3;
  const auto add_old = [&](const std::string& name) {
    fs::last_write_time(write("small/" + name, std::string(room, ' ')),
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
  };
  std::set<std::string> kept = {"model.program",        "a.program",         "notes.programming",
                                entry_name(1) + ".bak", "x" + entry_name(1), ".cubind-notes.tmp",
                                ".cubind-.tmp",         ".cubind-1-.tmp"};
  std::ranges::for_each(kept, add_old);
  add_old(entry_name(1));
  add_old(".cubind-123-4.tmp");
  Cache(path("small"), room).store(numbered_key(2), *program);
  kept.insert(entry_name(2));
  EXPECT_EQ(list_folder(path("small")), std::vector(kept.begin(), kept.end()));
}

TEST_F(Caching, TheEntriesUsedLongestAgoMakeRoom) {
  reflect(simple);
  fs::create_directory(path("small"));
  const Cache cache(path("small"), serialize(*program).size() * 5 / 2);
  cache.store(numbered_key(1), *program);
  cache.store(numbered_key(2), *program);
  const auto now = fs::last_write_time(path("small/" + entry_name(2)));
  fs::last_write_time(path("small/" + entry_name(1)), now - std::chrono::hours(2));
  fs::last_write_time(path("small/" + entry_name(2)), now - std::chrono::hours(1));
  EXPECT_NE(cache.find(numbered_key(1)), nullptr);
  cache.store(numbered_key(3), *program);
  EXPECT_EQ(join(list_folder(path("small"))), cat(entry_name(1), ", ", entry_name(3)));
}

TEST_F(Caching, NoMoreThan2048EntriesAreKept) {
  EXPECT_FALSE(hits(simple));
  const auto earlier = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (int i = 0; i < 2048; ++i)
    fs::last_write_time(write("cache/programs/" + entry_name(i), "small"), earlier + std::chrono::seconds(i));
  EXPECT_FALSE(hits(simple, {80}));
  EXPECT_EQ(list_folder(entries()).size(), 2048);
  EXPECT_FALSE(fs::exists(entries() + "/" + entry_name(1)));
  EXPECT_TRUE(fs::exists(entries() + "/" + entry_name(2)));
  EXPECT_TRUE(hits(simple));
}

TEST_F(Caching, ByDefaultItLiesInTheUsersFolderOfCaches) {
  const Setting unset("CUBIND_CACHE_DIR", "");
  const Setting home("HOME", path("home"));
  const auto entries_in = [&](const std::string& caches, std::string_view expected) {
    const Setting chosen("XDG_CACHE_HOME", caches);
    reflect({.text = cat(simple.text, "// ", caches)});
    return list_folder(path(cat(expected, "/cubind/programs"))).size();
  };
  EXPECT_EQ(entries_in(path("caches"), "caches"), 1);
  EXPECT_EQ(entries_in("", "home/.cache"), 1);
  EXPECT_EQ(entries_in("not/absolute", "home/.cache"), 2);
  const Setting no_home("HOME", "");
  const Setting no_caches("XDG_CACHE_HOME", "");
  EXPECT_TRUE(refused(Cache::folder_from_environment, Status::Unavailable, {"HOME"}));
}

TEST_F(Caching, AnEntryWithAnyDamageToItsDependenciesIsAMiss) {
  reflect(simple);
  fs::create_directory(path("own"));
  const Cache cache(path("own"), 1 << 20);
  const Dependencies dependencies{{write("a.h", "")}, {write("b.h", "")}, {path("absent.h")}};
  cache.store("a", *program, dependencies, fs::file_time_type::clock::now());
  ASSERT_NE(cache.find("a"), nullptr);
  const Bytes whole = read_file(path("own/a.program"));
  for (std::size_t at = 0; at < whole.size() - serialize(*program).size(); ++at) {
    Bytes changed = whole;
    changed[at] ^= std::byte{1};
    write_private_file(path("own/a.program"), changed);
    ASSERT_EQ(cache.find("a"), nullptr) << at;
    write_private_file(path("own/a.program"), ByteView(whole).first(at));
    ASSERT_EQ(cache.find("a"), nullptr) << at;
  }
}

}  // namespace
}  // namespace cubind
