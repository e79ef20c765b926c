#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compile/source/unit.h"
#include "reflect/contents.h"

namespace cubind {

struct Translation {
  bool succeeded = false;
  std::string log;
  std::string ptx;
  Bytes cubin;                            ///< Empty for a virtual architecture.
  std::vector<std::string> symbols;       ///< One for each address that was asked for, or none at all.
  std::vector<std::string> system_paths;  ///< The folders and files that are not the user's.
  std::vector<std::string> files_read;    ///< Only nvcc tells.
};

enum class Purpose : std::uint8_t { Code, Types };

/// Runs the unit's compiler, NVRTC or nvcc, over it.
class Translator {
 public:
  static std::unique_ptr<Translator> of(const Unit& unit, Architecture architecture, Purpose purpose);
  virtual ~Translator() = default;

  /// Compiles the unit followed by `appendix`. `addresses`, such as "&scale<float>", are instantiated; the
  /// log places an error in one in `kNamesFile`, and quotes a line that ends with it. A compile for types
  /// gives their symbols.
  virtual Translation run(const std::string& appendix, std::span<const std::string> addresses) = 0;
};

/// NVRTC chose this name.
inline constexpr std::string_view kNamesFile = "__nv_name_map";

struct CompilerFacts {
  std::string name;
  int version = 0;                 ///< 13000 for 13.0.
  std::vector<int> architectures;  ///< In rising order.
};

CompilerFacts facts_of(const Toolkit& toolkit);

}  // namespace cubind
