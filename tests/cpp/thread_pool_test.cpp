#include "runtime/cpu/thread_pool.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <latch>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/cpu/processors.h"
#include "scratch_folder.h"

namespace lanewise::runtime::cpu {
namespace {

void for_each_piece(std::uint64_t count, int threads, std::function<void(std::uint64_t)> body) {
  struct Pieces final : Job {
    [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
      body(index);
      return true;
    }
    std::function<void(std::uint64_t)> body;
  } job;
  job.body = std::move(body);
  run_in_parallel(job, count, threads);
}

bool runs_each_piece_once(std::uint64_t count, int threads) {
  std::vector<std::atomic<int>> runs(count);
  for_each_piece(count, threads, [&](std::uint64_t index) { ++runs[index]; });
  return std::ranges::all_of(runs, [](const std::atomic<int>& n) { return n == 1; });
}

/// Returns only if that many threads are inside the job at once.
void meet(int threads) {
  std::latch everyone(threads);
  for_each_piece(threads, threads, [&](std::uint64_t) { everyone.arrive_and_wait(); });
}

TEST(ThreadPool, RunsEachPieceOnce) {
  for (int round = 0; round < 2000; ++round) {
    ASSERT_TRUE(runs_each_piece_once(round % 67, 1 + (round % 5)));
  }
}

TEST(ThreadPool, OneThreadRunsInOrder) {
  std::vector<std::uint64_t> order;
  for_each_piece(100, 1, [&](std::uint64_t index) { order.push_back(index); });
  std::vector<std::uint64_t> expected(100);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
}

TEST(ThreadPool, WakesParkedWorkers) {
  for (int round = 0; round < 3; ++round) {
    meet(25);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  EXPECT_TRUE(runs_each_piece_once(100, 4));
}

TEST(ThreadPool, OthersTakeOverTheShareOfABusyThread) {
  std::latch others_done(99);
  std::atomic<int> finished = 0;
  for_each_piece(100, 2, [&](std::uint64_t index) {
    index == 0 ? others_done.wait() : others_done.count_down();
    ++finished;
  });
  EXPECT_EQ(finished, 100);
}

TEST(ThreadPool, ServesSeveralCallersAtOnce) {
  std::atomic<int> failures = 0;
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&] {
      for (int round = 0; round < 500; ++round) failures += runs_each_piece_once(50, 3) ? 0 : 1;
    });
  }
  callers.clear();
  EXPECT_EQ(failures, 0);
}

TEST(ThreadPool, AForkedChildGetsWorkersOfItsOwn) {
  meet(3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet(3);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

class CgroupQuota : public WithScratchFolder {
 protected:
  void write(const std::string& path, const std::string& text) {
    const std::filesystem::path file = folder_.string() + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }
  [[nodiscard]] std::optional<int> quota() const { return cgroup_quota(folder_.string()); }
};

TEST_F(CgroupQuota, Version2TakesTheTightestAncestor) {
  EXPECT_EQ(quota(), std::nullopt);
  write("/proc/self/cgroup", "0::/jobs/one");
  write("/sys/fs/cgroup/jobs/one/cpu.max", "max 100000");
  EXPECT_EQ(quota(), std::nullopt);
  write("/sys/fs/cgroup/cpu.max", "800000 100000");
  write("/sys/fs/cgroup/jobs/cpu.max", "250000 100000");
  EXPECT_EQ(quota(), 3);
}

TEST_F(CgroupQuota, Version1ReadsTheCpuController) {
  write("/proc/self/cgroup", "4:cpuset:/other\n3:cpu,cpuacct:/box");
  write("/sys/fs/cgroup/cpu/box/cpu.cfs_period_us", "100000");
  write("/sys/fs/cgroup/cpu/box/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(quota(), std::nullopt);
  write("/sys/fs/cgroup/cpu/box/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(quota(), 1);
}

}  // namespace
}  // namespace lanewise::runtime::cpu
