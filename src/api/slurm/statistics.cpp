#include "api/slurm/statistics.h"

#include "api/reply.h"
#include "api/slurm/common.h"
#include "cli/slurm/view/diagnostics_view.h"

namespace allot::api::slurm {
namespace {

using cli::view::mean;
using cli::view::micros;
using RequestKind = pb::Diagnostics::RequestKind;
using Requester = pb::Diagnostics::Requester;
using Diag = const Statistics&;

constexpr Field<RequestKind> kRequestKindFields[] = {
    {"type_id", kInteger, "Allot's number for the kind",
     [](const RequestKind& it, Out out) { out(it.field()); }},
    {"message_type", kText, "Its name",
     [](const RequestKind& it, Out out) { out(cli::view::request_kind_name(it.field())); }},
    {"count", kInteger, "How many were served", [](const RequestKind& it, Out out) { out(it.count()); }},
    {"total_time", kInteger, "In microseconds",
     [](const RequestKind& it, Out out) { out(micros(it.service_ns())); }},
    {"average_time", kLimit, "In microseconds",
     [](const RequestKind& it, Out out) { out(micros(mean(it.service_ns(), it.count()))); }},
    {"queued", kInteger, kLacking, blank},
    {"dropped", kInteger, kLacking, blank},
    {"cycle_last", kInteger, kLacking, blank},
    {"cycle_max", kInteger, kLacking, blank},
};
constexpr Shape<RequestKind> kRequestKind{"stats_msg_rpc_type", kRequestKindFields};
constexpr Schema kRequestKinds = list_of(kRequestKind);

constexpr Field<Requester> kRequesterFields[] = {
    {"user_id", kInteger, "Who asked", [](const Requester& it, Out out) { out(it.uid()); }},
    {"user", kText, "Their name", [](const Requester& it, Out out) { out(it.name()); }},
    {"count", kInteger, "How many were served", [](const Requester& it, Out out) { out(it.count()); }},
    {"total_time", kInteger, "In microseconds",
     [](const Requester& it, Out out) { out(micros(it.service_ns())); }},
    {"average_time", kLimit, "In microseconds",
     [](const Requester& it, Out out) { out(micros(mean(it.service_ns(), it.count()))); }},
};
constexpr Shape<Requester> kRequester{"stats_msg_rpc_user", kRequesterFields};
constexpr Schema kRequesters = list_of(kRequester);

const pb::Distribution& slices(Diag diag) { return diag.found.scheduler().slice_ns(); }

void write_slice_rate(Diag diag, Out out) {
  constexpr Duration kMinute = std::chrono::minutes{1};
  const Duration period = diag.now - from_ms(diag.found.since_ms());
  out(period < kMinute ? 0 : slices(diag).count() * kMinute.count() / period.count());
}

constexpr Field<Statistics> kStatisticFields[] = {
    {"req_time", kLimit, "When this was made", [](Diag d, Out out) { out(d.now); }},
    {"req_time_start", kLimit, "Since when it counts",
     [](Diag d, Out out) { out(from_ms(d.found.since_ms())); }},
    {"server_thread_count", kInteger, "The controller's threads",
     [](Diag d, Out out) { out(d.found.threads()); }},
    {"agent_queue_size", kInteger, "Orders not yet sent to agents",
     [](Diag d, Out out) { out(d.found.unsent_orders()); }},
    {"dbd_agent_queue_size", kInteger, "Commits that history lags by",
     [](Diag d, Out out) { out(d.found.history_lag_commits()); }},
    {"gettimeofday_latency", kInteger, "Microseconds for 1000 readings",
     [](Diag d, Out out) { out(micros(d.found.thousand_clock_reads_ns())); }},
    {"schedule_cycle_max", kInteger, "The longest slice, in microseconds",
     [](Diag d, Out out) { out(micros(slices(d).most())); }},
    {"schedule_cycle_last", kInteger, "The last slice, in microseconds",
     [](Diag d, Out out) { out(micros(slices(d).last())); }},
    {"schedule_cycle_sum", kInteger, "All slices, in microseconds",
     [](Diag d, Out out) { out(micros(slices(d).total())); }},
    {"schedule_cycle_total", kInteger, "How many slices", [](Diag d, Out out) { out(slices(d).count()); }},
    {"schedule_cycle_mean", kInteger, "The mean slice, in microseconds",
     [](Diag d, Out out) { out(micros(mean(slices(d).total(), slices(d).count()))); }},
    {"schedule_cycle_mean_depth", kInteger, "Jobs considered in a slice",
     [](Diag d, Out out) { out(mean(d.found.scheduler().total_walk_depth(), slices(d).count())); }},
    {"schedule_cycle_per_minute", kInteger, "0 in the first minute", write_slice_rate},
    {"schedule_cycle_depth", kInteger, "Jobs considered in all",
     [](Diag d, Out out) { out(d.found.scheduler().total_walk_depth()); }},
    {"schedule_queue_length", kInteger, "Jobs in the scheduler's queue",
     [](Diag d, Out out) { out(d.found.scheduler().queue_length()); }},
    {"jobs_submitted", kInteger, "Since req_time_start",
     [](Diag d, Out out) { out(d.found.jobs().submitted()); }},
    {"jobs_started", kInteger, "Since req_time_start",
     [](Diag d, Out out) { out(d.found.jobs().started()); }},
    {"jobs_completed", kInteger, "Since req_time_start",
     [](Diag d, Out out) { out(d.found.jobs().completed()); }},
    {"jobs_canceled", kInteger, "Since req_time_start",
     [](Diag d, Out out) { out(d.found.jobs().cancelled()); }},
    {"jobs_failed", kInteger, "Since req_time_start", [](Diag d, Out out) { out(d.found.jobs().failed()); }},
    {"jobs_pending", kInteger, "Now", [](Diag d, Out out) { out(d.found.jobs().waiting()); }},
    {"jobs_running", kInteger, "Now", [](Diag d, Out out) { out(d.found.jobs().running()); }},
    {"job_states_ts", kLimit, "When those two were counted", [](Diag d, Out out) { out(d.now); }},
    {"bf_backfilled_jobs", kInteger, "Since the controller started",
     [](Diag d, Out out) { out(d.found.jobs().ever_backfilled()); }},
    {"bf_last_backfilled_jobs", kInteger, "Since req_time_start",
     [](Diag d, Out out) { out(d.found.jobs().backfilled()); }},
    {"bf_cycle_counter", kInteger, "Walks of the queue",
     [](Diag d, Out out) { out(d.found.scheduler().walks()); }},
    {"bf_depth_mean", kInteger, "Jobs considered in a walk",
     [](Diag d, Out out) { out(mean(d.found.scheduler().total_walk_depth(), d.found.scheduler().walks())); }},
    {"bf_depth_sum", kInteger, "Jobs considered in all walks",
     [](Diag d, Out out) { out(d.found.scheduler().total_walk_depth()); }},
    {"bf_last_depth", kInteger, "Jobs considered in the last walk",
     [](Diag d, Out out) { out(d.found.scheduler().last_walk_depth()); }},
    {"bf_queue_len", kInteger, "Jobs in the scheduler's queue",
     [](Diag d, Out out) { out(d.found.scheduler().queue_length()); }},
    {"bf_table_size", kInteger, "Planned starts",
     [](Diag d, Out out) { out(d.found.scheduler().planned()); }},
    {"rpcs_by_message_type", kRequestKinds, "Requests by kind",
     [](Diag d, Out out) { out.each(kRequestKind, d.found.kinds()); }},
    {"rpcs_by_user", kRequesters, "Requests by user",
     [](Diag d, Out out) { out.each(kRequester, d.found.requesters()); }},
    {"pending_rpcs", kAnyObjects, "Empty: see agent_queue_size", blank},
    {"pending_rpcs_by_hostlist", kAnyObjects, "Empty: see agent_queue_size", blank},
    {"agent_count", kInteger, kLacking, blank},
    {"agent_thread_count", kInteger, kLacking, blank},
    {"bf_active", kBoolean, kLacking, blank},
    {"bf_cycle_last", kInteger, kLacking, blank},
    {"bf_cycle_max", kInteger, kLacking, blank},
    {"bf_cycle_mean", kInteger, kLacking, blank},
    {"bf_cycle_sum", kInteger, kLacking, blank},
    {"bf_when_last_cycle", kLimit, kLacking, blank},
};
constexpr Shape<Statistics> kStatistics{"stats_msg", kStatisticFields};

constexpr Field<Statistics> kStatisticsFields[] = {
    {"statistics", kStatistics, "What sdiag prints", [](Diag diag, Out out) { out(kStatistics, diag); }},
};

}  // namespace

constinit const Shape<Statistics> kStatisticsReply = reply("openapi_diag_resp", kStatisticsFields);

}  // namespace allot::api::slurm
