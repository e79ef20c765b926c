#include <algorithm>

#include "base/text.h"
#include "compile/source/options.h"

namespace cubind {
namespace {

/// The flags of nvcc, NVRTC, ptxas and the front end, without their dashes.
constexpr std::string_view kKnownNames =
    // The language
    " std x restrict expt-relaxed-constexpr extended-lambda expt-extended-lambda device-int128"
    " device-float128 default-device device-as-default-execution-space builtin-move-forward"
    " builtin-initializer-list minimal ftemplate-depth no-exceptions noeh default-stream define-macro"
    " undefine-macro no-source-include static-global-template-stub device-entity-has-hidden-visibility"
    // The code
    " arch gpu-architecture code gpu-code gencode generate-code m64 machine rdc relocatable-device-code dc"
    " device-c dw device-w ewp extensible-whole-program use_fast_math ftz prec-div prec-sqrt fmad"
    " maxrregcount extra-device-vectorization dopt optimize opt-level Ofc Ofast-compile jtd"
    " jump-table-density device-stack-protector keep-device-functions frandom-seed dlcm def-load-cache dscm"
    " def-store-cache allow-expensive-optimizations register-usage-level"
    // Debug data
    " g debug G device-debug lineinfo generate-line-info src-in-ptx source-in-ptx version-ident dQ"
    // The log
    " w disable-warnings v verbose res-usage resource-usage opt-info optimization-info err-no no-err-no"
    " display-error-number no-display-error-number display_error_number brief-diag brief-diagnostics"
    " diag-error diag-suppress diag-warn diag_error diag_suppress diag_warning ftemplate-backtrace-limit"
    " Werror warning-as-error Wreorder Wdefault-stream-launch Wmissing-launch-bounds"
    " Wext-lambda-captures-this Wno-deprecated-declarations Wno-deprecated-gpu-targets warn-spills"
    " warn-on-spills warn-lmem-usage warn-on-local-memory-usage warn-double-usage"
    " warn-on-double-precision-use"
    // How the compiler runs
    " ccbin compiler-bindir allow-unsupported-compiler t threads split-compile no-cache modify-stack-limit ";

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
}

bool is_known_word(std::string_view word) {
  // Any other word with no dash is the value of the flag before it.
  if (!word.starts_with('-')) return !word.starts_with('@');
  if (starts_with_any(word, {"-D", "-U", "-O"})) return true;
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  return kKnownNames.find(cat(" ", word.substr(0, word.find('=')), " ")) != std::string_view::npos;
}

}  // namespace

bool are_known_flags(std::span<const std::string> flags) {
  const std::vector<std::string> words = split_at_any(join(flags, " "));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word.find_first_of("\"'`$\\") != std::string::npos) return false;
    const std::string name = word.substr(0, word.find('='));
    const bool for_cxx = name == "-Xcompiler" || name == "--compiler-options";
    if (!for_cxx && name != "-Xptxas" && name != "--ptxas-options" && name != "-Xcudafe") {
      if (!is_known_word(word)) return false;
      continue;
    }
    if (name == word && ++i == words.size()) return false;
    const std::vector<std::string> passed_on =
        split_at_any(name == word ? words[i] : word.substr(name.size() + 1), ",");
    if (!std::ranges::all_of(passed_on, for_cxx ? is_known_cxx_flag : is_known_word)) return false;
  }
  return true;
}

bool is_known_cxx_flag(std::string_view flag) {
  if (flag.starts_with("-f")) {
    if (flag.find('=') != std::string_view::npos) {
      return starts_with_any(flag,
                             {"-fvisibility=", "-fsanitize=", "-ffp-contract=", "-fdiagnostics-color="});
    }
    return !starts_with_any(flag, {"-fprofile", "-fauto-profile", "-fbranch-prob", "-fmodule", "-fplugin"});
  }
  // -Wp, and the like hand on flags of any kind, and "native" depends on the machine.
  if (flag == "-Wp" || flag.find(',') != std::string_view::npos || flag.ends_with("=native")) return false;
  return flag == "-w" || flag == "-pipe" || flag == "-pthread" ||
         starts_with_any(flag, {"-D", "-U", "-O", "-W", "-g", "-m", "-std=", "-pedantic"});
}

}  // namespace cubind
