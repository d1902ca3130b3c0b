#include "runtime/cpu/processors.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <limits>
#include <thread>

namespace lanewise::runtime::cpu {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

int processors_in_affinity() {
  std::array<cpu_set_t, 8> sets{};  // One set holds only 1024 processors.
  if (sched_getaffinity(0, sizeof(sets), sets.data()) != 0) {
    return static_cast<int>(std::thread::hardware_concurrency());
  }
  return CPU_COUNT_S(sizeof(sets), sets.data());
}

/// Version 2 writes "quota period" or "max period"; version 1 has two files, and -1 for no limit.
double quota_in(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (std::ifstream both(folder + "/cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : kUnlimited;
}

/// A container may see only the top of its group's path, so every ancestor is tried.
double quota_along(const std::string& mount, std::string group) {
  double quota = quota_in(mount + group);
  for (auto slash = group.rfind('/'); slash != std::string::npos; slash = group.rfind('/')) {
    group.resize(slash);
    quota = std::min(quota, quota_in(mount + group));
  }
  return quota;
}

}  // namespace

std::optional<int> cgroup_quota(const std::string& root) {
  double quota = kUnlimited;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      quota = std::min(quota, quota_along(root + "/sys/fs/cgroup", group));
    } else if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      quota = std::min(quota, quota_along(root + "/sys/fs/cgroup/cpu", group));
    }
  }
  if (quota >= std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(std::ceil(quota));
}

int available_processors() {
  const int allowed = processors_in_affinity();
  return std::max(1, std::min(allowed, cgroup_quota().value_or(allowed)));
}

}  // namespace lanewise::runtime::cpu
