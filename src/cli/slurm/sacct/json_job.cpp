#include "api/accounts/records.h"
#include "cli/slurm/sacct/json_fields.h"
#include "model/recorded.h"
#include "model/reservation.h"

namespace allot::cli::sacct {
namespace shapes {
namespace {

const pb::Resources& resources_of(S it) { return it.line.request().resources(); }

void write_steps(S it, Out out) {
  Items items = out.list();
  Line line = it.line;
  for (const view::Step& step : it.steps) {
    line.step = &step;
    items.next()(kPastStep, {line, it.tres});
  }
}

void write_association(S it, Out out) {
  pb::Association association;
  association.set_id(it.line.submission.association_id());
  association.set_cluster(it.line.context.cluster);
  association.set_account(it.line.account());
  association.set_user(it.line.submission.user());
  out(api::accounts::kShortAssociation, association);
}

constexpr Schema kPastFlags = flags("STARTED_ON_SCHEDULE|START_RECEIVED");
constexpr Schema kWckeyFlags = flags("ASSIGNED_DEFAULT");
constexpr Schema kPastSteps = list_of(kPastStep);

constexpr Field<Shown> kJobFields[] = {
    {"account", kText, "Charged for it", [](S it, Out out) { out(it.line.account()); }},
    {"comment/administrator", kText, "AdminComment",
     [](S it, Out out) { out(it.line.request().admin_comment()); }},
    {"comment/job", kText, "Its owner's", [](S it, Out out) { out(it.line.request().comment()); }},
    {"comment/system", kText, kLacking, blank},
    {"allocation_nodes", kInteger, "How many it held, or else the least that it needs",
     [](S it, Out out) { out(it.line.nodes()); }},
    {"array/job_id", kInteger, "0 outside an array", [](S it, Out out) { out(it.line.job.array_id()); }},
    {"array/limits/max/running/tasks", kInteger, "The throttle of waiting tasks, or 0",
     [](S it, Out out) { out(it.line.job.array_throttle()); }},
    {"array/task_id", kLimit, "Set for one task",
     [](S it, Out out) { write_if(it.line.job.has_array_task(), it.line.job.array_task(), out); }},
    {"array/task", kText, "Several that have not started",
     [](S it, Out out) { out(it.line.job.array_tasks()); }},
    {"association", api::accounts::kShortAssociation, "As of submission", write_association},
    {"block", kText, kLacking, blank},
    {"cluster", kText, "Where it ran", [](S it, Out out) { out(it.line.context.cluster); }},
    {"constraints", kText, "As asked for", [](S it, Out out) { out(resources_of(it).constraint()); }},
    {"container", kText, kLacking, blank},
    {"derived_exit_code", kExitCode, "The worst of its numbered steps'",
     [](S it, Out out) {
       out(kExitCode, {true, true, it.line.job.derived_exit_code(), it.line.job.derived_signal()});
     }},
    kElapsed,
    kSuspended,
    kCpuTimes[0],
    kCpuTimes[1],
    kCpuTimes[2],
    kCpuTimes[3],
    kCpuTimes[4],
    kCpuTimes[5],
    {"time/submission", kInteger, "Or when it was requeued",
     [](S it, Out out) { write_date(it.line.submitted(), out); }},
    {"time/eligible", kInteger, "0 if it has not been",
     [](S it, Out out) { write_date(it.line.eligible(), out); }},
    {"time/start", kInteger, "0 if it has not", [](S it, Out out) { write_date(it.line.start(), out); }},
    {"time/end", kInteger, "0 if it has not", [](S it, Out out) { write_date(it.line.end(), out); }},
    {"time/planned", kLimit, "Seconds from eligible to start",
     [](S it, Out out) { out(it.line.planned().count()); }},
    {"time/limit", kLimit, "In minutes. Unset: the partition's",
     [](S it, Out out) {
       const auto limit = it.line.time_limit();
       limit ? out.minutes(*limit) : out(std::nullopt);
     }},
    {"exit_code", kExitCode, "Its script's", write_exit},
    {"extra", kText, "As given", [](S it, Out out) { out(it.line.request().extra()); }},
    {"failed_node", kText, "Whose failure ended it", [](S it, Out out) { out(it.line.job.failed_node()); }},
    {"flags", kPastFlags, "As sacct's Flags",
     [](S it, Out out) { out.bits(as_bits({it.line.placed(), true})); }},
    {"group", kText, "That it ran in", [](S it, Out out) { out(it.line.submission.group()); }},
    {"het/job_id", kInteger, "0 unless it is heterogeneous",
     [](S it, Out out) { out(it.line.job.het_id()); }},
    {"het/job_offset", kLimit, "Its place there",
     [](S it, Out out) { write_if(it.line.job.has_het_id(), it.line.job.component(), out); }},
    {"job_id", kInteger, "Its own, even in an array", [](S it, Out out) { out(it.line.job.id()); }},
    {"name", kText, "Its name", [](S it, Out out) { out(it.line.request().name()); }},
    {"licenses", kText, "As asked for", [](S it, Out out) { out(resources_of(it).licenses()); }},
    {"mcs/label", kText, kLacking, blank},
    {"nodes", kText, "A host list, or `None assigned`", [](S it, Out out) { out(it.line.node_list()); }},
    {"partition", kText, "Where it started, or those asked for",
     [](S it, Out out) { out(model::partition_of(it.line.job, it.line.submission)); }},
    {"hold", kBoolean, "It is held",
     [](S it, Out out) { out(it.line.job.state() == pb::PENDING && it.line.job.hold() != pb::NOT_HELD); }},
    {"priority", kLimit, "When it started or was ended",
     [](S it, Out out) { write_if(it.line.job.has_priority(), it.line.job.priority(), out); }},
    {"qos", kText, "That it started under",
     [](S it, Out out) { out(model::recorded_qos(it.line.job, it.line.submission)); }},
    {"qosreq", kText, "Those asked for", [](S it, Out out) { out(it.line.request().qos()); }},
    {"required/CPUs", kInteger, "The least that it needs",
     [](S it, Out out) { out(it.line.submission.sizing().cpus()); }},
    {"required/memory_per_cpu", kLimit, "In MiB",
     [](S it, Out out) {
       const pb::Sizing& sizing = it.line.submission.sizing();
       write_if(sizing.has_memory_per_cpu_mib(), sizing.memory_per_cpu_mib(), out);
     }},
    {"required/memory_per_node", kLimit, "In MiB. 0 is all",
     [](S it, Out out) {
       const pb::Sizing& sizing = it.line.submission.sizing();
       write_if(sizing.has_memory_per_node_mib(), sizing.memory_per_node_mib(), out);
     }},
    {"kill_request_user", kText, "Who cancelled it", write_canceller},
    {"restart_cnt", kInteger, "Attempts before this", [](S it, Out out) { out(it.line.job.attempt()); }},
    {"reservation/id", kInteger, kLacking, blank},
    {"reservation/name", kText, "That it started in",
     [](S it, Out out) { out(split(model::reservation_of(it.line.job, it.line.request()), ',')[0]); }},
    {"reservation/requested", kText, "Those asked for",
     [](S it, Out out) { out(it.line.request().reservation()); }},
    {"script", kText, "Empty: history keeps none", blank},
    {"segment_size", kInteger, "As asked for, or 0",
     [](S it, Out out) { out(resources_of(it).segment_nodes()); }},
    {"stderr", kText, "As a pattern",
     [](S it, Out out) { write_path(it, model::Stream::error, false, out); }},
    {"stdin", kText, "As a pattern", [](S it, Out out) { write_path(it, model::Stream::input, false, out); }},
    {"stdout", kText, "As a pattern",
     [](S it, Out out) { write_path(it, model::Stream::output, false, out); }},
    {"stderr_expanded", kText, "As a path",
     [](S it, Out out) { write_path(it, model::Stream::error, true, out); }},
    {"stdin_expanded", kText, "As a path",
     [](S it, Out out) { write_path(it, model::Stream::input, true, out); }},
    {"stdout_expanded", kText, "As a path",
     [](S it, Out out) { write_path(it, model::Stream::output, true, out); }},
    {"state/current", kJobStates, "One word",
     [](S it, Out out) { out(model::state_name(it.line.job.state())); }},
    {"state/reason", kText, "As sacct's Reason",
     [](S it, Out out) { out(model::reason_name(it.line.reason())); }},
    {"steps", kPastSteps, "The batch step first", write_steps},
    {"submit_line", kText, "For its owner and administrators",
     [](S it, Out out) { out(it.line.request().invocation().submit_line()); }},
    {"tres/allocated", kTresList, "What it held",
     [](S it, Out out) { it.tres.write(model::allocated_tres(it.line.job.allocation()), out); }},
    {"tres/requested", kTresList, "The least that it needs",
     [](S it, Out out) { it.tres.write(model::requested_tres(it.line.submission), out); }},
    {"used_gres", kText, kLacking, blank},
    {"user", kText, "Its owner", [](S it, Out out) { out(it.line.submission.user()); }},
    {"wckey/wckey", kText, "Its label", [](S it, Out out) { out(it.line.request().wckey()); }},
    {"wckey/flags", kWckeyFlags, "Whether it was filled in",
     [](S it, Out out) { out.bits(as_bits({it.line.submission.has_default_wckey()})); }},
    {"working_directory", kText, "Where its script ran",
     [](S it, Out out) { out(it.line.request().invocation().work_dir()); }},
};

}  // namespace
}  // namespace shapes

constinit const api::Shape<Shown> kPastJob{"job", shapes::kJobFields};

}  // namespace allot::cli::sacct
