#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace lanewise::runtime {

/// Scratch space for one launch: on the stack up to `kInline` items, and on the heap beyond, so the
/// usual case allocates nothing and the unusual one has no limit. New items are uninitialised.
template <typename T, std::size_t kInline>
class SmallVector {
  static_assert(std::is_trivial_v<T>);

 public:
  explicit SmallVector(std::size_t size = 0) { extend(size); }
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
  ~SmallVector() = default;

  /// Returns the first of `count` new items. Earlier pointers become invalid.
  T* extend(std::size_t count) {
    if (size_ + count > capacity_) [[unlikely]] {
      reserve(2 * (size_ + count));
    }
    size_ += count;
    return data_ + size_ - count;
  }
  void push_back(const T& item) { *extend(1) = item; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::span<T> span() { return {data_, size_}; }
  [[nodiscard]] std::span<const T> span() const { return {data_, size_}; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }

 private:
  [[gnu::noinline]] void reserve(std::size_t capacity) {
    auto larger = std::make_unique_for_overwrite<T[]>(capacity);
    std::copy_n(data_, size_, larger.get());
    heap_ = std::move(larger);
    data_ = heap_.get();
    capacity_ = capacity;
  }

  T* data_ = inline_;
  std::size_t size_ = 0;
  std::size_t capacity_ = kInline;
  std::unique_ptr<T[]> heap_;
  T inline_[kInline];
};

}  // namespace lanewise::runtime
