// Each cache, from several threads at once. `make sanitize` runs these under ThreadSanitizer.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "codegen/digest.h"
#include "compiler/compiler.h"
#include "ir/parser.h"
#include "runtime/cpu/block_cache.h"
#include "scratch_folder.h"
#include "support/in_parallel.h"

namespace lanewise::compiler {
namespace {

constexpr int kThreads = 4;

using CacheThreads = WithScratchFolder;

TEST_F(CacheThreads, ReadersFindAWholeEntryOrNoneWhileWritersEvict) {
  const DiskCache cache(folder_, 1 << 15);
  std::atomic<int> hits = 0;
  in_parallel(1000, kThreads, [&](std::size_t k) {
    const char letter = static_cast<char>('a' + (k / 3 % 12));
    const std::string contents(3000, letter);
    const std::string key = codegen::digest_of({contents});
    if (const std::optional<std::string> found = cache.find(key)) {
      EXPECT_EQ(*found, contents);
      ++hits;
    } else {
      std::ignore = cache.store(key, contents);  // Eviction may take its draft.
    }
  });
  EXPECT_GT(hits, 0);
}

TEST_F(CacheThreads, EachModuleGetsItsOwnCode) {
  constexpr std::size_t kModules = 6;
  Compiler compiler({}, {}, DiskCache(folder_, 1 << 20));
  std::vector<std::shared_ptr<const Executable>> kept(kModules * 10);
  in_parallel(kept.size() * 2, kThreads, [&](std::size_t k) {
    const std::string text = fmt::format("func @f() {{\n  return {}:i32\n}}\n", k / 2 % kModules);
    History history;
    auto executable = compiler.compile(ir::parse_module(text), {}, history);
    if (k % 2 == 1) kept[k / 2] = std::move(executable);  // The rest expire in the cache.
  });
  for (std::size_t k = 0; k < kept.size(); ++k) {
    for (std::size_t other = 0; other < k; ++other)
      EXPECT_TRUE(kept[k] != kept[other] || k % kModules == other % kModules);
  }
  EXPECT_GE(compiler.compile_count(), kModules);
  EXPECT_LE(compiler.compile_count(), kModules * kThreads);
}

TEST_F(CacheThreads, ABlockOfMemoryHasOneUserAtATime) {
  runtime::BlockSource& source = runtime::cpu::block_cache();
  in_parallel(400, kThreads, [&](std::size_t k) {
    const std::size_t bytes = std::size_t{64} << (k % 16);
    const runtime::Block block = source.acquire(bytes);
    const auto mark = static_cast<std::byte>(k);
    block.data[0] = block.data[bytes - 1] = mark;
    std::this_thread::yield();
    EXPECT_TRUE(block.data[0] == mark && block.data[bytes - 1] == mark);
    source.recycle(block);
  });
}

}  // namespace
}  // namespace lanewise::compiler
