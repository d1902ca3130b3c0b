#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>

#include "support/source.h"

namespace lanewise::runtime {

/// While one lives, each task that its thread launches is waited for and timed.
class TaskLog {
 public:
  /// The launches of one parallel loop, in milliseconds.
  struct Times {
    std::int64_t count = 0;
    double total = 0;
    double min = std::numeric_limits<double>::infinity();
    double max = 0;
    std::string position;  ///< Empty until `locate` has found it.
  };

  TaskLog();
  TaskLog(const TaskLog&) = delete;
  TaskLog& operator=(const TaskLog&) = delete;
  ~TaskLog();

  /// Null if this thread has none.
  static TaskLog* current();
  /// Gives the current log's tasks, if there is such a log, their positions in the source.
  static void locate(const SiteTable& sites);

  void add(Site site, double milliseconds);
  [[nodiscard]] const std::map<Site, Times>& tasks() const { return tasks_; }

 private:
  TaskLog* outer_;
  std::map<Site, Times> tasks_;
};

}  // namespace lanewise::runtime
