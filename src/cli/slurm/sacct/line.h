#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/time.h"
#include "cli/slurm/sacct/settings.h"
#include "job.pb.h"

namespace allot::cli::sacct {

// What is the same for every line of one report.
struct Context {
  const Settings& settings;
  Time from;  // The window.
  Time until;
  Time now;  // This and the rest are the controller's.
  std::string cluster;
  bool accounting_configured = false;
  std::vector<std::string> tracked_tres;
  std::size_t task_list_bytes = 0;                          // SLURM_BITSTR_LEN; 0 is no limit.
  mutable std::map<std::uint32_t, std::string> cancellers;  // Their names, as looked up for JSON.

  void take_in(const pb::HistoryQuery& query, const pb::Reply& page);
};

// Jobs are listed by the second of their submission, and an array's tasks by index.
using Place = std::tuple<std::int64_t, std::uint32_t, std::uint32_t>;
Place place_in_report(const pb::JobRecord& job);

struct CpuTime {
  std::uint64_t user_us = 0;
  std::uint64_t system_us = 0;
};

// One line of a report: an attempt at a job, or one of its steps. It owns nothing.
struct Line {
  const pb::JobRecord& job;
  const pb::Submission& submission;
  const Context& context;
  const view::Step* step = nullptr;
  CpuTime other_steps;    // On a job's line: what all but its batch step have used.
  std::string_view node;  // For sstat, these two make it a line about one node.
  std::string_view pids;
  std::optional<std::uint64_t> job_energy;  // On a job's line: millijoules, if they are known.
  bool is_metered = false;                  // Some step of the job measured energy.

  const pb::JobRequest& request() const { return submission.request(); }
  bool is_step() const { return step != nullptr; }
  bool placed() const { return !job.allocation().shares().empty(); }
  CpuTime cpu_time() const;

  std::string id() const;
  std::string raw_id() const;
  std::string account() const;
  std::uint32_t uid() const;
  std::string state() const;
  std::string exit_code() const;
  std::string flags() const;
  pb::Reason reason() const;
  std::string stream(model::Stream which, bool is_expanded) const;

  // With --truncate, these two are kept within the window.
  std::optional<Time> start() const;
  std::optional<Time> end() const;
  std::optional<Time> submitted() const;
  std::optional<Time> eligible() const;
  std::chrono::seconds elapsed() const;
  std::chrono::seconds suspended() const;
  std::chrono::seconds planned() const;  // From becoming eligible to starting.
  std::optional<std::uint32_t> time_limit() const;

  // What it holds or, until then, the least that it needs.
  std::uint32_t cpus() const;
  std::uint32_t nodes() const;
  std::string node_list() const;
  std::string allocated_tres() const;
  std::string requested_tres() const;
  std::string requested_memory() const;
};

}  // namespace allot::cli::sacct
