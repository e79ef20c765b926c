#pragma once

#include <memory>

#include "compile/cuda/translator.h"

namespace cubind {

/// Takes only nvcc's device pass, so a source's host code is never even built.
std::unique_ptr<Translator> nvcc_translator(const Unit& unit, Architecture architecture, Purpose purpose);

}  // namespace cubind
