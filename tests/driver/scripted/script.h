// What a test can ask of the scripted driver, a libcuda.so.1 with no GPU behind it.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace scripted {

struct Setup {
  int version = 13000;
  int devices = 1;
  bool pools = true;
  std::uint64_t memory = std::uint64_t{256} << 20;
  CUresult init = CUDA_SUCCESS;
  std::string missing_function;
};

/// Must come before the library's first use of the driver.
void set_up(const Setup& setup);

struct Failure {
  std::uint64_t call = 0;  ///< Counted from 1, from now on. 0 for no failure.
  bool lasting = false;
  CUresult result = CUDA_ERROR_UNKNOWN;
  /// Only this function counts. If empty all do, but those that get and set the current context.
  std::string function;
};

/// A wait or a clean-up that fails has still done its work, as it has in a context that is lost.
void plan(const Failure& failure);
/// Ends the plan, and names the first call that it failed, if any.
std::string heal();

/// The next calls to `function` wait for one another, until that many threads are in it at once.
void plan_meeting(const std::string& function, int threads);
/// Whether they all came. If they do not, the others give up after a minute.
bool has_met();

/// How often a function such as "cuGraphLaunch" has been called.
std::uint64_t calls_to(const std::string& function);

/// What exists now, on all devices.
struct Census {
  std::uint64_t calls = 0;
  std::uint64_t contexts = 0;
  std::uint64_t pools = 0;
  std::uint64_t streams = 0;
  std::uint64_t untimed_events = 0;
  std::uint64_t staging_bytes = 0;  ///< Pinned in blocks of 1 MiB or more.
  std::uint64_t stalled = 0;        ///< Launches of stall() that nothing has blocked on.
  std::vector<std::string> others;  ///< The kind of each thing that is not counted above.
};

Census census();

/// Each call so far that a real driver might have punished.
std::vector<std::string> misuses();

// What another library in the process can do.
CUcontext current_context();
/// Makes a context that is no device's primary one, and makes it current.
CUcontext enter_new_context();
/// A non-blocking stream.
std::uint64_t create_stream(int device);
CUdeviceptr allocate(int device, std::uint64_t size);
void put(std::uint64_t stream, CUdeviceptr address, int value);
/// Blocks until the stream has got that far.
int get(std::uint64_t stream, CUdeviceptr address);

}  // namespace scripted
#pragma GCC visibility pop
