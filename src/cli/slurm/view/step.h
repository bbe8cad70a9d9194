#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "client.pb.h"
#include "model/job_facts.h"
#include "model/step.h"

namespace allot::cli::view {

// Whether the attempt's script has been started. Of a heterogeneous job, only the first component's is.
bool has_batch_step(const pb::JobRecord& job, const pb::Submission& submission);

bool awaits_prolog(const pb::JobRecord& job);

// `2:0` or `0:9`, and Slurm's `0:125` for running out of memory.
std::string status_text(pb::JobState state, std::uint32_t exit_code, std::uint32_t signal);

// Whether a selector takes in the job, whatever step it names.
bool names_job(const pb::JobSelector& selector, const pb::JobRecord& job);
bool names_step(const pb::JobSelector& selector, const pb::JobRecord& job, std::uint32_t step);

// Sorts as sacct lists them: interactive, batch and extern, and then by number.
inline std::int32_t step_order(std::uint32_t step) { return static_cast<std::int32_t>(step); }

// A step as every command presents it. Its job must outlive it.
class Step {
 public:
  Step(const pb::JobRecord& job, pb::StepRecord record);

  // The batch step, which is kept as part of its job.
  static Step batch(const pb::JobRecord& job);

  const pb::StepRecord& record() const { return record_; }  // Without its shares.
  const pb::StepRequest& request() const { return record_.request(); }
  std::uint32_t number() const { return record_.step(); }
  bool is_batch() const { return number() == model::kBatchStep; }
  bool is_numbered() const { return number() < model::kFirstTransferStep; }

  void set_usage(pb::StepUsage usage) { *record_.mutable_usage() = std::move(usage); }

  std::string suffix() const { return "." + model::step_name(number()); }
  std::string name() const { return is_numbered() ? request().name() : model::step_name(number()); }
  pb::JobState state() const;
  std::string status() const;  // Empty for a script whose outcome was lost.
  std::string_view layout() const;
  std::uint32_t time_limit() const;

  // The time since its start that does not count as running.
  std::chrono::seconds paused(Time now) const;
  std::chrono::seconds run_time(Time now) const;

  std::uint32_t nodes() const { return static_cast<std::uint32_t>(reach_.shares_size()); }
  std::uint32_t cpus() const { return model::total_cpus(reach_); }
  std::uint32_t tasks() const;
  std::string node_list() const { return model::node_list(reach_); }
  std::string first_node() const { return nodes() > 0 ? reach_.shares(0).node() : ""; }
  model::TresTotals tres() const;

 private:
  const pb::JobRecord* job_;
  pb::StepRecord record_;
  pb::Allocation reach_;  // What it holds or, if it holds nothing of its own, what it may use of the job's.
};

}  // namespace allot::cli::view
