#include "cli/slurm/session/broadcast.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "base/hostlist.h"
#include "cli/slurm/session/session.h"

namespace allot::cli::session {
namespace {

std::int64_t nanoseconds(const timespec& time) {
  return (std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}).count();
}

pb::TaskSpec transfer_spec(const Broadcast& wanted, const struct stat& status) {
  pb::TaskSpec spec;
  spec.set_work_dir("/");
  pb::FileTransfer& transfer = *spec.mutable_transfer();
  transfer.set_path(wanted.destination);
  transfer.set_bytes(static_cast<std::uint64_t>(status.st_size));
  transfer.set_mode(status.st_mode & ACCESSPERMS);
  transfer.set_replace(wanted.replaces);
  if (wanted.keeps_times) {
    transfer.set_accessed_ns(nanoseconds(status.st_atim));
    transfer.set_modified_ns(nanoseconds(status.st_mtim));
  }
  return spec;
}

pb::CreateStep transfer_step(const Broadcast& wanted) {
  pb::CreateStep step;
  step.set_job_id(wanted.job_id);
  for (const Broadcast::Target& target : wanted.targets) {
    pb::StepRequest& part = *step.add_parts();
    part.set_kind(pb::StepRequest::TRANSFER);
    part.set_component(target.component);
    part.set_name("sbcast");
    if (!target.nodes.empty()) part.mutable_resources()->set_required_nodes(target.nodes);
  }
  return step;
}

}  // namespace

std::vector<Broadcast::Target> targets_of(const pb::Grant& grant) {
  std::map<std::uint32_t, std::vector<std::string>> nodes;
  for (const pb::Grant::Slot& slot : grant.slots())
    nodes[slot.ref().component()].push_back(slot.share().node());
  std::vector<Broadcast::Target> targets;
  targets.reserve(nodes.size());
  for (auto& [component, names] : nodes)
    targets.push_back({component, fold_sorted_hostlist(std::move(names))});
  return targets;
}

Result<> broadcast(Requester& requester, const Broadcast& wanted, Lease* kept) {
  Fd file(open(wanted.source.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0)
    return fail_errno(fmt::format("Can't open `{}`", wanted.source));
  if (!S_ISREG(status.st_mode)) return fail("`{}` is not a regular file", wanted.source);

  ALLOT_ASSIGN(const pb::StepTicket sent, obtain_step(requester, transfer_step(wanted), kept));
  Lease lease({.job_id = sent.job_id(), .step = sent.step()}, requester.take_client());
  ALLOT_ASSIGN(const Ticket ticket, Ticket::read(sent));
  Stream source(std::move(file), wanted.source);
  Stream errors(STDERR_FILENO, "standard error");
  SessionPlan plan{.command = requester.command,
                   .specs = std::vector(ticket.grant.parts().size(), transfer_spec(wanted, status)),
                   .parts = {{.output = {&errors}, .error = {&errors}}},
                   .input = {.stream = &source},
                   .interrupt = Interrupt::ends_step,
                   .quiet = true,
                   .reports_exits = false,
                   .survives_losses = true,
                   .lease = &lease,
                   .outer_lease = kept};
  if (Session(ticket, std::move(plan), requester.signals).run().status() == 0) return {};
  return fail("`{}` did not reach every node", wanted.source);
}

}  // namespace allot::cli::session
