#include "compile/cache/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include "caching.h"
#include "platform/folders.h"
#include "program/digest.h"
#include "program/program_format.h"
#include "types/builtin.h"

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

TEST_F(Caching, AnIncludeThatCannotBeFollowedIsNeverCached) {
  const Source source{.text = "#define NAME <stddef.h>\n#include NAME"};
  EXPECT_FALSE(hits(source));
  EXPECT_FALSE(hits(source));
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
  const Dependencies dependencies{{write("a.h", ""), path("absent.h")}, {write("b.h", "")}};
  cache.store("a", *program, dependencies, file_time_now());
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

class Format : public Compiling {
 protected:
  Bytes saved() {
    return serialize(*compile({.text = R"(
        enum class Mode : short { Low = -2 };
        struct alignas(32) Node { Node* next; const float4* v[2]; Mode mode; union { int bits : 3; char c; }; };
        __constant__ Node head; template <class T> __global__ void k(T n) {})",
                               .names = {"k<Node>"}},
                              {{"compute_90"}}));
  }
};

TEST_F(Format, TypesSurviveARoundTrip) {
  program = deserialize(saved());
  const Interface& interface = *program->images.at(0).interface;
  const Type& node = find_type(interface, "Node");
  EXPECT_EQ(layout(node), "32/32: next@0 v@8 mode@24 bits@28.0:3 c@28");
  EXPECT_EQ(node.fields[0].type->element, &node);
  EXPECT_EQ(spell(*node.fields[1].type), "const float4*[2]");
  EXPECT_EQ(node.fields[1].type->element->element, find_builtin("float4"));
  EXPECT_EQ(node.fields[2].type->enumerators.at(0).value, -2);
  EXPECT_EQ(node.fields[4].choices, (std::vector<Choice>{{0, 1}}));
  EXPECT_EQ(global(interface, "head").type, &node);
  EXPECT_EQ(parameters(interface, "k<Node>"), "Node n");
}

TEST_F(Format, AnyChangedOrMissingByteIsRefused) {
  const Bytes whole = saved();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    Bytes changed = whole;
    changed[at] ^= std::byte{1};
    const bool is_version = at >= 8 && at < 12;
    ASSERT_TRUE(refused([&] { deserialize(changed); }, is_version ? Status::Unsupported : Status::BadImage))
        << at;
    ASSERT_TRUE(refused([&] { deserialize(ByteView(whole).first(at)); }, Status::BadImage)) << at;
  }
}

TEST_F(Format, ContentsAreCheckedEvenUnderARightChecksum) {
  constexpr std::size_t kChecksumAt = 12;
  constexpr std::size_t kBodyAt = 28;
  const Bytes whole = saved();
  for (std::size_t at = kBodyAt; at < whole.size(); ++at) {
    for (const int value : {0, 1, 2, 5, 127, 255}) {
      Bytes changed = whole;
      changed[at] = static_cast<std::byte>(value);
      store(&changed[kChecksumAt], checksum_of(ByteView(changed).subspan(kBodyAt)));
      try {
        program = deserialize(changed);
      } catch (const Error& error) {
        ASSERT_EQ(error.status(), Status::BadImage) << error.what();
        continue;
      }
      for (const NamedType& named : program->images[0].interface->types) {
        describe_layout(*named.type);
        for (const Field& field : named.type->fields) ASSERT_LT(field.offset, named.type->size);
      }
    }
  }
}

}  // namespace
}  // namespace cubind
