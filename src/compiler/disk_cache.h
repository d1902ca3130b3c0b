// A file for each entry, named after its key. A file is a digest of the key and the contents, then
// the contents, so one that is torn, damaged or misnamed is a miss. That is why nothing is locked
// or synced: any number of processes may read, write and evict at once, and be killed at any time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace lanewise::compiler {

class DiskCache {
 public:
  struct Usage {
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
  };

  DiskCache(std::filesystem::path folder, std::int64_t max_bytes)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  /// A key is a `codegen::digest_of`.
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  /// Evicts the entries that were used longest ago if it must. Returns why it failed, or nothing.
  [[nodiscard]] std::string store(const std::string& key, std::string_view contents) const;

  /// What makes the folder unfit to hold code, such as "belongs to another user"; or nothing.
  [[nodiscard]] std::string refusal() const;
  [[nodiscard]] Usage usage() const;
  /// Leaves whatever else is in the folder.
  void clear() const;

 private:
  std::filesystem::path folder_;
  std::int64_t max_bytes_;
};

}  // namespace lanewise::compiler
