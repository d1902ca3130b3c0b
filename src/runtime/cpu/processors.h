#pragma once

#include <optional>
#include <string>

namespace lanewise::runtime::cpu {

/// How many threads can run at once, given this thread's affinity and the cgroup's quota.
int available_processors();

/// The tightest quota on this process's cgroups and their ancestors, in processors, rounded up.
/// `root` stands before /proc and /sys.
std::optional<int> cgroup_quota(const std::string& root = "");

}  // namespace lanewise::runtime::cpu
