#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "reflect/contents.h"
#include "reflect/names.h"
#include "reflect/ptx/ending.h"
#include "reflect/ptx/tokens.h"
#include "types/limits.h"

namespace cubind {
namespace {

/// The number at the start of `text`; 0 if there is none.
int leading_number(std::string_view text) {
  std::uint16_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// 4 for ".f32" and ".f16x2"; 0 for what is no data type.
std::uint64_t size_of_type(std::string_view directive) {
  if (directive.size() < 3 || directive[0] != '.') return 0;
  if (std::string_view("bsuf").find(directive[1]) == std::string_view::npos) return 0;
  const std::uint64_t size = leading_number(directive.substr(2)) / 8;
  return directive.ends_with("x2") ? 2 * size : size;
}

/// PTX 8.x came with CUDA 12.x, and 9.x with 13.x. From 8.6 to 8.8 the minor numbers lag by one.
int cuda_version_of(std::string_view isa) {
  const int major = leading_number(isa);
  const int minor = leading_number(isa.substr(isa.find('.') + 1));
  return major < 8 ? 0 : (major + 4) * 1000 + (major == 8 && minor >= 6 ? minor + 1 : minor) * 10;
}

class PtxReader {
 public:
  explicit PtxReader(std::string_view text) : tokens_(text) {}

  ImageContents read() {
    std::string_view last;
    while (!tokens_.peek().empty()) {
      const std::string_view token = tokens_.take();
      ending_.note(token);
      if (token == ".version") {
        contents_.cuda_version = cuda_version_of(tokens_.take());
      } else if (token == ".target") {
        read_target();
      } else if (token == ".file") {
        read_file_name();
      } else if (token == ".section") {
        read_section();
        ending_.close();
      } else if (token == ".entry" || token == ".func") {
        read_function(token == ".entry", last);
        ending_.close();
      } else if (token == ".global" || token == ".const" || token == ".shared") {
        read_variables(token, last);
        ending_.close();
      }
      last = token;
    }
    if (contents_.architecture.number == 0) tokens_.refuse("a .target directive");
    ending_.check(tokens_);
    mark_dynamic_shared();
    return std::move(contents_);
  }

 private:
  struct Qualifiers {
    std::uint64_t size = 0;  ///< 0 for a texture, sampler or surface.
    bool managed = false;
  };

  void read_target() {
    const std::string_view name = tokens_.peek();
    const int number = leading_number(name.substr(name.find('_') + 1));
    if (number == 0) tokens_.refuse("an architecture");
    contents_.architecture = {
        .number = number, .variant = is_digit(name.back()) ? '\0' : name.back(), .is_virtual = true};
  }

  void read_file_name() {
    const std::uint64_t number = tokens_.take_number();
    const std::string_view quoted = tokens_.take();
    ending_.note(quoted);
    if (quoted.size() >= 2) contents_.files[number] = quoted.substr(1, quoted.size() - 2);
  }

  /// Labels are left 0: types refer to each other by plain offsets, and addresses are of no use here.
  void read_section() {
    Bytes& bytes = contents_.debug_sections[std::string(tokens_.take())];
    tokens_.expect("{");
    while (!tokens_.take_if("}")) {
      const std::uint64_t size = std::min<std::uint64_t>(size_of_type(tokens_.take()), 8);
      if (size == 0) continue;
      do {
        const std::string_view first = tokens_.peek();
        const bool is_label = first.empty() || (first != "-" && !is_digit(first[0]));
        const std::uint64_t value = is_label ? 0 : tokens_.take_number();
        if (is_label) tokens_.take();
        while (tokens_.take_if("+") || tokens_.take_if("-")) tokens_.take();
        for (std::uint64_t i = 0; i < size; ++i) bytes.push_back(static_cast<std::byte>(value >> (8 * i)));
      } while (tokens_.take_if(","));
    }
  }

  Qualifiers read_qualifiers() {
    Qualifiers result;
    std::uint64_t lanes = 1;
    while (tokens_.peek().starts_with('.')) {
      const std::string_view token = tokens_.take();
      if (token == ".align") tokens_.take_number();
      if (token == ".attribute") result.managed = skip_parentheses(".managed");
      if (token == ".v2" || token == ".v4" || token == ".v8") lanes = leading_number(token.substr(2));
      result.size = std::max(result.size, size_of_type(token));
    }
    result.size *= lanes;
    return result;
  }

  /// Returns whether `wanted` was inside.
  bool skip_parentheses(std::string_view wanted = {}) {
    bool seen = false;
    tokens_.expect("(");
    for (int depth = 1; depth > 0;) {
      const std::string_view token = tokens_.take();
      depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
      seen = seen || token == wanted;
    }
    return seen;
  }

  /// 0 where an extent is left out.
  std::uint64_t read_extents(std::uint64_t size) {
    while (tokens_.take_if("[")) {
      const std::uint64_t count = tokens_.peek() == "]" ? 0 : tokens_.take_number();
      if (count != 0 && size > kMostTypeBytes / count) tokens_.refuse("a size that fits in memory");
      size *= count;
      tokens_.expect("]");
    }
    return size;
  }

  void note_linkage(std::string_view name, std::string_view directive, std::uint64_t size) {
    if (directive != ".extern" && directive != ".visible" && directive != ".weak" && directive != ".common")
      return;
    const Binding binding = directive == ".extern"    ? Binding::Undefined
                            : directive == ".visible" ? Binding::Strong
                                                      : Binding::Weak;
    contents_.linkages.push_back({std::string(name), binding, size});
  }

  void read_variables(std::string_view space, std::string_view linkage) {
    const bool is_extern = linkage == ".extern";
    const Qualifiers qualifiers = read_qualifiers();
    do {
      const std::string_view name = tokens_.take();
      std::uint64_t size = read_extents(qualifiers.size);
      users_.try_emplace(name);
      if (tokens_.take_if("=")) {
        const std::uint64_t values = read_initialiser(name);
        if (size == 0) size = values * qualifiers.size;
      }
      if (space != ".shared") note_linkage(name, linkage, size);
      if (space == ".shared") {
        if (is_extern) dynamic_arrays_.push_back(name);
      } else if (!is_extern && size != 0) {
        contents_.add_global(name, size,
                             qualifiers.managed  ? Space::Managed
                             : space == ".const" ? Space::Constant
                                                 : Space::Device);
      }
    } while (tokens_.take_if(","));
    tokens_.expect(";");
  }

  /// Returns the number of values.
  std::uint64_t read_initialiser(std::string_view owner) {
    std::uint64_t values = 1;
    for (int depth = 0; depth > 0 || (tokens_.peek() != ";" && tokens_.peek() != ",");) {
      const std::string_view token = tokens_.take();
      depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
      values += static_cast<int>(token == ",");
      note_use(token, owner);
    }
    return values;
  }

  void read_function(bool is_kernel, std::string_view linkage) {
    read_qualifiers();
    if (tokens_.peek() == "(") skip_parentheses();
    const std::string_view name = tokens_.take();
    // Launching a kernel from the device does not pass shared memory on, so uses of kernels do not count.
    if (!is_kernel) users_.try_emplace(name);
    std::vector<Parameter> parameters;
    if (tokens_.take_if("(") && !tokens_.take_if(")")) {
      do {
        const Qualifiers qualifiers = read_qualifiers();
        tokens_.take();
        const std::uint64_t size = read_extents(qualifiers.size);
        if (is_kernel && (size == 0 || size > UINT16_MAX)) tokens_.refuse("a parameter that can be passed");
        parameters.push_back({.size = size});
      } while (tokens_.take_if(","));
      tokens_.expect(")");
    }
    if (linkage == ".extern") note_linkage(name, linkage, 0);
    std::uint64_t max_threads = 0;
    while (!tokens_.take_if("{")) {
      const std::string_view token = tokens_.take();
      if (token == ";") return;
      if (token == ".maxntid" || token == ".reqntid") {
        max_threads = tokens_.take_number();
        while (tokens_.take_if(",")) max_threads *= tokens_.take_number();
      }
      while (token == ".pragma" && tokens_.take() != ";") {
      }
    }
    read_body(name);
    note_linkage(name, linkage, 0);
    if (!is_kernel) return;
    KernelInfo& kernel = contents_.add_kernel(name);
    kernel.parameters = std::move(parameters);
    kernel.max_threads = max_threads;
  }

  void read_body(std::string_view owner) {
    for (int depth = 1; depth > 0;) {
      const std::string_view token = tokens_.take();
      depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
      const bool is_instruction = tokens_.attached() && tokens_.peek().starts_with('.');
      if (!is_instruction) note_use(token, owner);
    }
  }

  void note_use(std::string_view token, std::string_view user) {
    if (!is_word_letter(token[0]) || is_digit(token[0])) return;
    const auto found = users_.find(token);
    if (found != users_.end()) found->second.push_back(user);
  }

  void mark_dynamic_shared() {
    std::unordered_set<std::string_view> reached;
    for (std::vector<std::string_view> pending = dynamic_arrays_; !pending.empty();) {
      const std::string_view name = pending.back();
      pending.pop_back();
      if (!reached.insert(name).second) continue;
      const std::vector<std::string_view>& users = users_[name];
      pending.insert(pending.end(), users.begin(), users.end());
    }
    for (KernelInfo& kernel : contents_.kernels) kernel.uses_dynamic_shared = reached.contains(kernel.symbol);
  }

  PtxTokens tokens_;
  PtxEnding ending_;
  ImageContents contents_;
  /// For each variable and device function, those that mention it.
  std::unordered_map<std::string_view, std::vector<std::string_view>> users_;
  std::vector<std::string_view> dynamic_arrays_;
};

}  // namespace

bool is_ptx(std::string_view text) { return PtxTokens(text).peek() == ".version"; }

// The driver stops at the first NUL, so what follows one must not be described.
ImageContents read_ptx(std::string_view text) { return PtxReader(text.substr(0, text.find('\0'))).read(); }

}  // namespace cubind
