#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compile/source/unit.h"
#include "platform/files.h"

namespace cubind {

/// The text of each header that cubind supplies to NVRTC, by name.
std::map<std::string, std::string> bridges_for(const Toolkit& toolkit);

/// Where a compile of a unit finds headers: the user's, the toolkit's, and a bridge for each standard header,
/// of which NVRTC has none.
class HeaderSearch {
 public:
  explicit HeaderSearch(const Unit& unit);

  std::vector<std::string> folders;                            ///< In order.
  std::vector<std::string> system_folders;                     ///< Those whose contents are not the user's.
  std::vector<std::pair<std::string, std::string>> in_memory;  ///< Name, text.

 private:
  void add_bridges(const Unit& unit);

  std::optional<TemporaryFolder> bridge_folder_;
};

}  // namespace cubind
