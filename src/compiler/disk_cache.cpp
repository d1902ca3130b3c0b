#include "compiler/disk_cache.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "codegen/digest.h"
#include "compiler/private_folder.h"

namespace lanewise::compiler {
namespace {

using codegen::kDigestLength;
using File = PrivateFolder::File;

constexpr const char* kExtension = ".lwkernel";
/// Has a byte for each block of the entries, so a writer learns the total without listing them.
constexpr const char* kLedger = "ledger.lwcache";
constexpr std::int64_t kBlock = 4096;

std::int64_t blocks_in(std::int64_t bytes) { return (bytes + kBlock - 1) / kBlock; }

/// With the drafts that killed writers left.
std::vector<File> entries_in(const PrivateFolder& folder) {
  std::vector<File> files = folder.list();
  std::erase_if(files,
                [](const File& file) { return file.name.find(kExtension) != kDigestLength; });
  return files;
}

/// If the entries exceed the limit, frees a quarter of it, so that this is seldom needed.
void evict(PrivateFolder& folder, std::int64_t max_blocks) {
  std::vector<File> files = entries_in(folder);
  std::int64_t blocks = 0;
  for (const File& file : files) blocks += blocks_in(file.bytes);
  const std::int64_t goal = blocks > max_blocks ? max_blocks - (max_blocks / 4) : blocks;
  std::ranges::sort(files, std::greater(), &File::modified);
  for (; blocks > goal && files.size() > 1; files.pop_back()) {
    folder.remove(files.back().name);
    blocks -= blocks_in(files.back().bytes);
  }
  folder.replace(kLedger, std::string(blocks, '\0'));
}

}  // namespace

std::optional<std::string> DiskCache::find(const std::string& key) const {
  std::optional<std::string> file =
      PrivateFolder(folder_, false).read(key + kExtension, max_bytes_);
  if (!file || file->size() < kDigestLength) return std::nullopt;
  const std::string_view contents = std::string_view(*file).substr(kDigestLength);
  if (!file->starts_with(codegen::digest_of({key, contents}))) return std::nullopt;
  file->erase(0, kDigestLength);
  return file;
}

std::string DiskCache::store(const std::string& key, std::string_view contents) const {
  const std::string file = codegen::digest_of({key, contents}).append(contents);
  const std::int64_t blocks = blocks_in(std::ssize(file));
  if (blocks > max_bytes_ / kBlock) return "it is larger than the whole cache";
  PrivateFolder folder(folder_, true);
  if (!folder.replace(key + kExtension, file)) return "its folder " + folder.problem();
  const std::int64_t total = folder.extend(kLedger, blocks);
  const bool was_lost = total <= blocks;
  if (was_lost || total > max_bytes_ / kBlock) evict(folder, max_bytes_ / kBlock);
  return {};
}

std::string DiskCache::refusal() const {
  const PrivateFolder folder(folder_, false);
  return folder.is_exposed() ? folder.problem() : "";
}

DiskCache::Usage DiskCache::usage() const {
  Usage usage;
  for (const File& file : entries_in(PrivateFolder(folder_, false))) {
    usage.entries += file.name.ends_with(kExtension) ? 1 : 0;
    usage.bytes += blocks_in(file.bytes) * kBlock;
  }
  return usage;
}

void DiskCache::clear() const {
  const PrivateFolder folder(folder_, false);
  for (const File& file : entries_in(folder)) folder.remove(file.name);
  folder.remove(kLedger);
}

}  // namespace lanewise::compiler
