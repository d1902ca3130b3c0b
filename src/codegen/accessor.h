#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>

#include "codegen/emit_memory.h"
#include "codegen/transpose.h"

namespace lanewise::codegen {

/// Lanes reach memory in one of three ways, fastest first: as one block, perhaps shuffled; one lane
/// after another, in straight-line code; or in a loop over the active lanes. No gather or scatter
/// instruction is used, since on most processors they are slower than the second way.
class Accessor {
 public:
  Accessor(LaneBuilder& builder, const Place& place);
  Parts read();
  void write(const Parts& values);
  /// Every lane must be active.
  void scatter(const Parts& rows, const PieceWriter& write);
  /// Some lane must be active. The others add zero where the first active one adds.
  void scatter_sums(Parts rows, const PieceWriter& add);
  /// Calls `turn` for each active lane in order, with its address and its share of `rows`.
  llvm::Value* take_turns(Parts rows,
                          const std::function<llvm::Value*(llvm::Value*, const Parts&)>& turn);

 private:
  // Addresses
  void split_displacement();
  llvm::Value* address(llvm::Value* offset, std::int64_t further = 0);
  llvm::Value* offset_of_lane(llvm::Value* offsets, int lane);
  Parts lane_addresses(llvm::Value* offsets);
  [[nodiscard]] bool is_linear() const { return LaneBuilder::lanes_of(at_.offset) == 1; }
  [[nodiscard]] int pitch() const { return std::abs(at_.step); }
  [[nodiscard]] bool is_gapless() const { return is_linear() && pitch() == at_.size; }
  [[nodiscard]] bool is_compact() const;
  [[nodiscard]] bool is_full() const;
  /// Shuffling a block of large elements takes work that grows with the square of their size.
  [[nodiscard]] bool transposes() const { return at_.size >= 4; }
  [[nodiscard]] llvm::Align alignment() const { return llvm::Align(byte_size(at_.dtype)); }
  [[nodiscard]] llvm::Type* row_type() const { return LaneBuilder::with_lanes(scalar_, lanes_); }

  // As one block, from the lowest scalar of any lane to the highest
  [[nodiscard]] int block_size() const { return ((lanes_ - 1) * pitch()) + at_.size; }
  [[nodiscard]] int first_lane_position() const { return (lanes_ - 1) * std::max(-at_.step, 0); }
  [[nodiscard]] llvm::Type* block_type() const;
  llvm::Value* block(int further = 0);
  [[nodiscard]] bool can_mask_block() const;
  llvm::Value* piece_mask(int piece);
  llvm::Value* read_masked_block();
  void write_masked_block(llvm::Value* scalars);
  llvm::Value* pack(const Parts& values);
  Parts unpack(llvm::Value* block);

  // One lane after another
  Parts read_one_element();
  Parts zero_inactive(Parts rows);
  llvm::Value* with_stand_ins(llvm::Value* offsets);
  Parts gather();
  llvm::Value* spread_offsets();
  void write_element(llvm::Value* element, const Parts& values);

  // In a loop over the active lanes
  void for_active_lanes(const std::function<void(llvm::Value* lane, llvm::Value* element)>& body);
  Parts read_active_lanes();
  void write_active_lanes(Parts rows);

  LaneBuilder& b_;
  Place at_;
  int lanes_;
  llvm::Type* scalar_;
  std::int64_t displacement_ = 0;
};

}  // namespace lanewise::codegen
