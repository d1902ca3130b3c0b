// The mask goes in bands. One parallel loop counts what each band chooses, which says where its
// values start, and a second moves them there.
#include "frontend/numpy/packing.h"

#include "frontend/numpy/fusion.h"
#include "ir/expr.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::DType;
using ir::Expr;

constexpr int kMinBand = 2048;
constexpr int kMaxBands = 256;

class Packer {
 public:
  Packer(State& state, const View& mask)
      : state_(state),
        z_(state.z),
        mask_(mask),
        bands_(z_.min(z_.floor_divide(mask.shape[0], kMinBand) + 1, kMaxBands)),
        width_(z_.floor_divide(mask.shape[0], bands_) + 1),
        starts_(allocate(state, DType::I64, {bands_ + 1})) {}

  View pack(const View& values) {
    store(state_, starts_, {0}, z_.emit(0));
    for_each_index(state_, {bands_}, [&](const Ints& band) { count(band[0]); });
    for_each_step(state_, 0, bands_, [&](const Int& band) {
      const Expr before = start_of(band);
      store(state_, starts_, {band + 1}, before + start_of(band + 1));
    });
    const Int total = z_.max(z_.of(start_of(bands_)), 0);
    View packed = allocate(state_, values.element(), {total});
    for_each_index(state_, {bands_}, [&](const Ints& band) { move(band[0], values, packed); });
    return packed;
  }

 private:
  Expr start_of(const Int& band) { return {state_.builder(), load(state_, starts_, {band})}; }
  Int first_of(const Int& band) { return z_.multiply(band, width_); }
  Int length_of(const Int& band) {
    return z_.max(z_.min(mask_.shape[0] - first_of(band), width_), 0);
  }

  void count(const Int& band) {
    ir::Builder& b = state_.builder();
    ir::Value* total = b.slot(DType::U32, "total");
    for_each_index(state_, {length_of(band)}, [&](const Ints& k) {
      ir::Value* is_chosen = load(state_, mask_, {first_of(band) + k[0]});
      b.create(ir::Opcode::Reduce, {total, b.cast(is_chosen, DType::U32)});
    });
    store(state_, starts_, {band + 1}, b.cast(b.load(total), DType::I64));
  }

  /// A value that is not chosen is stored too, and then overwritten. So the only branch is the one
  /// at the band's last chosen value.
  void move(const Int& band, const View& values, const View& packed) {
    ir::Builder& b = state_.builder();
    ir::Value* next = b.slot(DType::I64, "next");
    b.store(next, {}, start_of(band));
    const Expr end = start_of(band + 1);
    for_each_step(state_, first_of(band), first_of(band) + length_of(band), [&](const Int& k) {
      const Expr position(b, b.load(next));
      ir::Value* has_room = position < end;
      ir::Region* then = b.new_region();
      state_.inside({then}, [&] {
        ir::Value* value = load(state_, values, {k});
        store(state_, packed, {z_.of(position)}, value);
      });
      b.if_(has_room, then, b.new_region());
      b.store(next, {}, position + b.cast(load(state_, mask_, {k}), DType::I64));
    });
  }

  State& state_;
  Integers& z_;
  const View& mask_;
  Int bands_;
  Int width_;
  View starts_;
};

}  // namespace

View pack(State& state, const View& mask, const View& values) {
  state.remark("the chosen elements are packed, in bands that run in parallel");
  return Packer(state, mask).pack(values);
}

}  // namespace lanewise::frontend::numpy
