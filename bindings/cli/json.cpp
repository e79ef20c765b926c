#include <algorithm>
#include <nlohmann/json.hpp>

#include "report.h"

namespace cubind_cli {
namespace {

using Json = nlohmann::ordered_json;

Json name_of(const Type* type) { return type != nullptr ? Json(type->name) : Json(); }

const char* kind_name(cubind_kind kind) {
  constexpr std::array kNames = {"void", "scalar", "enum", "pointer", "array", "vector", "struct", "union"};
  return static_cast<std::size_t>(kind) < kNames.size() ? kNames[kind] : "opaque";
}

template <class Item, class Describe>
Json list_of(const std::vector<Item>& items, const Describe& describe) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json padding_of(const Type& record) {
  Json gaps = Json::array();
  std::vector<Member> fields = record.fields;
  std::ranges::stable_sort(fields, {}, &Member::offset);
  fields.push_back({.offset = record.bytes});
  std::uint64_t end = 0;
  for (const Member& field : fields) {
    if (field.offset > end) gaps.push_back({{"offset", end}, {"size", field.offset - end}});
    end = std::max(end, field.end());
  }
  return gaps;
}

Json field_json(const Member& field) {
  Json json = {{"name", field.name},
               {"type", name_of(field.type)},
               {"offset", field.offset},
               {"size", field.end() - field.offset}};
  if (field.bit_count != 0) {
    json["bit_offset"] = field.bit_offset;
    json["bit_count"] = field.bit_count;
  }
  return json;
}

Json type_json(const Declaration& named) {
  const Type& type = *named.type;
  Json json = {{"name", named.name},
               {"type", type.name},
               {"kind", kind_name(type.kind)},
               {"size", type.bytes},
               {"alignment", type.alignment}};
  if (type.is_record()) {
    json["fields"] = list_of(type.fields, field_json);
    json["padding"] = padding_of(type);
  }
  if (type.kind == CUBIND_KIND_ENUM) {
    json["enumerators"] = list_of(type.enumerators, [&](const auto& each) {
      return Json{
          {"name", each.first},
          {"value", type.is_signed() ? Json(each.second) : Json(static_cast<std::uint64_t>(each.second))}};
    });
  }
  return json;
}

Json kernel_json(const Declaration& kernel) {
  const auto parameter_json = [](const Member& parameter) {
    return Json{{"name", parameter.name}, {"type", name_of(parameter.type)}, {"size", parameter.bytes}};
  };
  return {{"name", kernel.name},
          {"parameters", list_of(kernel.parameters, parameter_json)},
          {"uses_dynamic_shared", kernel.uses_dynamic_shared}};
}

Json global_json(const Declaration& global) {
  return {{"name", global.name},
          {"type", name_of(global.type)},
          {"size", global.bytes},
          {"space", space_name(global.space)},
          {"const", global.is_const}};
}

}  // namespace

std::string json_report(const Description& description, const std::vector<std::string>& targets) {
  const Json report = {{"target", description.target},
                       {"targets", targets},
                       {"kernels", list_of(description.kernels, kernel_json)},
                       {"globals", list_of(description.globals, global_json)},
                       {"types", list_of(description.types, type_json)}};
  // An image's names may be any bytes.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace cubind_cli
