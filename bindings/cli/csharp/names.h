#pragma once

#include <set>
#include <string>
#include <vector>

namespace cubind_cli::csharp {

/// "sim::step_all" gives SimStepAll, "MAX_N" MaxN, and "add(float*, int)" AddFloatPtrInt.
std::string pascal_case(const std::string& name);
std::string camel_case(const std::string& name);

bool is_identifier(const std::string& name);
/// With an @ if it is a keyword.
std::string escaped(const std::string& identifier);
/// As the library compares the names of fields: without case and underscores.
std::string folded(const std::string& name);

std::string string_literal(const std::string& text);
/// C++ inside a documentation comment.
std::string code_in_docs(const std::string& text);

/// The names in one C# class, struct, enum or parameter list.
class Scope {
 public:
  explicit Scope(std::set<std::string> reserved = {}) : taken_(std::move(reserved)) {}

  /// A name in C#'s style for each C++ name. Those that would be confused all keep their C++ spelling, so
  /// that which gets which does not depend on their order.
  std::vector<std::string> add_all(const std::vector<std::string>& names,
                                   std::string (*style)(const std::string&) = pascal_case);
  /// `wanted`, with as many underscores after it as make it new.
  std::string add(std::string wanted);

 private:
  std::set<std::string> taken_;
};

/// The members that every class and struct inherits, and `own`.
std::set<std::string> with_inherited(std::set<std::string> own);

}  // namespace cubind_cli::csharp
