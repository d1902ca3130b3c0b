#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/ir.h"

namespace lanewise::ir {

/// The values of one interpreted call. Each is held as in an argument block (see `word_count`),
/// and a slot's storage follows its address.
class Activation {
 public:
  /// Where each value lies. All calls of a function share one.
  struct Layout {
    explicit Layout(const Function& function);

    std::vector<std::size_t> offsets;
    std::vector<Word> initial;  ///< Has the constants.
  };

  explicit Activation(const Layout& layout) : layout_(layout), words_(layout.initial) {}

  std::span<Word> words(const Value* value);
  Scalar scalar(const Value* value, int component = 0);
  std::int64_t integer(const Value* value) { return scalar(value).as_int(); }

  std::vector<Word> pack(ValueSpan values);
  void unpack(ValueSpan values, const Word* packed);
  /// Copies as if all at once, since a loop may yield its arguments in another order.
  void assign(ValueSpan targets, ValueSpan sources) { unpack(targets, pack(sources).data()); }

  /// Zeroes a slot's storage and points the slot at it.
  void allocate(const Value* slot);
  /// With the extent and stride of this launch.
  Axis axis(const Value* array, int position);
  std::byte* address(const Value* array, std::int64_t offset);

 private:
  const Layout& layout_;
  std::vector<Word> words_;
};

}  // namespace lanewise::ir
