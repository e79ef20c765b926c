#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "reflect/interface.h"

namespace cubind {

/// For each name declared in a named namespace and not outside all, that namespace: "sim::detail::".
using Scopes = std::map<std::string, std::string, std::less<>>;

Scopes find_scopes(std::string_view preprocessed);

/// The code that follows a source, checks its sizes, and exports its kernels and globals as
/// `cubind_host_module`. Names are written as the interface has them unless `scopes` is given. Then every
/// kernel is also picked by its signature, and `extern "C"` names, whose symbols tell no namespace, are
/// looked up.
std::string host_entries(const Interface& interface, std::span<const std::uint64_t> max_threads,
                         const Scopes* scopes);

}  // namespace cubind
