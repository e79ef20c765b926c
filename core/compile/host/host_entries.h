#pragma once

#include <map>
#include <string>
#include <string_view>

#include "reflect/interface.h"

namespace cubind {

/// For each name declared in a named namespace and not outside all, that namespace: "sim::detail::".
using Scopes = std::map<std::string, std::string, std::less<>>;

Scopes find_scopes(std::string_view preprocessed);

/// The code that follows source number `number`, checks the sizes of its `own` kernels and globals, and
/// enters them in the tables of the `whole` module. Names are written as `own` has them unless `scopes` is
/// given. Then every kernel is also picked by its signature, and `extern "C"` names, whose symbols tell no
/// namespace, are looked up.
std::string host_entries(const Interface& own, const Interface& whole, std::size_t number,
                         const Scopes* scopes);

/// The code that defines those tables for `sources` sources, and exports them as `cubind_host_module`.
std::string host_tables(const Interface& whole, std::size_t sources);

/// The function that fills the tables, which must run when the module is loaded.
inline constexpr std::string_view kHostInitialiser = "__cubind_initialise";

/// A source with each `<<<...>>>` blanked, so that a launch from host code parses as a call.
std::string without_launch_syntax(std::string text);

}  // namespace cubind
