// Whatever could change a result makes a miss, and nothing else does.

#include "caching.h"
#include "compile/cache/cache.h"
#include "compile/cuda/nvcc.h"
#include "compile/host/host_cxx.h"
#include "platform/folders.h"

namespace cubind {
namespace {

namespace fs = std::filesystem;

constexpr Target kHost{};
constexpr std::string_view kArray = "\n__device__ char x[N];";

class CacheKey : public Caching {
 protected:
  /// The size of `x` is N, which `header` is made to define.
  void expect_to_follow(const Source& source, std::string_view header) {
    const fs::file_time_type time = fs::last_write_time(write(header, "#define N 1\n"));
    EXPECT_EQ(size_of_x(source), 1);
    EXPECT_TRUE(hits(source));
    fs::last_write_time(write(header, "#define N 2\n"), time);
    EXPECT_EQ(size_of_x(source), 2);
  }

  /// A C++ compiler that runs `command` after each compile.
  std::string write_compiler(std::string_view command) {
    const std::string script =
        write("bin/g++", cat("#!/bin/sh\n'", real_compiler_, "' \"$@\" || exit\n", command, "\n"));
    fs::permissions(script, fs::perms::owner_all);
    return script;
  }

 private:
  std::string real_compiler_ = host_cxx_program();
};

TEST_F(CacheKey, TheDriversVersionCounts) {
  EXPECT_TRUE(is_cached(simple, {90, 13000}));
  EXPECT_FALSE(hits(simple, {90, 13010}));
}

TEST_F(CacheKey, TheWorkingFolderCountsOnlyIfTheImageRecordsIt) {
  const Source with_lines{.text = simple.text, .options = {"-lineinfo"}};
  EXPECT_TRUE(is_cached(simple));
  EXPECT_TRUE(is_cached(with_lines));
  fs::current_path(parent_folder(write("other/file", "")));
  EXPECT_TRUE(hits(simple));
  EXPECT_FALSE(hits(with_lines));
}

TEST_F(CacheKey, TheCompilerAndANewHeaderOfItsToolkitCount) {
  const Toolkit toolkit{.compiler = write("lib/libnvrtc.so", "old"), .include_dirs = {path("include")}};
  const auto key = [&] { return key_of(units_of({}, toolkit), ""); };
  fs::last_write_time(parent_folder(write("include/old.h", "")), fs::file_time_type());
  for (const char* file : {"lib/libnvrtc.so", "include/new.h"}) {
    const std::optional<std::string> before = key();
    EXPECT_EQ(key(), before);
    write(file, "newer");
    EXPECT_NE(key(), before) << file;
  }
}

TEST_F(CacheKey, AToolkitHeaderThatWasReadCountsButIsNoFileOfTheUsers) {
  const std::string header = write("cuda/include/a/b.h", "auto when = __DATE__;");
  const auto units = units_of({}, {.include_dirs = {real_path(path("cuda/include"))}});
  const Dependencies dependencies =
      dependencies_of(units, {.files = {header}}).value_or(Dependencies{{"none"}});
  EXPECT_TRUE(dependencies.files.empty());
  const Cache cache(Cache::folder_from_environment(), 1 << 20);
  cache.store("key", *compile(simple, kHopper), dependencies);
  EXPECT_NE(cache.find("key"), nullptr);
  write("cuda/include/a/b.h", "newer");
  EXPECT_EQ(cache.find("key"), nullptr);
}

TEST_F(CacheKey, TheLinkerCountsForSeveralSources) {
  const Toolkit toolkit{.compiler = write("lib/libnvrtc.so", "")};
  const auto key = [&] { return key_of(units_of({.linked = {{}}}, toolkit), ""); };
  fs::last_write_time("lib", fs::file_time_type());
  const std::optional<std::string> before = key();
  write("lib/libnvJitLink.so", "");
  EXPECT_NE(key(), before);
}

TEST_F(CacheKey, AFolderThatReplacesAHeaderInsideTheToolkitIsFollowed) {
  // It includes <nv/target>.
  const Source source{.text = cat("#include <cuda/std/cstddef>\n#ifndef N\n#define N 9\n#endif", kArray),
                      .include_dirs = {"own"}};
  write("own/nv/mine.h", "");
  EXPECT_EQ(size_of_x(source), 9);
  write("own/nv/target", cat("#include \"n.h\"\n#include_next <nv/target>"));
  expect_to_follow(source, "own/nv/n.h");
}

/// Each test runs with NVRTC, with nvcc, and for the host device.
class ComputedIncludes : public CacheKey, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "nvcc" && !has_nvcc()) GTEST_SKIP() << "needs nvcc";
  }

  /// "hit 2" if the program came from the cache, and its `x` has 2 bytes.
  std::string outcome(Source source) {
    source.text += kArray;
    if (GetParam() == "nvcc") source.compiler = Compiler::Nvcc;
    const bool is_hit = hits(source, GetParam() == "host" ? kHost : kHopper);
    return cat(is_hit ? "hit " : "miss ", global(*program->images[0].interface, "x").size);
  }
};

INSTANTIATE_TEST_SUITE_P(, ComputedIncludes, testing::Values("nvrtc", "nvcc", "host"),
                         [](const auto& each) { return each.param; });

TEST_P(ComputedIncludes, AreCachedUntilTheHeaderIsEditedShadowedOrDeleted) {
  const Source source{
      .text = "#include <lib/outer.h>", .defines = {"PLUGIN=\"a/n.h\""}, .include_dirs = {"early", "late"}};
  write("late/lib/outer.h", "#include PLUGIN");
  const fs::file_time_type time = fs::last_write_time(write("late/a/n.h", "#define N 1"));
  EXPECT_EQ(outcome(source), "miss 1");
  const std::vector files = {real_path("late/a/n.h"), real_path("late/lib/outer.h")};
  EXPECT_EQ(program->files, files);
  write("late/a/unrelated.h", "");
  EXPECT_EQ(outcome(source), "hit 1");
  EXPECT_EQ(program->files, files);
  fs::last_write_time(write("late/a/n.h", "#define N 2"), time);
  EXPECT_EQ(outcome(source), "miss 2");
  write("early/a/n.h", "#define N 3");
  EXPECT_EQ(outcome(source), "miss 3");
  write("late/lib/a/n.h", "#define N 4");
  EXPECT_EQ(outcome(source), "miss 4");
  fs::remove("late/lib/a/n.h");
  EXPECT_EQ(outcome(source), "miss 3");
}

TEST_P(ComputedIncludes, FollowARelativeOrLinkedFolderToItsNewPlace) {
  const Source source{.text = "#define NAME <n.h>\n#include NAME", .include_dirs = {"inc"}};
  write("inc/n.h", "#define N 1");
  write("two/n.h", "#define N 2");
  write("three/n.h", "#define N 3");
  EXPECT_EQ(outcome(source), "miss 1");
  fs::current_path("two");
  fs::create_directory_symlink(".", "inc");
  EXPECT_EQ(outcome(source), "miss 2");
  fs::remove("inc");
  fs::create_directory_symlink("../three", "inc");
  EXPECT_EQ(outcome(source), "miss 3");
}

TEST_P(ComputedIncludes, AreFollowedBesideAHeaderThatNeedsDecoding) {
  const Source source{.text = "#include <marked.h>\n#include NAME", .include_dirs = {"inc"}};
  write("inc/marked.h", "\xef\xbb\xbf#define NAME <n.h>");
  write("inc/n.h", "#define N 1");
  EXPECT_EQ(outcome(source), "miss 1");
  EXPECT_EQ(outcome(source), "hit 1");
  EXPECT_EQ(program->files, (std::vector{real_path("inc/marked.h"), real_path("inc/n.h")}));
  write("inc/n.h", "#define N 2");
  EXPECT_EQ(outcome(source), "miss 2");
}

TEST_F(CacheKey, WhatAHeaderThatAMacroNamesAsksAfterIsWatched) {
  const Source source{.text = cat("#define NAME \"a/n.h\"\n#include NAME", kArray)};
  write("a/n.h", "#if __has_include(\"extra.h\")\n#define N 2\n#else\n#define N 1\n#endif");
  EXPECT_EQ(size_of_x(source), 1);
  EXPECT_TRUE(hits(source));
  write("a/extra.h", "");
  EXPECT_EQ(size_of_x(source), 2);
}

TEST_F(CacheKey, TheTimeOrAQuestionAfterAHeaderThatAMacroNamesIsNeverCachedAndListsNoFiles) {
  for (const char* text : {"constexpr auto when = __TIME__;", "#if __has_include(NAME)\n#endif"}) {
    write("n.h", text);
    EXPECT_FALSE(is_cached({.text = "#define NAME \"n.h\"\n#include NAME"})) << text;
    EXPECT_TRUE(program->files.empty());
  }
  EXPECT_FALSE(is_cached({.defines = {"WHEN=__DATE__"}}));
  EXPECT_FALSE(is_cached({.headers = {{"n.h", "#define WHEN __DATE__"}}}));
}

TEST_F(CacheKey, ASourceWithIncludesIsNotCachedIfNvrtcHasNowhereToListThem) {
  const Setting nowhere("TMPDIR", path("absent"));
  EXPECT_FALSE(is_cached({.text = "#define NAME <stddef.h>\n#include NAME"}));
  EXPECT_TRUE(is_cached(simple));
}

TEST_F(CacheKey, AHeaderThatAMacroNamesIsNotCachedIfItIsDeletedDuringTheCompile) {
  const Setting compiler("CUBIND_HOST_CXX", write_compiler("rm -f n.h"));
  const Source source{.text = "#define NAME \"n.h\"\n#include NAME"};
  write("n.h", "");
  EXPECT_FALSE(hits(source, kHost));
  EXPECT_THROW(hits(source, kHost), Error);
}

TEST_F(CacheKey, SpacesAroundAPathAreDropped) {
  const std::string text = cat("#include <n.h>", kArray);
  for (const std::vector<std::string>& options : std::vector<std::vector<std::string>>{
           {"-Iinc\n"}, {"-Iinc "}, {" -Iinc"}, {"\t--include-path=inc\v"}, {"-I ", "inc\r\n"}}) {
    SCOPED_TRACE(join(options));
    expect_to_follow({.text = text, .options = options}, "inc/n.h");
  }
  expect_to_follow({.text = text, .include_dirs = {"inc "}}, "inc/n.h");
  expect_to_follow({.text = std::string(kArray), .options = {"--pre-include=inc/n.h "}}, "inc/n.h");
}

TEST_F(CacheKey, AFolderMayStillHaveASpaceOrAQuoteInItsName) {
  write("inc/n.h", "#define N 9");
  const std::string text = cat("#include <n.h>", kArray);
  expect_to_follow({.text = text, .include_dirs = {"inc "}}, "inc /n.h");
  expect_to_follow({.text = text, .options = {"-I\"inc\""}}, "\"inc\"/n.h");
  expect_to_follow({.text = text, .options = {"-Iinc -DA"}}, "inc -DA/n.h");
}

TEST_F(CacheKey, AnIncludeThatOnlySomeCompilersSeeIsNeverStale) {
  for (const char* text : {"// c:\\dir\\ \n#include \"n.h\"", "?\?=include \"n.h\""}) {
    const Source source{.text = cat(text, kArray), .options = {"-std=c++14"}};
    write("n.h", "#define N 1");
    EXPECT_EQ(size_of_x(source), 1);
    write("n.h", "#define N 2");
    EXPECT_EQ(size_of_x(source), 2);
  }
}

TEST_F(CacheKey, AUsersHeaderThatOnlyTheToolkitIncludesIsFollowed) {
  // It includes <stddef.h>, and leaves its functions unmarked.
  const Source source{.text = cat("#include <cuda_occupancy.h>\n#ifndef N\n#define N 9\n#endif", kArray),
                      .options = {"-default-device"},
                      .include_dirs = {"own"}};
  fs::create_directory("own");
  EXPECT_EQ(size_of_x(source), 9);
  write("own/unrelated.h", "");
  EXPECT_TRUE(hits(source));
  write("own/stddef.h", "#pragma once\n#include \"inner.h\"");
  expect_to_follow(source, "own/inner.h");
}

TEST_F(CacheKey, LibrariesOfTheToolkitAreCached) {
  EXPECT_TRUE(is_cached({.text = "#include <cuda_fp16.h>\n#include <cub/cub.cuh>\n#define N 1",
                         .options = {"--use_fast_math", "-Xptxas", "-v"},
                         .include_dirs = {"."}}));
}

TEST_F(CacheKey, TheHostCompilerCounts) {
  const Setting compiler("CUBIND_HOST_CXX", write_compiler(""));
  EXPECT_TRUE(is_cached(simple, kHost));
  write_compiler("# Another release");
  EXPECT_FALSE(hits(simple, kHost));
}

TEST_F(CacheKey, AHostCompilerWithAFlagThatMayNameAFileIsNeverCached) {
  const std::string compiler = host_cxx_program();
  const Setting plain("CUBIND_HOST_CXX", compiler + " -O2");
  EXPECT_TRUE(is_cached(simple, kHost));
  const Setting with_file("CUBIND_HOST_CXX", cat(compiler, " @", write("flags", "-O2")));
  EXPECT_FALSE(is_cached(simple, kHost));
}

TEST_F(CacheKey, HeadersThatOnlyTheHostCompilerFindsAreFollowed) {
  const Source source{.text = "#ifdef __CUBIND_HOST__\n#include <n.h>\n#include <errno.h>\n#endif",
                      .include_dirs = {"own"}};
  fs::create_directory("own");
  const Setting folders("CPATH", "early:late");
  write("late/n.h", "");
  write("other/n.h", "");
  EXPECT_TRUE(is_cached(source, kHost));
  for (const char* header : {"late/n.h", "early/n.h"}) {
    write(header, "// Changed");
    EXPECT_FALSE(hits(source, kHost)) << header;
  }
  write("early/unrelated.h", "");
  write("own/unrelated.h", "");
  EXPECT_TRUE(hits(source, kHost));
  // Only the C library includes this one.
  write("own/features.h", "#include_next <features.h>");
  EXPECT_FALSE(hits(source, kHost));
  const Setting changed("CPATH", "other:early:late");
  EXPECT_FALSE(hits(source, kHost));
}

TEST_F(CacheKey, AHeaderThatIsEditedDuringTheCompileIsNotCached) {
  const Setting compiler("CUBIND_HOST_CXX", write_compiler("echo '// Edited' > n.h"));
  const Source source{.text = "#include \"n.h\""};
  write("n.h", "");
  EXPECT_FALSE(hits(source, kHost));
  write("n.h", "");
  EXPECT_FALSE(hits(source, kHost));
}

TEST_F(CacheKey, AHeaderOnCpathThatIsEditedDuringTheCompileIsNotCached) {
  const Setting compiler("CUBIND_HOST_CXX", write_compiler("echo '// Edited' > system/n.h"));
  const Setting folders("CPATH", "system");
  write("system/n.h", "");
  EXPECT_FALSE(is_cached({.text = "#ifdef __CUBIND_HOST__\n#include <n.h>\n#endif"}, kHost));
}

TEST(KnownFlags, AreThoseThatNameNoFile) {
  for (const char* flags :
       {"--use_fast_math -O3 -DA=1 -std=c++20", "-ccbin=/usr/bin/g++", "-ccbin g++", "--ftz true",
        "-gencode arch=compute_90,code=sm_90", "-Xcompiler -fPIC,-Wall,-fopenmp", "--ptxas-options=-v,-O3",
        "-Xcudafe --diag_suppress=177"}) {
    EXPECT_TRUE(are_known_flags({{flags}})) << flags;
  }
  for (const char* flags : {"--options-file o",
                            "-optf=o",
                            "@o",
                            "-Iinc",
                            "-isystem inc",
                            "-include n.h",
                            "--preinclude=n.h",
                            "-ldir lib",
                            "--use-pch=a.pch",
                            "--ftz=true -optf o",
                            "-Xptxas -v,--options-file,o",
                            "-Xcompiler @o",
                            "-Xcompiler=-Wall,-Iinc",
                            "-Xcompiler -Wp,-include,n.h",
                            "--compiler-options=-O2 -imacros n.h",
                            "-Xcompiler --sysroot=root",
                            "-Xcompiler -specs=o",
                            "-Xcompiler -fplugin=a.so",
                            "-Xcompiler -Bbin",
                            "-Xcompiler -march=native",
                            "-Xcompiler \"-O2 -Iinc\"",
                            "-Xcudafe --preinclude=n.h",
                            "-Xcompiler",
                            "--a-flag-of-a-later-release"}) {
    EXPECT_FALSE(are_known_flags({{flags}})) << flags;
  }
}

class NvccCacheKey : public CacheKey {
 protected:
  void SetUp() override {
    if (!has_nvcc()) GTEST_SKIP() << "needs nvcc";
  }

  static Source for_nvcc(std::string_view text, std::vector<std::string> options = {}) {
    return {.text = cat(text, kArray), .options = std::move(options), .compiler = Compiler::Nvcc};
  }
};

TEST_F(NvccCacheKey, AUsersHeaderThatOnlyASystemHeaderIncludesIsFollowed) {
  const Setting folders("CPATH", path("system"));
  write("system/library.h", "#include <settings.h>");
  expect_to_follow(for_nvcc("#include <library.h>", {"-Iown"}), "own/settings.h");
}

TEST_F(NvccCacheKey, ANewHeaderThatWouldBeFoundIsSeen) {
  // The empty entry is the working folder.
  const Setting folders("CPATH", path("early") + "::late");
  write("late/library.h", "#if __has_include(<a/extra.h>)\n#define N 3\n#else\n#include <a/n.h>\n#endif");
  write("late/a/n.h", "#define N 1");
  const Source source = for_nvcc("#include <library.h>");
  EXPECT_EQ(size_of_x(source), 1);
  write("unrelated.h", "");
  write("late/a/unrelated.h", "");
  EXPECT_TRUE(hits(source));
  write("early/a/n.h", "#define N 2");
  EXPECT_EQ(size_of_x(source), 2);
  write("a/extra.h", "");
  EXPECT_EQ(size_of_x(source), 3);
}

TEST_F(NvccCacheKey, ANewHeaderInTheCompilersOwnFoldersIsSeen) {
  write("bin/g++",
        cat("#!/bin/sh\nexec '", host_cxx_program(), "' -idirafter '", path("system"), "' \"$@\""));
  fs::permissions(path("bin/g++"), fs::perms::owner_all);
  fs::last_write_time(parent_folder(write("system/a/other.h", "")), fs::file_time_type());
  const Source source = for_nvcc("#if __has_include(<a/n.h>)\n#define N 2\n#else\n#define N 1\n#endif",
                                 {"-ccbin", path("bin/g++")});
  EXPECT_EQ(size_of_x(source), 1);
  EXPECT_TRUE(hits(source));
  write("system/a/n.h", "");
  EXPECT_EQ(size_of_x(source), 2);
}

TEST_F(NvccCacheKey, AFileOfOptionsIsNeverStale) {
  const auto expect_fresh = [&](const Source& source) {
    write("options", "-DN=1");
    EXPECT_EQ(size_of_x(source), 1);
    write("options", "-DN=2");
    EXPECT_EQ(size_of_x(source), 2);
  };
  expect_fresh(for_nvcc("", {"--options-file", "options"}));
  const Setting flags("NVCC_APPEND_FLAGS", "-Xcompiler @options");
  expect_fresh(for_nvcc(""));
}

TEST_F(NvccCacheKey, ItsVariablesAndTheCompilerThatTheyNameCount) {
  // As conda sets it.
  const Setting compiler("NVCC_PREPEND_FLAGS", " -ccbin=" + write_compiler(""));
  const Source source = for_nvcc("");
  const Setting one("NVCC_APPEND_FLAGS", "-DN=1");
  EXPECT_TRUE(is_cached(source));
  const Setting two("NVCC_APPEND_FLAGS", "-DN=2");
  EXPECT_EQ(size_of_x(source), 2);
  const std::string before = nvcc_settings({});
  write_compiler("# Another release");
  EXPECT_NE(nvcc_settings({}), before);
}

}  // namespace
}  // namespace cubind
