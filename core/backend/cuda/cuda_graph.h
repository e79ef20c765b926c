#pragma once

#include "backend/cuda/streams.h"

namespace cubind {

/// Builds the graph node by node. A stream capture would be broken by any free that a collector made
/// meanwhile.
std::unique_ptr<Replay> build_cuda_graph(Streams& streams, std::span<const Command> commands);

}  // namespace cubind
