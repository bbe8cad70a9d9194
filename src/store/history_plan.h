#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/task_set.h"
#include "client.pb.h"
#include "store/history_filter.h"

namespace allot::store {

struct HistoryIndex {
  std::string_view name;
  std::array<std::string_view, 2> fixed;  // Its leading columns, if any, which a sweep holds still...
  std::string_view swept;                 // ...and the next.
};

// One stretch of one index.
struct Sweep {
  const HistoryIndex* index;
  std::array<std::int64_t, 2> fixed;
  std::int64_t first;
  std::int64_t last;
};

// Where to look for a query's jobs. The same query always gives the same sweeps, so a cursor can count them.
class HistoryPlan {
 public:
  static Result<HistoryPlan> make(const pb::HistoryQuery& query, Window window);

  const std::vector<Sweep>& sweeps() const { return sweeps_; }

  // Whether a job that `sweep` found is selected, and by no other sweep. Narrows a folded record.
  bool select(const Sweep& sweep, pb::JobRecord& job) const;

 private:
  void sweep_job(std::uint32_t id, const std::optional<TaskSet>& tasks);
  void sweep_component(std::uint32_t het_id, std::uint32_t component);
  bool selects_whole(std::uint32_t id) const;
  void sweep_window(std::optional<std::uint32_t> uid, Window window);
  bool selected_through_array(pb::JobRecord& job) const;
  bool selected_as_component(const pb::JobRecord& job) const;

  std::map<std::uint32_t, std::optional<TaskSet>> selected_;      // By id. No value: all of it.
  std::set<std::pair<std::uint32_t, std::uint32_t>> components_;  // 12+1 is {12, 1}.
  std::vector<Sweep> sweeps_;
};

}  // namespace allot::store
