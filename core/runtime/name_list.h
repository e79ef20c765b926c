#pragma once

#include <span>
#include <string>
#include <vector>

namespace cubind {

/// Names as C takes them.
class NameList {
 public:
  explicit NameList(std::vector<std::string> names) : names_(std::move(names)) {
    for (const std::string& name : names_) pointers_.push_back(name.c_str());
  }
  NameList(const NameList&) = delete;
  NameList& operator=(const NameList&) = delete;
  [[nodiscard]] std::span<const char* const> names() const { return pointers_; }

 private:
  std::vector<std::string> names_;
  std::vector<const char*> pointers_;
};

}  // namespace cubind
