#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/task_set.h"
#include "cli/client.h"
#include "cli/slurm/view/spelling.h"
#include "cli/slurm/view/step.h"
#include "model/job_facts.h"

namespace allot::cli::view {

// The state that is shown for a waiting job that is held because its reservation is gone.
inline constexpr std::string_view kStrandedName = "RESV_DEL_HOLD";
inline constexpr std::string_view kStrandedCode = "RD";

// What is the same for every job of one report.
struct JobContext {
  std::string cluster;
  Time now;
  std::vector<std::string> tracked_tres;
  std::size_t task_list_bytes = 64;  // SLURM_BITSTR_LEN; 0 is no limit.
  bool convert_units = true;
  bool expand_patterns = false;
};

// A job as squeue and `scontrol show` present it. It is cheap to copy, and owns nothing.
class JobView {
 public:
  JobView(const pb::JobRecord& record, const pb::Submission& submission, const JobContext& context)
      : record_(&record), submission_(&submission), context_(&context) {}

  // Whether they can differ only in id() and priority().
  bool is_like(const JobView& other) const {
    return record_ == other.record_ && task_ == other.task_ && partition_ == other.partition_ &&
           step_ == other.step_;
  }

  // The same job, narrowed to one of a folded record's tasks or to one of the partitions that it asks for.
  JobView for_task(std::uint32_t task) const;
  JobView in_partition(std::string_view partition) const;

  // The same job, standing for one of its steps, which must outlive it. resources() are then the step's.
  JobView for_step(const Step& step) const;
  const Step& step() const { return *step_; }
  std::string step_label() const { return label() + step_->suffix(); }

  // The jobs of a brief query share records, and so have these two apart.
  std::uint32_t id() const { return own_ ? own_->id : record_->id(); }
  std::uint32_t priority() const { return own_ ? own_->priority : record_->priority(); }

  const pb::JobRecord& record() const { return *record_; }
  const pb::Submission& submission() const { return *submission_; }
  const JobContext& context() const { return *context_; }
  const pb::JobRequest& request() const { return submission_->request(); }
  const pb::Resources& resources() const {
    return step_ != nullptr ? step_->request().resources() : request().resources();
  }
  const pb::Invocation& invocation() const { return request().invocation(); }

  pb::JobState state() const { return model::shown_state(*record_); }
  bool is_stranded() const { return state() == pb::PENDING && record_->hold() == pb::HOLD_RESERVATION_GONE; }
  std::string_view state_name() const { return is_stranded() ? kStrandedName : model::state_name(state()); }
  std::string_view state_code() const { return is_stranded() ? kStrandedCode : model::state_code(state()); }
  const std::string& reservation() const;  // Those that it names, or else one that attracted it.
  bool placed() const { return !record_->allocation().shares().empty(); }
  bool is_batch() const { return request().holder() == pb::JobRequest::SCRIPT; }
  bool awaits_prolog() const { return state() == pb::RUNNING && view::awaits_prolog(*record_); }
  std::string_view partition() const;
  std::string reason() const;
  std::string wckey() const { return (submission_->has_default_wckey() ? "*" : "") + request().wckey(); }

  std::uint32_t array_id() const { return record_->has_array_id() ? record_->array_id() : id(); }
  std::optional<std::uint32_t> task() const;
  TaskSet tasks() const;
  std::string task_label() const;  // 3 or 4-9%2, cut to SLURM_BITSTR_LEN; empty outside an array.
  std::string label() const;       // 12, 12_3, 12_[4-9%2] or 12+1.
  std::string het_ids() const;     // 12-14; empty unless the job is heterogeneous.

  std::chrono::seconds run_time() const { return model::run_time(*record_, context_->now); }
  std::chrono::seconds run_time_before_suspension() const;
  std::optional<Time> eligible_time() const;
  std::optional<Time> accrue_time() const;  // Since when it has aged.
  std::optional<Time> start_time() const;   // Actual or expected, as is the end.
  std::optional<Time> end_time() const;
  std::optional<Time> deadline() const {
    return time_if(request().deadline_ms() > 0, request().deadline_ms());
  }
  std::optional<Time> preempt_time() const {
    return time_if(record_->has_preemption(), record_->preemption().time_ms());
  }
  Time last_considered() const;  // By the scheduler, whose answer for a waiting job is always current.

  // What it holds or, until then, the least that it needs.
  std::uint32_t node_count() const;
  std::uint32_t cpu_count() const;
  std::uint32_t task_count() const;
  std::uint32_t cpus_per_task() const { return std::max(1U, resources().cpus_per_task()); }
  std::string tres() const { return placed() ? allocated_tres() : requested_tres(); }

  std::string node_list() const;  // While it is completing, those that it still holds, as is node_count().
  std::string batch_host() const { return placed() ? record_->allocation().shares(0).node() : ""; }
  std::string requested_tres() const;
  std::string allocated_tres() const;
  std::string allocated_licenses() const;
  Cell size(std::uint64_t mebibytes) const;
  Cell least_memory() const;

  // Requests for generic resources, as `gres/gpu:2`. Each is empty if there is none.
  std::string tres_per_job() const;
  std::string tres_per_node() const;
  std::string tres_per_socket() const;
  std::string tres_per_task() const;
  std::string cpus_per_tres() const;
  std::string memory_per_tres() const;

  const char* oversubscribe() const {
    return resources().oversubscribe() || record_->allocation().jobs_per_cpu() > 1 ? "YES" : "NO";
  }
  const char* exclusive() const;
  std::string exit_code() const;
  std::string derived_exit_code() const;
  std::string command_line() const;
  std::string stream_path(model::Stream stream) const;  // Empty for all but a script.

 private:
  friend class JobList;

  struct Own {
    std::uint32_t id = 0;
    std::uint32_t priority = 0;
  };

  const pb::JobRecord* record_;
  const pb::Submission* submission_;
  const JobContext* context_;
  std::optional<Own> own_;
  std::optional<std::uint32_t> task_;
  std::string_view partition_;
  const Step* step_ = nullptr;
  const std::string* reasons_ = nullptr;  // Of all the tasks, in a record that gathers several.
};

// A count of sockets, cores or threads that was asked for, or `*`.
Cell count_or_any(std::uint32_t count);

// The answer to one query. Its views last as long as it does.
class JobList {
 public:
  JobList();
  JobList(const JobList&) = delete;
  JobList& operator=(const JobList&) = delete;

  Result<> load(model::Asker& client, const pb::JobQuery& query);
  Result<> add_page(pb::Reply reply, const pb::JobFilter& filter);

  // Puts the tasks that wait apart from their array's folded record back into it, as squeue shows them.
  void gather_waiting_tasks();

  // A view for each step that is running and that one of the selectors, if there are any, names. The query
  // must have asked for steps.
  std::vector<JobView> steps(std::span<const pb::JobSelector> selectors);

  JobContext& context() { return context_; }
  const std::vector<JobView>& jobs() const { return jobs_; }
  bool any_selected() const { return any_selected_; }

 private:
  struct Gathered {
    pb::JobRecord record;
    std::string reasons;
  };

  Result<> add_brief_jobs(const std::string& encoded, const pb::JobFilter& filter);

  JobContext context_;
  google::protobuf::Arena arena_;  // Holds the brief pages.
  std::deque<pb::Reply> pages_;
  std::deque<Gathered> gathered_;
  std::deque<Step> steps_;
  std::vector<JobView> jobs_;
  bool any_selected_ = false;
};

}  // namespace allot::cli::view
