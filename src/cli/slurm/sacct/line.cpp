#include "cli/slurm/sacct/line.h"

#include <algorithm>

#include "base/task_set.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::cli::sacct {
namespace {

using std::chrono::seconds;
using view::time_if;

// Unlike squeue, sacct spells out evenly spaced indexes.
std::string task_list(const std::string& tasks, std::size_t room) {
  std::string text = tasks;
  if (const auto set = TaskSet::parse(tasks); set && set->step() > 1) {
    text = std::to_string(set->first());
    for (std::uint32_t task = set->first(); task < set->last() && (room == 0 || text.size() < room);) {
      task += set->step();
      text += fmt::format(",{}", task);
    }
  }
  return view::cut_task_list(std::move(text), room);
}

std::string tres_list(const model::TresTotals& totals, const Context& context) {
  std::vector<std::string> items;
  for (const auto& [name, count] : totals) {
    const bool optional = name.find('/') != std::string::npos;
    const auto is_it = [&](const std::string& tracked) { return equals_any_case(tracked, name); };
    if (optional && std::ranges::none_of(context.tracked_tres, is_it)) continue;
    const std::string amount =
        name == "mem" ? scaled(count, Unit::mega, context.settings.scaling) : std::to_string(count);
    items.push_back(fmt::format("{}={}", name, amount));
  }
  return join(items);
}

// Whether the reason is one that history keeps: not the ordinary wait for a turn, nor how the script ended.
bool is_worth_keeping(pb::Reason::Code code) {
  using Reason = pb::Reason;
  constexpr Reason::Code kPassing[] = {
      Reason::NONE,          Reason::RESOURCES,  Reason::PRIORITY,  Reason::NON_ZERO_EXIT_CODE,
      Reason::RAISED_SIGNAL, Reason::TIME_LIMIT, Reason::NODE_DOWN, Reason::DEADLINE,
      Reason::PROLOG,        Reason::CLEANING,   Reason::HET_JOB};
  return std::ranges::count(kPassing, code) == 0;
}

// What keeps the job from being eligible, or did.
pb::Reason::Code cause_of_delay(const pb::JobRecord& job, const pb::JobRequest& request) {
  if (job.state() == pb::PENDING) {
    if (job.hold() == pb::HOLD_USER) return pb::Reason::HELD_BY_USER;
    if (job.hold() == pb::HOLD_ADMIN) return pb::Reason::HELD_BY_ADMIN;
    if (job.hold() == pb::HOLD_REQUEUED) return pb::Reason::HELD_AFTER_REQUEUE;
    if (job.hold() == pb::HOLD_RESERVATION_GONE) return pb::Reason::RESERVATION_DELETED;
  }
  const bool delayed =
      job.has_eligible_ms() ? job.eligible_ms() > job.submit_ms() : job.state() == pb::PENDING;
  if (!delayed) return pb::Reason::NONE;
  if (request.has_begin_ms() && request.begin_ms() == job.eligible_ms()) return pb::Reason::BEGIN_TIME;
  if (!request.dependency().empty()) return pb::Reason::DEPENDENCY;
  return request.hold() ? pb::Reason::HELD_BY_USER : pb::Reason::NONE;
}

}  // namespace

void Context::take_in(const pb::HistoryQuery& query, const pb::Reply& page) {
  from = from_ms(query.from_ms());
  now = from_ms(page.now_ms());
  until = std::max(from, query.has_until_ms() ? from_ms(query.until_ms()) : now);
  cluster = page.cluster();
  accounting_configured = page.job_page().accounting_configured();
  tracked_tres.assign(page.job_page().tracked_tres().begin(), page.job_page().tracked_tres().end());
}

Place place_in_report(const pb::JobRecord& job) {
  const std::uint32_t task = job.has_array_task() ? job.array_task() : UINT32_MAX;
  return {whole_seconds(from_ms(job.submit_ms())).count(), job.array_id(), task};
}

std::string Line::id() const {
  if (!job.has_array_tasks()) return model::job_label(job) + (is_step() ? step->suffix() : "");
  const std::string throttle = job.array_throttle() > 0 ? fmt::format("%{}", job.array_throttle()) : "";
  return fmt::format("{}_[{}{}]", job.array_id(), task_list(job.array_tasks(), context.task_list_bytes),
                     throttle);
}

std::string Line::raw_id() const { return std::to_string(job.id()) + (is_step() ? step->suffix() : ""); }

std::string Line::account() const {
  const bool in_roots_account = context.accounting_configured && Uid{submission.uid()} == kRoot;
  return request().account().empty() && in_roots_account ? "root" : to_lower(request().account());
}

std::uint32_t Line::uid() const {
  if (!context.settings.use_local_uid) return submission.uid();
  return raw(find_user(submission.user()).value_or(Uid{submission.uid()}));
}

std::string Line::state() const {
  const auto text = [](pb::JobState state, const auto& record) {
    if (state != pb::CANCELLED || !record.has_cancelled_by()) return std::string(model::state_name(state));
    return fmt::format("CANCELLED by {}", record.cancelled_by());
  };
  return is_step() ? text(step->state(), step->record()) : text(job.state(), job);
}

std::string Line::exit_code() const {
  if (is_step()) return step->status();
  if (job.state() == pb::DEADLINE) return "1:0";
  if (job.interrupted()) return view::status_text(job.state(), 0, 0);
  return view::status_text(job.state(), job.batch_result().exit_code(), job.batch_result().signal());
}

CpuTime Line::cpu_time() const {
  if (is_step()) return {step->record().usage().user_cpu_us(), step->record().usage().system_cpu_us()};
  return {job.batch_result().user_cpu_us() + other_steps.user_us,
          job.batch_result().system_cpu_us() + other_steps.system_us};
}

std::string Line::flags() const { return placed() ? "SchedMain,StartReceived" : "StartReceived"; }

pb::Reason Line::reason() const {
  if (is_worth_keeping(job.reason().code())) return job.reason();
  const pb::StepResult& result = job.batch_result();
  pb::Reason found;
  found.set_code(result.has_launch_error() ? pb::Reason::LAUNCH_FAILURE : cause_of_delay(job, request()));
  found.set_subject(result.launch_error());
  return found;
}

std::string Line::stream(model::Stream which, bool is_expanded) const {
  if (request().holder() != pb::JobRequest::SCRIPT) return "";
  if (is_expanded) return model::stream_path(which, job, submission);
  const pb::Invocation& how = request().invocation();
  if (which == model::Stream::error) return how.error_pattern();
  if (which == model::Stream::input) return how.input_pattern().empty() ? "/dev/null" : how.input_pattern();
  if (!how.output_pattern().empty()) return how.output_pattern();
  return job.has_array_id() ? "slurm-%A_%a.out" : "slurm-%j.out";
}

std::optional<Time> Line::start() const {
  std::optional<Time> time = time_if(job.has_start_ms(), job.start_ms());
  if (is_step()) time = from_ms(step->record().start_ms());
  if (!time && job.state() == pb::CANCELLED) time = end();
  if (!context.settings.truncate) return time;
  return std::clamp(time.value_or(*end()), context.from, context.until);
}

std::optional<Time> Line::end() const {
  const std::optional<Time> time = is_step() ? time_if(step->record().has_end_ms(), step->record().end_ms())
                                             : time_if(job.has_end_ms(), job.end_ms());
  if (!context.settings.truncate) return time;
  return std::clamp(time.value_or(context.until), context.from, context.until);
}

std::optional<Time> Line::submitted() const { return is_step() ? start() : from_ms(job.submit_ms()); }

std::optional<Time> Line::eligible() const {
  return is_step() ? start() : time_if(job.has_eligible_ms(), job.eligible_ms());
}

seconds Line::elapsed() const {
  if (!job.has_start_ms()) return seconds{0};
  if (!is_step() && !context.settings.truncate) return model::run_time(job, context.now);
  const seconds span = whole_seconds(end().value_or(context.now)) - whole_seconds(*start());
  return std::max(span - (is_step() ? step->paused(context.now) : suspended()), seconds{0});
}

seconds Line::suspended() const {
  seconds total = std::chrono::floor<seconds>(Duration{job.suspended_total_ms()});
  if (job.state() == pb::SUSPENDED)
    total += whole_seconds(context.now) - whole_seconds(from_ms(job.suspend_changed_ms()));
  return is_step() ? std::min(total, step->paused(context.now)) : total;
}

seconds Line::planned() const {
  if (!job.has_eligible_ms()) return seconds{0};
  const Time stopped_waiting = start().value_or(end().value_or(context.now));
  return std::max(whole_seconds(stopped_waiting) - whole_seconds(from_ms(job.eligible_ms())), seconds{0});
}

std::optional<std::uint32_t> Line::time_limit() const {
  if (job.has_start_ms()) return job.time_limit_minutes();
  if (request().has_time_limit_minutes()) return request().time_limit_minutes();
  return std::nullopt;
}

std::uint32_t Line::cpus() const {
  if (is_step()) return step->cpus();
  return placed() ? model::total_cpus(job.allocation()) : submission.sizing().cpus();
}

std::uint32_t Line::nodes() const {
  if (is_step()) return step->nodes();
  return placed() ? static_cast<std::uint32_t>(job.allocation().shares_size()) : submission.sizing().nodes();
}

std::string Line::node_list() const {
  if (is_step()) return node.empty() ? step->node_list() : std::string(node);
  return placed() ? model::node_list(job.allocation()) : "None assigned";
}

std::string Line::allocated_tres() const {
  return tres_list(is_step() ? step->tres() : model::allocated_tres(job.allocation()), context);
}

std::string Line::requested_tres() const { return tres_list(model::requested_tres(submission), context); }

std::string Line::requested_memory() const {
  const auto& list = submission.sizing().tres();
  const auto memory =
      std::find_if(list.begin(), list.end(), [](const pb::Tres& tres) { return tres.name() == "mem"; });
  return scaled(memory == list.end() ? 0 : memory->count(), Unit::mega, context.settings.scaling);
}

}  // namespace allot::cli::sacct
