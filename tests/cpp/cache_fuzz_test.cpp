#include <gtest/gtest.h>

#include <fstream>
#include <sstream>
#include <string>

#include "codegen/digest.h"
#include "compiler/artifact.h"
#include "compiler/disk_cache.h"
#include "mutate.h"
#include "scratch_folder.h"

namespace lanewise::compiler {
namespace {

using FuzzCache = WithScratchFolder;

std::string sample() {
  Artifact artifact{.objects = {"first object", "", "third"},
                    .machine = "x86-64",
                    .remarks = {{3, "8 lanes"}, {9, "scalar"}},
                    .frame_bytes = 64};
  artifact.device_code.ptx = ".version 8.0";
  artifact.device_code.messages.emplace_back().format = "x is {}";
  return serialize(artifact);
}

TEST_F(FuzzCache, ADamagedFileIsAMiss) {
  static Mutator mutator;
  const DiskCache cache(folder_, 1 << 20);
  const std::string key = codegen::digest_of({"key"});
  ASSERT_EQ(cache.store(key, sample()), "");
  const std::filesystem::path path = folder_ / (key + ".lwkernel");
  std::ostringstream whole;
  whole << std::ifstream(path, std::ios::binary).rdbuf();
  for (int k = 0; k < 1000; ++k) {
    const std::string file = k % 100 == 0 ? whole.str() : mutator.bytes(whole.str());
    std::ofstream(path, std::ios::binary) << file;
    ASSERT_EQ(cache.find(key), file == whole.str() ? std::optional(sample()) : std::nullopt);
  }
}

// The digest stops these from getting so far, but the reader does not count on it.
TEST_F(FuzzCache, DamagedContentsAreRefusedOrReadWhole) {
  static Mutator mutator;
  int accepted = 0;
  for (int k = 0; k < 20'000; ++k) {
    std::string bytes = sample();
    for (int left = k % 3; left >= 0; --left) bytes = mutator.bytes(bytes);
    const std::optional<Artifact> artifact = deserialize(bytes);
    if (!artifact) continue;
    ++accepted;
    ASSERT_EQ(serialize(*artifact).size(), bytes.size());
  }
  EXPECT_GT(accepted, 100);
  EXPECT_LT(accepted, 10'000);
}

}  // namespace
}  // namespace lanewise::compiler
