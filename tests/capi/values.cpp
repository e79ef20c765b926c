#include "values.h"

#include <stdexcept>
#include <string>

namespace capi_test {

void ok(cubind_status status) {
  if (status == CUBIND_OK) return;
  throw std::runtime_error("status " + std::to_string(status) + ": " + cubind_last_error());
}

Value Value::named(const char* new_name) const {
  Value copy = *this;
  copy.name = new_name;
  return copy;
}

Value Value::flagged(uint32_t new_flags) const {
  Value copy = *this;
  copy.flags |= new_flags;
  return copy;
}

Value pointer_to(cubind_buffer buffer) { return one(buffer, CUBIND_BUFFER); }

Value list(const std::vector<Value>& items) {
  Value value = many(plain(items), CUBIND_VALUE);
  value.storage = std::make_shared<std::pair<Value, std::vector<Value>>>(value, items);
  return value;
}

Value record(const std::vector<Value>& named_items) { return list(named_items).flagged(CUBIND_VALUE_RECORD); }

Value tuple(const std::vector<Value>& items) { return list(items).flagged(CUBIND_VALUE_TUPLE); }

std::vector<cubind_value> plain(const std::vector<Value>& items) { return {items.begin(), items.end()}; }

Handle struct_type(const std::vector<cubind_field>& fields, uint64_t bytes) {
  return make(cubind_type_struct, fields.data(), fields.size(), bytes);
}

cubind_buffer_info info_of(cubind_buffer buffer) {
  cubind_buffer_info info{sizeof info};
  ok(cubind_buffer_get_info(buffer, &info));
  return info;
}

Handle follow(cubind_buffer pointer) {
  Handle target;
  cubind_value destination{.type = CUBIND_BUFFER, .data = target.out()};
  ok(cubind_buffer_read(pointer, &destination, 0));
  return target;
}

}  // namespace capi_test
