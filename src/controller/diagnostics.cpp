// Answers sdiag.

#include "base/text.h"
#include "controller/controller.h"
#include "diagnostics.pb.h"

namespace allot::controller {
namespace {

// Leaves out what the kernel does not tell.
void describe_own_process(pb::Diagnostics& out) {
  constexpr std::uint64_t kKiB = 1024;
  const std::string status = read_file("/proc/self/status", limits::kMiB).value_or("");
  for (const std::string_view line : split(status, '\n')) {
    const std::string_view value = trim(line.substr(line.find(':') + 1));
    const auto number = parse_number<std::uint32_t>(value.substr(0, value.find(' ')));
    if (!number) continue;
    if (line.starts_with("Threads:")) out.set_threads(*number);
    if (line.starts_with("VmRSS:")) out.set_resident_bytes(*number * kKiB);
    if (line.starts_with("VmHWM:")) out.set_peak_resident_bytes(*number * kKiB);
  }
}

}  // namespace

Result<pb::Reply> Controller::diagnose(const core::Caller& caller, const pb::DiagnosticsQuery& query) {
  const core::Actor actor = pipeline_.core()->actor_for(caller);
  ALLOT_TRY(actor.require(query.reset() ? core::Operation::reset_counters : core::Operation::view));
  const core::Tally tally = pipeline_.core()->tally();
  pb::Reply answer;
  if (query.reset()) {
    meters_.reset(tally);
    return answer;
  }

  const bool is_private = settings().private_data.users || settings().private_data.usage;
  const auto is_visible = [&](Uid user) {
    return !is_private || actor.may(core::Operation::view_private, actor.ownership_of(user));
  };
  pb::Diagnostics out;
  meters_.report(tally, is_visible, out);
  pb::Diagnostics::Queue& queue = *out.mutable_queue();
  queue.set_requests(queue_.size());
  queue.set_bytes(queue_.bytes());
  queue.set_users(queue_.waiting_users());
  for (const Link& link : links_) {
    queue.set_unanswered(queue.unanswered() + link->streams.size());
    out.set_unsent_orders(out.unsent_orders() + link->unsent_orders());
    out.set_unsent_bytes(out.unsent_bytes() + link->connection().queued_bytes());
  }
  out.set_agents(links_.size());
  out.set_history_lag_commits(history_.lag());
  describe_own_process(out);
  answer.set_diagnostics(out.SerializeAsString());
  return answer;
}

}  // namespace allot::controller
