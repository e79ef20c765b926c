#include "reflect/contents.h"

#include "reflect/names.h"
#include "types/limits.h"

namespace cubind {

KernelInfo& ImageContents::add_kernel(std::string_view symbol) {
  KernelInfo& kernel = kernels.emplace_back();
  kernel.symbol = symbol;
  CppName name = cpp_name(kernel.symbol);
  kernel.name = std::move(name.name);
  kernel.signature = std::move(name.signature);
  kernel.listed = !is_reserved_name(kernel.name);
  return kernel;
}

GlobalInfo& ImageContents::add_global(std::string_view symbol, std::uint64_t size, Space space) {
  GlobalInfo& global = globals.emplace_back();
  global.symbol = symbol;
  global.name = cpp_name(global.symbol).name;
  if (size > kMostTypeBytes) refuse_damaged("image", "'", symbol, "' takes ", size, " bytes");
  global.size = size;
  global.space = space;
  // Static locals (_ZZ), virtual tables (_ZT) and guards (_ZG) are not the user's to set.
  const bool special = symbol.starts_with("_ZZ") || symbol.starts_with("_ZT") || symbol.starts_with("_ZG");
  global.listed = !special && !is_reserved_name(global.name);
  return global;
}

ByteView checked_part(ByteView whole, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  if (offset > whole.size() || size > whole.size() - offset) {
    fail(Status::BadImage, "the image is truncated or damaged: ", what, " needs ", counted(size, "byte"),
         " at offset ", offset, " of ", whole.size(), ". Build or copy it again.");
  }
  return whole.subspan(offset, size);
}

}  // namespace cubind
