// The harness for host types and values. Its input is a series of choices, from which it describes them as a
// C caller would. A description may be nonsense, but the memory that it names is really there.

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <utility>

#include "harness.h"
#include "types/builtin.h"
#include "types/convert.h"
#include "types/host_types.h"
#include "types/infer.h"

namespace cubind::fuzz {
namespace {

constexpr std::uint64_t kMostBytes = 1 << 14;
constexpr std::array kNames = {"x", "y", "X", "m", "tag", "lo", "whole", "Low", "Mode::High", "sim::Top", ""};

class Choices {
 public:
  explicit Choices(ByteView input) : rest_(input) {}

  /// 0 once the input is spent.
  std::uint64_t below(std::uint64_t limit) {
    if (rest_.empty()) return 0;
    return static_cast<std::uint64_t>(std::exchange(rest_, rest_.subspan(1))[0]) % limit;
  }

  /// Mostly small, and otherwise at or just below a power of two.
  std::uint64_t length() {
    const std::uint64_t choice = below(256);
    return choice < 192 ? (choice + 1) % 5 : (std::uint64_t{1} << (choice - 192)) - below(3);
  }

 private:
  ByteView rest_;
};

class Caller final : public Resolver {
 public:
  explicit Caller(ByteView input) : choose_(input) {
    types_.push_back(share_builtin(value_type()));
    for (int i = 1; i <= static_cast<int>(Scalar::Char16); ++i) {
      types_.push_back(share_builtin(scalar_type(static_cast<Scalar>(i))));
    }
    for (const Type* type : {&string_type(), &buffer_type(), &void_type(), find_builtin("float2")}) {
      types_.push_back(share_builtin(*type));
    }
    for (const NamedType& named : sample_interface().types) types_.push_back(share(nullptr, named.type));
  }

  void run() {
    for (std::uint64_t left = choose_.below(8); left > 0; --left)
      accepted([&] { types_.push_back(new_type()); });
    const TypeRef target = types_[any_type()];
    natural_type(target);  // Refuses strings and nested values, which no buffer holds.
    const Type& to = *target;
    const Value from = unwrap(open_value(new_value(to), *this), *this);
    const Shape shape = infer_shape(from, to, *this);
    const std::uint64_t size = checked_product(element_count(shape), to.size);
    if (size > kMostBytes) return;
    Bytes whole(size, std::byte{0});
    convert(from, {&to, shape}, whole.data(), *this);
    Bytes again(size, std::byte{0xff});
    convert(from, {&to, shape}, again.data(), *this);
    require(whole == again, "a conversion leaves bytes unset");

    if (size == 0 || shape.empty() || from.shape.empty()) return;
    const std::uint64_t row_size = size / shape[0];
    try {
      for (std::int64_t row = 0; row < shape[0]; ++row) {
        convert_rows(from, {&to, shape}, row, 1, &again[row * row_size], *this);
      }
    } catch (const Error& error) {
      throw std::logic_error(
          cat("a row of ", spell(*from.type), " is refused only alone: it ", error.what()));
    }
    require(whole == again, "rows convert differently alone");
  }

  const Type& type(std::uint64_t handle) override { return *types_.at(handle); }

  void pointer(const Value& from, const Type& to, std::byte* out) override {
    if (to.kind != Kind::Pointer) refuse(Status::TypeMismatch, to, "got ", describe(from));
    store(out, element_count(infer_shape(from, *to.element, *this)));
  }

 private:
  /// Counts from the end, so that small choices reach the types just made.
  std::uint64_t any_type() { return types_.size() - 1 - choose_.below(types_.size()); }

  const char* name_like(const Type& model, std::uint64_t index) {
    if (index < model.fields.size() && choose_.below(8) != 7) return model.fields[index].name.c_str();
    return kNames[choose_.below(kNames.size())];
  }

  TypeRef new_type() {
    TypeRef model = types_[any_type()];
    switch (choose_.below(8)) {
      case 4:
        return make_array(model, choose_.length());
      case 5:
        return make_swapped(*model);
      case 6:
        return make_pointer(model, false);
      case 7:
        return natural_type(model);
      default:
        return struct_like(model);
    }
  }

  TypeRef struct_like(const TypeRef& model) {
    std::vector<HostField> fields(choose_.below(4) == 3 ? choose_.below(5) : model->fields.size());
    std::uint64_t end = 0;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const bool copied = i < model->fields.size() && choose_.below(4) != 3;
      fields[i] = {name_like(*model, i), copied ? share(model, model->fields[i].type) : types_[any_type()],
                   choose_.below(8) == 7 ? choose_.length() : end};
      end = std::max(end, fields[i].offset + fields[i].type->size);
    }
    return make_struct(fields, end + (choose_.below(4) == 3 ? choose_.length() : 0));
  }

  /// Leans towards a value that suits `model`, since most others are refused at once.
  RawValue new_value(const Type& model) {
    RawValue raw{.type = choose_.below(3) == 2 && values_.size() < 64 ? 0 : any_type()};
    const Type& type = *types_[raw.type];
    Shape& shape = shapes_.emplace_back(choose_.below(4));
    for (std::int64_t& length : shape) length = static_cast<std::int64_t>(choose_.length());
    raw.flags = choose_.below(2) == 1 ? choose_.below(17) : 0;
    if (raw.type == 0 && choose_.below(2) == 0) {
      shape = {static_cast<std::int64_t>(is_sequence(model) ? model.count : model.fields.size())};
      raw.flags = choose_.below(3);
    }
    raw.shape = shape.data();
    raw.rank = shape.size();
    std::uint64_t count = element_count(shape);
    const bool repeats = choose_.below(8) == 7;
    if (repeats) count = std::min<std::uint64_t>(count, 1);
    const std::uint64_t size = checked_product(count, type.size);
    if (size > kMostBytes - used_) fail(Status::OutOfMemory, "too large to try");
    used_ += size;
    std::byte* data = memory_.emplace_back(size).data();
    raw.data = data;
    if (repeats) {
      raw.strides = shapes_.emplace_back(shape.size()).data();
    } else if (size != 0 && !shape.empty() && choose_.below(4) == 3) {
      Shape& strides = shapes_.emplace_back(contiguous_strides(shape, type.size));
      raw.data = data + (shape[0] - 1) * strides[0];
      strides[0] = -strides[0];
      raw.strides = strides.data();
    }
    values_.push_back(raw);
    for (std::uint64_t i = 0; size != 0 && i < count; ++i) fill(type, data + i * type.size, model, i);
    if (count != 0) refuse_overlaps(type);
    return raw;
  }

  static bool has_invalid_patterns(const Type& type) {
    if (type.kind == Kind::Array) return has_invalid_patterns(*type.element);
    return type.kind == Kind::Value || type.kind == Kind::String || type.scalar == Scalar::Bool ||
           std::ranges::any_of(type.fields,
                               [](const Field& field) { return has_invalid_patterns(*field.type); });
  }

  /// A field that overlaps a nested value, a string or a bool would leave nonsense in it.
  static void refuse_overlaps(const Type& type) {
    if (type.kind == Kind::Array) return refuse_overlaps(*type.element);
    std::uint64_t end = 0;
    for (const Field& field : type.fields) {
      if (field.offset < end && has_invalid_patterns(type))
        fail(Status::InvalidArgument, "not a caller's struct");
      end = std::max(end, field.offset + field.type->size);
      refuse_overlaps(*field.type);
    }
  }

  void fill(const Type& type, std::byte* out, const Type& model, std::uint64_t index) {
    if (type.size == 0) return;
    if (type.kind == Kind::Value) {
      const Type& inner = index < model.fields.size() ? *model.fields[index].type
                          : is_sequence(model)        ? *model.element
                                                      : model;
      // An earlier value may be one that holds this one.
      RawValue nested = choose_.below(8) == 7 ? values_[choose_.below(values_.size())] : new_value(inner);
      nested.name = choose_.below(32) == 31 ? nullptr : name_like(model, index);
      store(out, nested);
    } else if (type.kind == Kind::String) {
      const char* text = choose_.below(32) == 31 ? nullptr : kNames[choose_.below(kNames.size())];
      store(out, reinterpret_cast<std::uintptr_t>(text));
    } else if (type.scalar == Scalar::Bool) {
      store(out, choose_.below(2) == 1);
    } else if (type.kind == Kind::Array) {
      for (std::uint64_t i = 0; i < type.count; ++i)
        fill(*type.element, out + i * type.element->size, model, i);
    } else if (type.fields.empty()) {
      const std::uint64_t bytes = choose_.below(4) == 3 ? type.size : 1;
      for (std::uint64_t i = 0; i < bytes; ++i) out[i] = static_cast<std::byte>(choose_.below(256));
    } else {
      for (const Field& field : type.fields) {
        fill(field.bit_size != 0 ? scalar_type(Scalar::U8) : *field.type, out + field.offset, model, index);
      }
    }
  }

  Choices choose_;
  std::vector<TypeRef> types_;  ///< By handle. The first is that of nested values.
  std::vector<RawValue> values_;
  std::deque<Shape> shapes_;
  std::deque<Bytes> memory_;
  std::uint64_t used_ = 0;
};

void run_value(ByteView input) { Caller(input).run(); }

std::vector<Bytes> value_seeds() {
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<Bytes> seeds(64, Bytes(96));
  for (Bytes& seed : seeds) {
    for (std::byte& choice : seed) choice = static_cast<std::byte>(random() % 2 == 0 ? 0 : random() % 32);
  }
  return seeds;
}

}  // namespace

const Harness kValue{"value", run_value, value_seeds};

}  // namespace cubind::fuzz
