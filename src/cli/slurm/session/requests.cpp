#include "cli/slurm/session/requests.h"

#include <algorithm>
#include <cstdlib>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/clusters.h"
#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::cli::session {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kRequestPause = 100ms;

// A step often waits a moment for the one before it to be reported, which is not worth a line.
constexpr std::chrono::seconds kUnremarkedWait = 1s;

pb::Request job_watch(std::uint32_t job_id, pb::Watch::Until until, bool holds) {
  pb::Request request;
  request.mutable_watch()->set_job_id(job_id);
  request.mutable_watch()->set_until(until);
  request.mutable_watch()->set_holds_job(holds);
  return request;
}

Deadline deadline_of(const Requester& requester) {
  return requester.immediate ? SteadyClock::now() + *requester.immediate : kNoDeadline;
}

// The outcome of the client's call, if it has one and that comes before the deadline or a dismissal.
std::optional<Result<pb::Reply>> await(Client& client, SignalInbox& signals, Deadline deadline,
                                       Lease* kept = nullptr) {
  while (!signals.is_dismissed() && SteadyClock::now() < deadline) {
    Poller poller;
    signals.prepare(poller);
    client.prepare(poller);
    if (kept != nullptr) kept->prepare(poller);
    poller.wake_by(deadline);
    poller.wait();
    if (kept != nullptr) kept->advance();
    if (auto outcome = client.advance()) return outcome;
  }
  return std::nullopt;
}

bool is_queued(const pb::Watched& watched) {
  return std::ranges::any_of(watched.components(),
                             [](const auto& job) { return job.state() == pb::PENDING; });
}

// Slurm's words blame the nodes, whatever the cause.
Failed explain_wait(const pb::Watched& watched) {
  for (const pb::JobRecord& job : watched.components()) {
    if (job.reason().has_limit()) return fail(Fault::nodes_busy, "{}", model::reason_detail(job.reason()));
  }
  return fail(Fault::nodes_busy);
}

Failed explain_end(const pb::Watched& watched) {
  for (const pb::JobRecord& job : watched.components()) {
    if (model::is_active(job.state())) continue;
    const std::string detail = model::reason_detail(job.reason());
    return fail(Fault::job_already_done, "job {} is {}{}{}", job.id(), model::state_name(job.state()),
                detail.empty() ? "" : ": ", detail);
  }
  return fail(Fault::job_already_done);
}

// Waits on the connection `waiter`, so that the job is held throughout.
Result<pb::Watched> await_job(Requester& requester, Client& waiter, std::uint32_t job_id, bool holds) {
  for (Deadline deadline = deadline_of(requester);;) {
    if (!waiter.is_calling()) waiter.start(job_watch(job_id, pb::Watch::READY, holds));
    const auto reply = await(waiter, requester.signals, deadline);
    if (reply && *reply) return (*reply)->watched();
    if (reply && reply->error().fault != Fault::other) return Failed(reply->error());
    if (requester.signals.is_dismissed()) return fail("Interrupted system call");
    if (reply) {  // An agent that restarts may be without its socket for a moment.
      await(waiter, requester.signals, SteadyClock::now() + kRequestPause);
      continue;
    }
    ALLOT_ASSIGN(const pb::Watched now, look_at_job(requester, job_id));
    if (is_queued(now)) return explain_wait(now);
    deadline = kNoDeadline;  // It has its nodes, and awaits a prolog.
  }
}

std::string nodes_of(const pb::Watched& watched) {
  std::vector<std::string> names;
  for (const pb::JobRecord& job : watched.components()) {
    for (const pb::NodeShare& share : job.allocation().shares()) names.push_back(share.node());
  }
  return fold_sorted_hostlist(std::move(names));
}

Result<pb::Watched> follow_job(Requester& requester, Client& waiter, std::uint32_t job_id, bool holds,
                               Narration narration) {
  ALLOT_ASSIGN(pb::Watched watched, look_at_job(requester, job_id));
  const bool is_salloc = narration == Narration::salloc;
  const bool was_queued = is_queued(watched);
  const bool was_ready = watched.is_ready();
  const auto tell_grant = [&] { requester.inform(fmt::format("Granted job allocation {}", job_id)); };
  const bool tells_wait = was_queued && !(requester.immediate && *requester.immediate <= 1s);
  if (tells_wait) {
    if (is_salloc) requester.inform(fmt::format("Pending job allocation {}", job_id));
    requester.inform(fmt::format("job {} queued and waiting for resources", job_id));
    const pb::Reason& reason = watched.components(0).reason();
    if (const std::string detail = model::reason_detail(reason); !detail.empty())
      requester.inform(fmt::format("{}: {}", model::reason_name(reason), detail));
  }
  if (is_salloc && !was_queued && !job_ending(watched)) {
    tell_grant();
    if (!was_ready) requester.inform("Waiting for resource configuration");
  }
  if (!was_ready && !job_ending(watched)) {
    waiter = requester.take_client();
    ALLOT_ASSIGN(watched, await_job(requester, waiter, job_id, holds));
    requester.client = std::exchange(waiter, Client());
  }
  if (job_ending(watched) == pb::CANCELLED) requester.inform("Job has been cancelled");
  if (job_ending(watched) || !watched.is_ready()) return explain_end(watched);
  if (tells_wait) requester.inform(fmt::format("job {} has been allocated resources", job_id));
  if (is_salloc && was_queued) tell_grant();
  if (is_salloc && !was_ready && !was_queued)
    requester.inform(fmt::format("Nodes {} are ready for job", nodes_of(watched)));
  return watched;
}

// Asks again and again, since a request that waits may be granted just as it is withdrawn.
Result<pb::StepTicket> obtain_step_by(Requester& requester, const pb::Request& request, Deadline deadline) {
  for (;;) {
    auto reply = requester.signals.call(requester.client, request);
    if (reply) return std::move(*reply->mutable_step_ticket());
    if (reply.error().fault != Fault::nodes_busy || SteadyClock::now() >= deadline ||
        requester.signals.is_dismissed())
      return Failed(reply.error());
    await(requester.client, requester.signals, std::min(deadline, SteadyClock::now() + kRequestPause));
  }
}

}  // namespace

void Requester::inform(std::string_view words) const {
  if (!quiet) print_to_stderr(fmt::format("{}: {}\n", command, words));
}

Result<pb::Watched> look_at_job(Requester& requester, std::uint32_t job_id) {
  ALLOT_ASSIGN(pb::Reply reply,
               requester.signals.call(requester.client, job_watch(job_id, pb::Watch::NOW, false)));
  return std::move(*reply.mutable_watched());
}

Result<Allocation> obtain_job(Requester& requester, pb::Submit submit, Narration narration) {
  const bool holds = submit.request().holder() == pb::JobRequest::CLIENT;
  ALLOT_ASSIGN(const auto narrowed, keep_to_own_cluster(requester.client, submit));
  if (narrowed) requester.inform("warning: " + *narrowed);
  ALLOT_ASSIGN(const auto dropped, drop_forbidden_priority(requester.client, submit));
  if (dropped) requester.inform("warning: " + *dropped);
  pb::Request request;
  *request.mutable_submit() = std::move(submit);
  ALLOT_ASSIGN(const pb::Reply reply, requester.signals.call(requester.client, std::move(request)));
  for (const std::string& warning : reply.submitted().warnings()) requester.inform("warning: " + warning);

  const std::uint32_t job_id = reply.submitted().job_id();
  Client waiter;
  auto watched = follow_job(requester, waiter, job_id, holds, narration);
  if (watched && !requester.signals.is_dismissed()) return Allocation{job_id, std::move(*watched)};
  release_job(requester, job_id, {1});
  if (requester.signals.is_dismissed())
    requester.inform(fmt::format("Job allocation {} has been revoked", job_id));
  return watched ? fail("Interrupted system call") : Failed(watched.error());
}

void release_job(Requester& requester, std::uint32_t job_id, Outcome outcome) {
  pb::Request request;
  request.mutable_release()->set_job_id(job_id);
  request.mutable_release()->set_exit_code(outcome.exit_code);
  request.mutable_release()->set_signal(outcome.signal);
  const auto reply = requester.signals.call(requester.client, std::move(request));
  if (reply || reply.error().fault == Fault::invalid_job_id) return;
  report_error(requester.command,
               fmt::format("Unable to clean up job allocation {}: {}", job_id, reply.error().message));
}

Result<pb::StepTicket> obtain_step(Requester& requester, pb::CreateStep step, Lease* kept) {
  const std::uint32_t job_id = step.job_id();
  pb::Request request;
  step.set_may_wait(!requester.immediate);
  *request.mutable_create_step() = std::move(step);
  if (requester.immediate) return obtain_step_by(requester, request, deadline_of(requester));

  Client& client = requester.client;
  client.start(std::move(request));
  auto reply = await(client, requester.signals, SteadyClock::now() + kUnremarkedWait, kept);
  if (!reply && !requester.signals.is_dismissed()) {
    requester.inform(
        fmt::format("Job {} step creation temporarily disabled, retrying ({})", job_id,
                    client.obstacle().empty() ? words_for(Fault::nodes_busy) : client.obstacle()));
    reply = await(client, requester.signals, kNoDeadline, kept);
    if (reply && *reply) requester.inform(fmt::format("Step created for job {}", job_id));
  }
  if (!reply) {
    client.hang_up();
    return fail("Interrupted system call");
  }
  if (!*reply) return Failed(reply->error());
  return std::move(*(*reply)->mutable_step_ticket());
}

int failure_status(Fault fault) {
  const char* chosen = std::getenv(fault == Fault::nodes_busy ? "SLURM_EXIT_IMMEDIATE" : "SLURM_EXIT_ERROR");
  return chosen == nullptr ? 1 : std::max<int>(parse_number<std::uint8_t>(chosen).value_or(1), 1);
}

}  // namespace allot::cli::session
