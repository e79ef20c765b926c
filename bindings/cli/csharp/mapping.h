#pragma once

#include <deque>
#include <map>
#include <optional>

#include "csharp/names.h"
#include "description.h"

namespace cubind_cli::csharp {

/// A struct or enum that the generated code defines.
struct Definition {
  const Type* type = nullptr;
  std::string name;
  /// The way to it in the program, as DeviceLayoutAttribute takes it.
  std::vector<std::uint32_t> route;
};

struct InlineArray {
  std::string name;
  std::string element;
  std::uint64_t count = 0;
};

/// The C# type for each C++ type of one program.
class Mapping {
 public:
  explicit Mapping(const Description& description);

  /// For a parameter or a global; nothing if C# has none.
  [[nodiscard]] std::optional<std::string> of_value(const Type* type) const;
  /// For a field. In an `exact` struct it takes just the device's bytes, and so a pointer is an address.
  std::string of_field(const Type& type, bool exact);

  /// Whether C# holds references where the type has pointers. Any other type has the device's exact layout.
  bool holds_references(const Type& type);

  [[nodiscard]] const std::vector<Definition>& definitions() const { return definitions_; }
  /// Those that `of_field` has given so far.
  [[nodiscard]] const std::deque<InlineArray>& arrays() const { return arrays_; }

 private:
  [[nodiscard]] std::string of_plain(const Type& type) const;
  [[nodiscard]] std::string of_pointer(const Type& pointer, int depth = 0) const;
  std::string array_of(const std::string& element, std::uint64_t count);

  Scope scope_{with_inherited({"Types"})};
  std::vector<Definition> definitions_;
  std::map<const Type*, std::string> names_;
  std::map<const Type*, bool> holds_references_;
  std::deque<InlineArray> arrays_;
};

/// The C# integer with an enum's values.
std::string underlying_type(const Type& enumeration);

/// The C# names of a record's fields, taken from `scope`.
std::vector<std::string> field_names(const std::vector<Member>& fields, Scope& scope);

}  // namespace cubind_cli::csharp
