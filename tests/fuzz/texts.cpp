// The harnesses for text: symbol paths, type names, and the scan of a source for its includes.

#include <algorithm>

#include "compile/source/scan.h"
#include "compile/source/source_text.h"
#include "harness.h"
#include "reflect/contents.h"
#include "types/agree.h"
#include "types/host_types.h"
#include "types/path.h"

namespace cubind::fuzz {
namespace {

std::vector<Bytes> as_seeds(std::initializer_list<std::string_view> texts) {
  std::vector<Bytes> seeds;
  for (const std::string_view text : texts) seeds.emplace_back(as_bytes(text).begin(), as_bytes(text).end());
  return seeds;
}

void run_path(ByteView input) {
  const std::string_view path = as_text(input);
  const std::size_t length = root_length(path);
  const Interface& interface = sample_interface();
  const GlobalInfo& global = interface.globals[find_global(interface, path.substr(0, length))];
  const Part part = follow_path(share(nullptr, global.type), path, length);
  require(part.offset <= global.size && part.size() <= global.size - part.offset, "a path leaves its global");
}

std::vector<Bytes> path_seeds() {
  return as_seeds({"sim::head.parts.lo", "sim::head.Rest", "sim::head.v[1]->x", "sim :: head.next.tag",
                   "sim::grid[1:][0].cells[ 1 ].m[:2][1][0:3]", "sim::grid[2].either.whole"});
}

void run_type_name(ByteView input) {
  const auto find = [](std::string_view name) {
    return share(nullptr, &find_type(sample_interface(), name));
  };
  accepted([&] { find_kernel(sample_interface(), as_text(input)); });
  const TypeRef type = parse_type(as_text(input), find);
  const Type* leaf = type.get();
  while (leaf->name.empty() && leaf->element != nullptr) leaf = leaf->element;
  if (leaf->name.empty()) return;
  TypeRef again;
  require(accepted([&] { again = parse_type(spell(*type), find); }), "a type's own spelling is refused");
  require(agree(*type, *again) && spell(*again) == spell(*type), "a type's spelling names another type");
}

std::vector<Bytes> type_name_seeds() {
  return as_seeds({"const float* const*", "sim::Node[4][ 2 ]", "unsigned long long const", "std::uint8_t*[3]",
                   "struct Grid*", "complex<float>", "Either", "const int (*)[4]",
                   "scale<float>(float*, sim::Node)"});
}

void run_scan(ByteView input) {
  const std::string text = decode_text(as_text(input), "it");
  const Scan scan = scan_text(text);
  require(std::ranges::none_of(scan.inclusions, &std::string::empty, &Inclusion::name),
          "a header has no name");
  // An include that is missed leaves a stale program in the cache.
  const Scan longer = scan_text("#include <first.h>\n" + text);
  require(
      longer.inclusions.size() == scan.inclusions.size() + 1 && longer.is_predictable == scan.is_predictable,
      "one include hides another");
}

std::vector<Bytes> scan_seeds() {
  using namespace std::string_view_literals;
  return as_seeds(
      {"#ifndef A\n#include \"a.h\" // one\n  # /* two */ inc\\\nlude <b/c.h>\r\n#endif\n%:import X",
       "#if __has_include(<x.h>) && 1'000\n#error don't\n#endif\nauto s = u8R\"a(\n)a\" __TIME__;",
       "// c:\\ \n#include <a.h>\n?\?=define H(x) <x.h> ?\?/\n\n#ifdef __has_include\n#include H(b)",
       "namespace a::b { struct alignas(16) S final : B { enum class E : int {}; }; }",
       "extern \"C\" { typedef struct { char c = '\\''; } T; } template <class T> union U {};",
       "\xff\xfe#\0i\0f\0\x3d\xd8\x00\xde"sv, "\xfe\xff\0a\xd8\x3d\xde\x00"sv});
}

}  // namespace

const Harness kPath{"path", run_path, path_seeds};
const Harness kTypeName{"type_name", run_type_name, type_name_seeds};
const Harness kScan{"scan", run_scan, scan_seeds};

}  // namespace cubind::fuzz
