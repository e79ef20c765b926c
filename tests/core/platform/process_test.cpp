#include "platform/process.h"

#include <pthread.h>

#include <csignal>

#include "support/compiling.h"

namespace cubind {
namespace {

TEST(Processes, GiveBothOutputsAndTheExitCode) {
  const ProcessResult result =
      run_process(std::vector<std::string>{"sh", "-c", "echo a; echo b >&2; exit 3"});
  EXPECT_EQ(result.output, "a\nb\n");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_TRUE(
      refused([] { run_process(std::vector<std::string>{"/absent"}); }, Status::Unavailable, {"/absent"}));
}

// OpenBLAS's handler deadlocks while another thread uses it.
TEST(Processes, StartWithoutRunningOtherLibrariesForkHandlers) {
  static int forks = 0;
  ASSERT_EQ(pthread_atfork([] { ++forks; }, nullptr, nullptr), 0);
  const int before = forks;
  EXPECT_EQ(run_process(std::vector<std::string>{"true"}).exit_code, 0);
  EXPECT_EQ(forks, before);
}

/// The system then discards the exit status of every child.
class IgnoringSigchld : public Compiling {
 protected:
  ~IgnoringSigchld() override { (void)std::signal(SIGCHLD, before_); }

 private:
  void (*before_)(int) = std::signal(SIGCHLD, SIG_IGN);
};

TEST_F(IgnoringSigchld, TheHostCompilersFailureKeepsItsLog) {
  const auto says = [](const char* text, std::string_view why) {
    return refused([&] { compile({.text = text}, Target{}); }, Status::Unsupported, {why, "failed:"});
  };
  EXPECT_TRUE(says("#ifdef __CUBIND_HOST__\nint x = oops;\n#endif", "oops"));
  EXPECT_TRUE(says("#ifdef __CUBIND_HOST__\n#error unwanted\n#endif", "unwanted"));
  EXPECT_TRUE(
      says("#ifdef __CUBIND_HOST__\nvoid absent();\n#else\n#define absent()\n#endif\n"
           "__global__ void k() { absent(); }",
           "undefined"));
}

TEST_F(IgnoringSigchld, ASourceThatNeedsTheHostCompilersSecondTryGetsIt) {
  EXPECT_NO_THROW(compile({.text = "__global__ void y1(int* out) { *new (out) int = 2; }"}, Target{}));
}

TEST_F(IgnoringSigchld, NvccCompilesAndItsFailureKeepsItsLog) {
  if (!has_nvcc()) GTEST_SKIP() << "needs nvcc";
  EXPECT_EQ(global(reflect({.text = "__device__ char x[3];", .compiler = Compiler::Nvcc}), "x").size, 3);
  for (const char* text : {"__device__ oops x;", "__global__ void k() { asm(\"oops;\"); }"}) {
    EXPECT_TRUE(refused([&] { reflect({.text = text, .compiler = Compiler::Nvcc}); }, Status::CompileFailed,
                        {"oops"}));
  }
  const Source warned{.text = "__global__ void k() { int oops; }",
                      .options = {"-Werror=all-warnings"},
                      .compiler = Compiler::Nvcc};
  EXPECT_TRUE(refused([&] { reflect(warned); }, Status::CompileFailed, {"oops"}));
}

}  // namespace
}  // namespace cubind
