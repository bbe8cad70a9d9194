#include "cli/slurm/view/job_view.h"

#include "base/hostlist.h"
#include "base/task_set.h"
#include "base/text.h"

namespace allot::cli::view {
namespace {

// Slurm writes a step only for an array that is long enough to gain by it.
std::string spell_out_short_steps(const std::string& tasks) {
  if (tasks.find(':') == std::string::npos) return tasks;
  const auto set = TaskSet::parse(tasks);
  if (!set || (set->size() > 5 && set->last() - set->first() > 10)) return tasks;
  std::vector<std::string> indexes;
  for (const std::uint32_t task : set->to_vector()) indexes.push_back(std::to_string(task));
  return join(indexes);
}

std::string gpus_text(const std::string& amount) { return amount.empty() ? "" : "gres/gpu:" + amount; }
std::string gpus_text(std::uint64_t amount) { return amount == 0 ? "" : gpus_text(std::to_string(amount)); }

std::vector<std::string> nodes_still_held(const pb::JobRecord& job) {
  std::vector<std::string> names;
  for (const pb::NodeShare& share : job.allocation().shares()) names.push_back(share.node());
  for (const std::uint32_t share : job.released_shares()) {
    if (share < names.size()) names[share].clear();
  }
  std::erase(names, "");
  return names;
}

}  // namespace

JobView JobView::for_task(std::uint32_t task) const {
  JobView view = *this;
  view.task_ = task;
  return view;
}

JobView JobView::in_partition(std::string_view partition) const {
  JobView view = *this;
  view.partition_ = partition;
  return view;
}

JobView JobView::for_step(const Step& step) const {
  JobView view = *this;
  view.step_ = &step;
  return view;
}

std::string JobView::reason() const {
  if (reasons_ != nullptr) return *reasons_;
  if (!awaits_prolog()) return model::reason_name(record_->reason());
  pb::Reason prolog;
  prolog.set_code(pb::Reason::PROLOG);
  return model::reason_name(prolog);
}

std::string_view JobView::partition() const {
  return partition_.empty() ? model::partition_of(*record_, *submission_) : partition_;
}

std::optional<std::uint32_t> JobView::task() const {
  return record_->has_array_task() ? record_->array_task() : task_;
}

TaskSet JobView::tasks() const {
  if (const auto index = task()) return TaskSet(*index);
  return TaskSet::parse(record_->array_tasks()).value_or(TaskSet());
}

std::string JobView::task_label() const {
  if (const auto index = task()) return std::to_string(*index);
  std::string tasks = cut_task_list(spell_out_short_steps(record_->array_tasks()), context_->task_list_bytes);
  if (tasks.empty() || record_->array_throttle() == 0) return tasks;
  return fmt::format("{}%{}", tasks, record_->array_throttle());
}

std::string JobView::label() const {
  if (const auto index = task()) return fmt::format("{}_{}", array_id(), *index);
  if (record_->has_array_tasks()) return fmt::format("{}_[{}]", array_id(), task_label());
  return record_->has_het_id() ? model::job_label(*record_) : std::to_string(id());
}

std::string JobView::het_ids() const {
  if (!record_->has_het_id()) return "";
  return fmt::format("{}-{}", record_->het_id(), record_->het_id() + record_->het_size() - 1);
}

std::chrono::seconds JobView::run_time_before_suspension() const {
  if (!record_->has_suspend_changed_ms()) return {};
  pb::JobRecord then = *record_;
  then.clear_end_ms();
  return model::run_time(then, from_ms(record_->suspend_changed_ms()));
}

std::optional<Time> JobView::eligible_time() const {
  if (record_->has_eligible_ms()) return from_ms(record_->eligible_ms());
  return time_if(request().begin_ms() > to_ms(context_->now), request().begin_ms());
}

std::optional<Time> JobView::accrue_time() const {
  if (!record_->has_accruing_since_ms()) return eligible_time();
  return time_if(from_ms(record_->accruing_since_ms()) != kNever, record_->accruing_since_ms());
}

std::optional<Time> JobView::start_time() const {
  if (record_->has_start_ms()) return from_ms(record_->start_ms());
  if (record_->has_end_ms()) return from_ms(record_->end_ms());
  if (record_->has_expected_start_ms()) return from_ms(record_->expected_start_ms());
  const auto eligible = eligible_time();
  return eligible > context_->now ? eligible : std::nullopt;
}

std::optional<Time> JobView::end_time() const {
  if (record_->has_start_ms() || record_->has_end_ms()) return model::end_time(*record_, context_->now);
  const auto start = start_time();
  if (!start || record_->time_limit_minutes() == kUnlimited) return std::nullopt;
  return *start + std::chrono::minutes{record_->time_limit_minutes()};
}

Time JobView::last_considered() const {
  return state() == pb::PENDING ? context_->now : start_time().value_or(context_->now);
}

std::string JobView::node_list() const {
  if (record_->completing()) return fold_hostlist(nodes_still_held(*record_));
  return placed() ? model::node_list(record_->allocation()) : "";
}

std::uint32_t JobView::node_count() const {
  if (record_->completing()) return static_cast<std::uint32_t>(nodes_still_held(*record_).size());
  return placed() ? record_->allocation().shares_size() : submission_->sizing().nodes();
}

std::uint32_t JobView::cpu_count() const {
  return placed() ? model::total_cpus(record_->allocation()) : submission_->sizing().cpus();
}

std::uint32_t JobView::task_count() const {
  std::uint32_t tasks = 0;
  for (const pb::NodeShare& share : record_->allocation().shares()) tasks += share.tasks();
  return tasks > 0 ? tasks : submission_->sizing().tasks();
}

std::string JobView::requested_tres() const {
  return tres_text(model::requested_tres(*submission_), context_->tracked_tres);
}

std::string JobView::allocated_tres() const {
  return tres_text(model::allocated_tres(record_->allocation()), context_->tracked_tres);
}

std::string JobView::allocated_licenses() const {
  std::vector<std::string> words;
  for (const pb::Tres& license : record_->allocation().licenses()) {
    words.push_back(fmt::format("{}:{}", license.name(), license.count()));
  }
  return join(words);
}

Cell JobView::size(std::uint64_t mebibytes) const {
  const bool convert = context_->convert_units || mebibytes == 0;
  return Cell::ranked(static_cast<std::int64_t>(mebibytes),
                      convert ? size_text({mebibytes}) : fmt::format("{}M", mebibytes));
}

Cell JobView::least_memory() const {
  const pb::Sizing& sizing = submission_->sizing();
  if (sizing.has_memory_per_node_mib()) return size(sizing.memory_per_node_mib());
  return size(sizing.has_memory_per_cpu_mib() ? sizing.memory_per_cpu_mib()
                                              : resources().memory_per_gpu_mib());
}

std::string JobView::tres_per_job() const { return gpus_text(resources().gpus()); }
std::string JobView::tres_per_socket() const { return gpus_text(resources().gpus_per_socket()); }
std::string JobView::cpus_per_tres() const { return gpus_text(resources().cpus_per_gpu()); }
std::string JobView::memory_per_tres() const { return gpus_text(resources().memory_per_gpu_mib()); }

std::string JobView::tres_per_task() const {
  std::vector<std::string> words;
  if (!resources().gpus_per_task().empty()) words.push_back(gpus_text(resources().gpus_per_task()));
  for (const std::string_view gres : split_list(resources().gres_per_task()))
    words.push_back(fmt::format("gres/{}", gres));
  for (const std::string_view license : split_list(resources().licenses_per_task()))
    words.push_back(fmt::format("license/{}", license));
  return join(words);
}

std::string JobView::tres_per_node() const {
  std::vector<std::string> words;
  if (!resources().gpus_per_node().empty()) words.push_back(gpus_text(resources().gpus_per_node()));
  for (const std::string_view gres : split_list(resources().gres()))
    words.push_back(fmt::format("gres/{}", gres));
  return join(words);
}

const char* JobView::exclusive() const {
  return resources().exclusive() || record_->allocation().whole_nodes() ? "NODE" : "NO";
}

std::string JobView::exit_code() const {
  return status_text(record_->state(), record_->batch_result().exit_code(), record_->batch_result().signal());
}

std::string JobView::derived_exit_code() const {
  return fmt::format("{}:{}", record_->derived_exit_code(), record_->derived_signal());
}

std::string JobView::command_line() const {
  const pb::Invocation& how = invocation();
  if (how.command().empty() || how.arguments().empty()) return how.command();
  return fmt::format("{} {}", how.command(), join(how.arguments(), " "));
}

std::string JobView::stream_path(model::Stream stream) const {
  if (!is_batch() || (step_ != nullptr && !step_->is_batch())) return "";
  const pb::Invocation& how = invocation();
  std::string pattern = stream == model::Stream::input ? how.input_pattern() : how.output_pattern();
  if (stream == model::Stream::error && !how.error_pattern().empty()) pattern = how.error_pattern();
  if (!context_->expand_patterns && pattern.find('%') != std::string::npos) {
    return pattern.starts_with('/') ? pattern : fmt::format("{}/{}", how.work_dir(), pattern);
  }
  if (!task_) return model::stream_path(stream, *record_, *submission_);
  pb::JobRecord one_task = *record_;
  one_task.set_array_task(*task_);
  return model::stream_path(stream, one_task, *submission_);
}

Cell count_or_any(std::uint32_t count) { return count == 0 ? Cell("*") : Cell(count); }

const std::string& JobView::reservation() const {
  return request().reservation().empty() ? record_->reservation() : request().reservation();
}

}  // namespace allot::cli::view
