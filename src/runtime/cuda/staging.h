#pragma once

#include <memory>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/cuda/transfer.h"

namespace lanewise::runtime::cuda {

/// Copies of the arrays that a kernel cannot reach, on the device where it runs. Each keeps its
/// strides, and arrays that overlap share a block, so the kernel cannot tell.
class Staging {
 public:
  struct Item {
    PlacedView home;  ///< Its extents and strides must outlive the staging.
    bool is_written = false;
    std::byte* copy = nullptr;
  };

  /// Copies in, on our stream.
  Staging(Device& target, std::vector<Item> items);

  /// What stands for `items[index].home.view.data`.
  [[nodiscard]] std::byte* address(std::size_t index) const { return items_[index].copy; }

  /// Returns the elements of each written array, and waits until they have arrived.
  void copy_back();

 private:
  void stage_together(std::span<Item*> group, std::byte* begin, std::byte* end);
  [[nodiscard]] PlacedView copy_of(const Item& item) const;

  Device& target_;
  std::vector<Item> items_;
  std::vector<std::shared_ptr<Buffer>> blocks_;
};

}  // namespace lanewise::runtime::cuda
