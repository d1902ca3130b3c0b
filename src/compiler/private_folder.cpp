#include "compiler/private_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <random>
#include <system_error>

namespace lanewise::compiler {
namespace {

using Status = struct stat;

std::string last_error() { return std::generic_category().message(errno); }

bool is_private(const Status& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_folders(const std::filesystem::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno != ENOENT || !path.has_relative_path()) return;
  make_folders(path.parent_path());
  mkdir(path.c_str(), S_IRWXU);
}

class OpenFile {
 public:
  /// Does not follow a link, or wait for a pipe.
  OpenFile(int folder, const std::string& name, int flags)
      : descriptor(openat(folder, name.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                          S_IRUSR | S_IWUSR)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor >= 0) close(descriptor);
  }

  /// Repeats `transfer`, which is `read` or `write`, until all the bytes have gone through.
  template <typename Transfer, typename Byte>
  bool transfer_all(Transfer transfer, Byte* bytes, std::size_t size) const {
    if (descriptor < 0) return false;
    for (std::size_t done = 0; done < size;) {
      const ssize_t count = transfer(descriptor, bytes + done, size - done);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return false;
      done += count;
    }
    return true;
  }

  const int descriptor;
};

}  // namespace

PrivateFolder::PrivateFolder(const std::filesystem::path& path, bool create) {
  if (create) make_folders(path);
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  Status status{};
  if (descriptor < 0) {
    problem_ = "cannot be opened: " + last_error();
  } else if (fstat(descriptor, &status) == 0 && is_private(status)) {
    descriptor_ = descriptor;
  } else {
    is_exposed_ = true;
    problem_ = status.st_uid == geteuid() ? "can be written by others" : "belongs to another user";
    close(descriptor);
  }
}

PrivateFolder::~PrivateFolder() {
  if (is_open()) close(descriptor_);
}

std::optional<std::string> PrivateFolder::read(const std::string& name,
                                               std::int64_t max_bytes) const {
  const OpenFile file(descriptor_, name, O_RDONLY);
  Status status{};
  if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
      !is_private(status) || status.st_size > max_bytes) {
    return std::nullopt;
  }
  std::string contents(status.st_size, '\0');
  if (!file.transfer_all(::read, contents.data(), contents.size())) return std::nullopt;
  futimens(file.descriptor, nullptr);
  return contents;
}

bool PrivateFolder::replace(const std::string& name, std::string_view contents) {
  if (!is_open()) return false;
  // Process ids repeat across the containers and machines that share a folder.
  const std::string draft = fmt::format("{}.{:08x}", name, std::random_device()());
  const bool is_written = OpenFile(descriptor_, draft, O_WRONLY | O_CREAT | O_EXCL)
                              .transfer_all(::write, contents.data(), contents.size());
  if (is_written && renameat(descriptor_, draft.c_str(), descriptor_, name.c_str()) == 0) {
    return true;
  }
  problem_ = "cannot be written: " + last_error();
  remove(draft);
  return false;
}

std::int64_t PrivateFolder::extend(const std::string& name, std::int64_t bytes) const {
  const OpenFile file(descriptor_, name, O_WRONLY | O_CREAT | O_APPEND);
  const std::string zeros(bytes, '\0');
  Status status{};
  const bool has_grown = file.transfer_all(::write, zeros.data(), zeros.size());
  return has_grown && fstat(file.descriptor, &status) == 0 ? status.st_size : 0;
}

void PrivateFolder::remove(const std::string& name) const {
  unlinkat(descriptor_, name.c_str(), 0);
}

std::vector<PrivateFolder::File> PrivateFolder::list() const {
  std::vector<File> files;
  const int descriptor = openat(descriptor_, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(descriptor), closedir);
  if (!listing) return files;
  while (const dirent* entry = readdir(listing.get())) {
    Status status{};
    if (fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode)) {
      files.push_back({entry->d_name, status.st_size,
                       (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec});
    }
  }
  return files;
}

}  // namespace lanewise::compiler
