#include "program/program_format.h"

#include <algorithm>
#include <set>

#include "program/digest.h"
#include "program/targets.h"
#include "program/type_format.h"
#include "reflect/name_check.h"
#include "types/limits.h"

namespace cubind {
namespace {

constexpr std::string_view kSignature = "\211cubind\n";
constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kChecksumOffset = kSignature.size() + sizeof kVersion;
constexpr std::size_t kHeaderSize = kChecksumOffset + sizeof(Checksum);

void write_names(WireWriter& out, const EntityName& entity) {
  out.text(entity.name);
  out.text(entity.symbol);
  out.number(entity.aliases.size());
  for (const std::string& alias : entity.aliases) out.text(alias);
  out.choice(entity.listed);
}

void read_names(WireReader& in, EntityName& entity) {
  entity.name = in.text();
  entity.symbol = in.text();
  for (std::uint64_t left = in.count(); left > 0; --left) entity.aliases.push_back(in.text());
  entity.listed = in.choice(true);
}

/// A flag for whether they are known, and then each range as its distance from the last one and its length.
void write_stored(WireWriter& out, const Parameter& parameter) {
  out.choice(parameter.stored.has_value());
  if (!parameter.stored) return;
  out.number(parameter.stored->size());
  std::uint64_t end = 0;
  for (const ByteRange& range : *parameter.stored) {
    out.number(range.begin - end);
    out.number(range.end - range.begin);
    end = range.end;
  }
}

void read_stored(WireReader& in, Parameter& parameter) {
  if (!in.choice(true)) return;
  std::vector<ByteRange>& stored = parameter.stored.emplace();
  for (std::uint64_t left = in.count(), end = 0; left > 0; --left) {
    const std::uint64_t begin = end + in.number(parameter.size - end);
    end = begin + in.number(parameter.size - begin);
    require_intact(begin < end, "a range of bytes is empty");
    stored.push_back({begin, end});
  }
}

void write_interface(WireWriter& whole, const Interface& interface) {
  TypeTableWriter types;
  WireWriter out;
  out.choice(interface.typed);
  out.number(interface.kernels.size());
  for (const KernelInfo& kernel : interface.kernels) {
    write_names(out, kernel);
    out.text(kernel.signature);
    out.choice(kernel.uses_dynamic_shared);
    out.choice(kernel.may_store_globals);
    out.number(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters) {
      out.text(parameter.name);
      out.number(types.number_of(parameter.type));
      out.number(parameter.size);
      write_stored(out, parameter);
    }
  }
  out.number(interface.globals.size());
  for (const GlobalInfo& global : interface.globals) {
    write_names(out, global);
    out.number(types.number_of(global.type));
    out.number(global.size);
    out.choice(global.space);
    out.choice(global.is_const);
  }
  out.number(interface.types.size());
  for (const NamedType& type : interface.types) {
    out.text(type.name);
    out.number(types.number_of(type.type));
    out.choice(type.listed);
  }
  types.write(whole);
  whole.bytes.insert(whole.bytes.end(), out.bytes.begin(), out.bytes.end());
}

/// Reads the type and size of a parameter or global.
template <class Holder>
void read_value(WireReader& in, const TypeTableReader& types, Holder& holder, std::uint64_t largest) {
  holder.type = types.read_reference(in);
  holder.size = in.number(largest);
  require_intact(holder.size != 0 && (holder.type == nullptr || holder.type->size == holder.size),
                 "a type does not fit what it describes");
}

std::shared_ptr<const Interface> read_interface(WireReader& in, std::uint32_t version) {
  auto interface = std::make_shared<Interface>();
  const TypeTableReader types(in, interface->arena);
  interface->typed = in.choice(true);
  for (std::uint64_t kernels = in.count(); kernels > 0; --kernels) {
    KernelInfo& kernel = interface->kernels.emplace_back();
    read_names(in, kernel);
    kernel.signature = in.text();
    kernel.uses_dynamic_shared = in.choice(true);
    if (version >= 2) kernel.may_store_globals = in.choice(true);
    for (std::uint64_t parameters = in.count(); parameters > 0; --parameters) {
      Parameter& parameter = kernel.parameters.emplace_back();
      parameter.name = in.text();
      read_value(in, types, parameter, UINT32_MAX);
      if (version >= 2) read_stored(in, parameter);
    }
  }
  for (std::uint64_t globals = in.count(); globals > 0; --globals) {
    GlobalInfo& global = interface->globals.emplace_back();
    read_names(in, global);
    read_value(in, types, global, kMostTypeBytes);
    global.space = in.choice(Space::Managed);
    global.is_const = in.choice(true);
  }
  for (std::uint64_t names = in.count(); names > 0; --names) {
    interface->types.push_back(
        {.name = in.text(), .type = types.read_reference(in), .listed = in.choice(true)});
    require_intact(interface->types.back().type != nullptr, "a named type is missing");
  }
  check_names(*interface);
  return interface;
}

/// In no order, since an interface is sorted and an image can hold one symbol twice.
using Sizes = std::multiset<std::pair<std::string, std::vector<std::uint64_t>>>;

template <class Lists>
std::pair<Sizes, Sizes> sizes_in(const Lists& lists) {
  std::pair<Sizes, Sizes> sizes;
  for (const KernelInfo& kernel : lists.kernels) {
    std::vector<std::uint64_t> row;
    row.reserve(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters) row.push_back(parameter.size);
    sizes.first.emplace(kernel.symbol, std::move(row));
  }
  for (const GlobalInfo& global : lists.globals) sizes.second.insert({global.symbol, {global.size}});
  return sizes;
}

/// The driver takes an image with no length, and the runtime copies as many bytes as the interface says.
void check_image(const Image& image) {
  if (image.format == ImageFormat::HostLibrary) {
    return require_intact(image.target == kHostTarget && !image.bytes.empty(),
                          "the host image is mislabelled");
  }
  const std::optional<Architecture> architecture = parse_architecture(image.target);
  const bool is_ptx = image.format == ImageFormat::Ptx;
  require_intact(architecture && architecture->is_virtual == is_ptx, "an image is mislabelled");
  require_intact(is_ptx ? as_text(image.bytes).ends_with('\0') : is_cubin(image.bytes),
                 "an image is of the wrong kind");
  require_intact(sizes_in(read_image(image)) == sizes_in(*image.interface),
                 "an image disagrees with its types");
}

}  // namespace

Bytes serialize(const Program& program) {
  WireWriter out;
  out.bytes.resize(kHeaderSize);
  out.text(program.log);
  out.number(program.images.size());
  for (const Image& image : program.images) {
    out.text(image.target);
    out.choice(image.format);
    out.blob(image.bytes);
    write_interface(out, *image.interface);
  }
  std::ranges::copy(as_bytes(kSignature), out.bytes.begin());
  store(&out.bytes[kSignature.size()], kVersion);
  store(&out.bytes[kChecksumOffset], checksum_of(ByteView(out.bytes).subspan(kHeaderSize)));
  return std::move(out.bytes);
}

bool is_serialized_program(ByteView bytes) { return as_text(bytes).starts_with(kSignature); }

std::shared_ptr<const Program> deserialize(ByteView bytes) {
  if (!is_serialized_program(bytes))
    fail(Status::BadImage, "these bytes are not a program that cubind saved");
  require_intact(bytes.size() >= kHeaderSize, "it ends early");
  const auto version = load<std::uint32_t>(&bytes[kSignature.size()]);
  require_intact(version != 0, "its format version is 0");
  if (version > kVersion) {
    fail(Status::Unsupported, "the program was saved in format ", version,
         ", but this cubind reads up to format ", kVersion, ". Update cubind, or compile and save it again.");
  }
  const ByteView body = bytes.subspan(kHeaderSize);
  require_intact(load<Checksum>(&bytes[kChecksumOffset]) == checksum_of(body), "its checksum is wrong");
  WireReader in(body);
  auto program = std::make_shared<Program>();
  program->log = in.text();
  for (std::uint64_t left = in.count(); left > 0; --left) {
    Image& image = program->images.emplace_back();
    image.target = in.text();
    image.format = in.choice(ImageFormat::HostLibrary);
    const ByteView code = in.blob();
    image.bytes.assign(code.begin(), code.end());
    image.interface = read_interface(in, version);
    check_image(image);
  }
  require_intact(in.at_end() && !program->images.empty(), "its list of images is wrong");
  return program;
}

}  // namespace cubind
