#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <string>

namespace lanewise {

/// A test with the name of a folder, which is removed afterwards.
class WithScratchFolder : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path folder_ = testing::TempDir() + "lanewise-" + std::to_string(getpid());
};

}  // namespace lanewise
