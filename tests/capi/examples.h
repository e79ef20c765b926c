#pragma once

#include <deque>
#include <map>
#include <string>

#include "values.h"

namespace capi_test {

/// Any argument of the C API.
using Word = uint64_t;

template <typename T>
Word word(const T* pointer) {
  return reinterpret_cast<Word>(pointer);
}

struct Parameter {
  std::string function, type, name;
};

/// A good argument for each input of each function.
class Examples {
 public:
  Examples(cubind_device device, Handle module, const std::string& target);
  Examples(const Examples&) = delete;
  Examples& operator=(const Examples&) = delete;
  ~Examples();

  /// Does what must come before a good call of `function`.
  void prepare(const std::string& function);
  /// Throws if there is none: a function with a new kind of parameter needs an entry in examples.cpp.
  Word operator[](const Parameter& parameter) const;

  /// One live handle of each kind, by its type's name.
  const std::map<std::string, cubind_handle>& handles() const { return handles_; }

 private:
  cubind_handle keep(Handle handle) { return owned_.emplace_back(std::move(handle)); }
  template <typename T>
  Word keep(T value) {
    auto kept = std::make_shared<T>(std::move(value));
    storage_.push_back(kept);
    return word(kept.get());
  }
  void add_handles(cubind_device device, cubind_module module);
  void add_inputs();

  std::string target_, path_;
  std::deque<Handle> owned_;
  std::vector<std::shared_ptr<const void>> storage_;
  std::map<std::string, cubind_handle> handles_;
  /// By "function name", by "type name" or by "type": the first of these that is there.
  std::map<std::string, Word> words_;
};

/// Has a kernel and a type that the scripted driver knows too.
inline constexpr cubind_source example_source{.text = R"(
enum Mode { Fast };
struct Pair { int first, second; };
__device__ float* A;
__device__ Mode mode;
__device__ int total;
__global__ void take_second(int* out, Pair p) { *out = p.second; }
)"};

}  // namespace capi_test
