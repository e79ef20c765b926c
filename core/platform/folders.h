#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cubind {

// std::filesystem's queries throw for a folder that cannot be read, which to a search only means "not here".
// These never throw, and like the rest of the core they keep paths as UTF-8 strings.

bool is_regular_file(const std::string& path);
bool is_folder(const std::string& path);
/// The names in a folder, sorted.
std::vector<std::string> list_folder(const std::string& path);
/// "a/b" for "a/b/c", and "." for "c".
std::string parent_folder(const std::string& path);
/// Absolute, with links resolved. A path that does not exist comes back as it is.
std::string real_path(const std::string& path);
/// As `real_path`, but a file that is itself a link stays one.
std::string in_real_folder(const std::string& path);
/// The path, size and time of a file or folder, as text that changes when it is replaced or edited.
std::string stamp_of(const std::string& path);

bool is_writable(const std::string& path);
/// Creates the folder if need be. True if it is this user's and nobody else can write to it.
bool make_private_folder(const std::string& path);

/// Where this user's programs keep their caches.
std::optional<std::string> user_cache_folder();

/// The folders in an environment variable such as PATH.
std::vector<std::string> folders_in_variable(const char* name);

/// The library or program file that holds `address`; empty if unknown.
std::string file_holding(const void* address);
/// The file that holds cubind itself.
std::string own_file();
/// The running program as it was started, links unresolved: a virtual environment's python is a link.
std::string program_file();

}  // namespace cubind
