#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::compiler {

/// An open folder that only this user can write. Files are reached through its descriptor, so what
/// was checked is what is used. Nothing here throws for a fault of the file system.
class PrivateFolder {
 public:
  struct File {
    std::string name;
    std::int64_t bytes;
    std::int64_t modified;  ///< In nanoseconds since 1970.
  };

  /// With `create`, makes it and its parents if they are missing.
  PrivateFolder(const std::filesystem::path& path, bool create);
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  /// If it is not, it acts as an empty folder that cannot be written.
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  /// Whether it exists, but others could put files in it.
  [[nodiscard]] bool is_exposed() const { return is_exposed_; }
  /// Why it is not open, or why the last `replace` failed.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  /// Marks the file as modified now. Gives nothing unless it is a private file within the size.
  [[nodiscard]] std::optional<std::string> read(const std::string& name,
                                                std::int64_t max_bytes) const;
  /// Readers see the old contents or the new. Meanwhile these have a longer name.
  bool replace(const std::string& name, std::string_view contents);
  /// Adds zeros to a file, whoever else does so meanwhile, and returns its size; 0 on failure.
  [[nodiscard]] std::int64_t extend(const std::string& name, std::int64_t bytes) const;
  void remove(const std::string& name) const;
  /// Its regular files.
  [[nodiscard]] std::vector<File> list() const;

 private:
  int descriptor_ = -1;
  bool is_exposed_ = false;
  std::string problem_;
};

}  // namespace lanewise::compiler
