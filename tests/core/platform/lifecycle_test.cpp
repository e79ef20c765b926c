#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "compile/cuda/nvrtc.h"
#include "platform/folders.h"
#include "platform/lifecycle.h"
#include "support/compiling.h"

namespace cubind {
namespace {

/// Each test's process ends in a child, where a failure can only be a status.
class Exiting : public Compiling {
 protected:
  static void require(bool condition, const char* otherwise) {
    if (condition) return;
    (void)std::fputs(otherwise, stderr);
    std::_Exit(1);
  }

  static bool compiles(Target target = kHopper) try {
    compile({.text = "__global__ void k(float* p) { *p = sinf(p[1]); }"}, target);
    return true;
  } catch (const Error& error) {
    require(error.status() == Status::Unavailable, error.what());
    require(std::string_view(error.what()).starts_with("the process is exiting"), error.what());
    return false;
  }

  /// Returns once that thread is in the compiler.
  static void compile_in_background(Target target) {
    const std::uint64_t before = compiler_runs();
    worker = new std::thread([=] {
      for (int i = 0; i < 1000; ++i) {
        if (!compiles(target)) return;
      }
      require(false, "the thread was never refused");
    });
    while (compiler_runs() == before) std::this_thread::yield();
  }

  static void expect_background_stopped() {
    require(list_folder(environment_variable("TMPDIR").value_or("")).empty(), "a folder is left");
    worker->join();
  }

  static void block_exit_for_ever() {
    static std::atomic<bool> is_blocked;
    std::thread([] {
      const ExitBlocker blocker;
      is_blocked = true;
      for (;;) pause();
    }).detach();
    while (!is_blocked) std::this_thread::yield();
  }

  template <class Body>
  void in_child(const Body& body) {
    std::filesystem::create_directory(path("temporary"));
    const Setting temporary("TMPDIR", path("temporary"));
    EXPECT_EXIT((body(), std::exit(0)), testing::ExitedWithCode(0), "");
  }

  static inline std::thread* worker = nullptr;
};

TEST_F(Exiting, AnotherThreadsCompileEndsBeforeEvenTheLatestHandlerRuns) {
  for (const Target target : {kHopper, Target{}}) {
    in_child([&] {
      compile_in_background(target);
      (void)std::atexit(expect_background_stopped);
    });
  }
}

TEST_F(Exiting, AnExitFromAThreadOtherThanTheMainOneWaitsForACompile) {
  in_child([] {
    (void)std::atexit(expect_background_stopped);
    compiles();
    compile_in_background(kHopper);
    std::thread([] { std::exit(0); }).join();
  });
}

TEST_F(Exiting, AHandlerCanCompile) {
  in_child([] {
    compiles();
    (void)std::atexit([] { require(compiles() && compiles({}), "it was refused"); });
  });
}

TEST_F(Exiting, AHandlerThatRunsAfterNvrtcsOwnIsRefused) {
  in_child([] {
    (void)std::atexit([] { require(!compiles(), "it was not refused"); });
    compiles();
  });
}

TEST_F(Exiting, TheEndOfAThreadIsNoExit) {
  std::thread([] { compiles(); }).join();
  std::thread([] { EXPECT_TRUE(compiles()); }).join();
}

TEST_F(Exiting, ACompileThatNeverEndsIsGivenUpOn) {
  in_child([] {
    block_exit_for_ever();
    require(!begin_exit(std::chrono::milliseconds(1)), "the blocker was not seen");
    require(!begin_exit(std::chrono::hours(1)), "the blocker was not seen");
    std::_Exit(0);
  });
}

TEST_F(Exiting, AForkedChildWaitsNeitherForItsOwnBlockersNorForItsParents) {
  in_child([] {
    block_exit_for_ever();
    const ExitBlocker own;
    const pid_t child = fork();
    if (child == 0) std::_Exit(begin_exit({}) ? 0 : 1);
    int status = 0;
    require(waitpid(child, &status, 0) == child && status == 0, "the child would wait");
    std::_Exit(0);
  });
}

}  // namespace
}  // namespace cubind
