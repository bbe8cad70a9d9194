#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>

#include "cli/slurm/sacct/line.h"
#include "cli/slurm/sacct/selection.h"
#include "cli/slurm/sacct/table.h"
#include "client.pb.h"
#include "model/use/job_use.h"

namespace allot::cli::sacct {

// Gathers the pages of a query to each cluster. They come in no order, so each job is kept, as text, until
// the last is in.
class Report {
 public:
  // The arguments must outlive it.
  Report(const Settings& settings, const pb::HistoryQuery& query, const Table& table);

  Result<> add_page(const pb::Reply& reply);

  // Hands over the jobs by time of submission, and an array's tasks by index.
  void write(const std::function<void(std::string_view)>& put) const;

 private:
  using Identity = std::tuple<std::uint32_t, std::uint64_t, std::uint32_t>;  // Id, key and attempt.
  using StepRecords = std::span<const pb::StepRecord* const>;
  struct StepEntry {
    CpuTime used;
    model::Metered energy;
    bool is_numbered = false;
    std::string text;  // Empty if it is not to be shown.
  };
  struct Entry {
    std::tuple<Place, Identity> order;
    std::string text;
    std::map<std::int32_t, StepEntry> steps;  // By view::step_order.
  };

  bool is_tabular() const { return !context_.settings.batch_script && !context_.settings.environment; }
  void add_job(Line line, StepRecords steps);
  void add_step(Entry& entry, Line line, const view::Step& step, bool is_wanted) const;
  std::string render(const Line& job, const Wanted& wanted) const;

  const pb::HistoryQuery& query_;
  const Table& table_;
  Context context_;
  std::map<std::string, std::map<Identity, Entry>> entries_;  // By cluster.
};

}  // namespace allot::cli::sacct
