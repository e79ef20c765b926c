#pragma once

#include "backend/cuda/streams.h"

namespace cubind {

std::unique_ptr<Texture> make_cuda_texture(Streams& streams, const TextureSource& source,
                                           const Sampling& sampling);

}  // namespace cubind
