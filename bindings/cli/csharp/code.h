#pragma once

#include <string>

#include "api.h"

namespace cubind_cli::csharp {

/// Lines of C#, indented by their braces.
class Code {
 public:
  template <class... Parts>
  void line(const Parts&... parts) {
    text_ += cat(std::string(4 * depth_, ' '), parts..., '\n');
  }

  template <class... Parts>
  void open(const Parts&... parts) {
    line(parts...);
    line("{");
    ++depth_;
  }

  void close() {
    --depth_;
    line("}");
  }

  /// Parts what follows from what came before in the same block.
  void gap() {
    if (!text_.ends_with("{\n")) text_ += '\n';
  }

  template <class... Parts>
  void summary(const Parts&... parts) {
    gap();
    line("/// <summary>", parts..., "</summary>");
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace cubind_cli::csharp
