#pragma once

namespace cubind_cli {

/// Prints what is installed, and the fix for what is not. True if a kernel compiles and runs on the default
/// device, and on every GPU.
bool doctor();

}  // namespace cubind_cli
