#include "cli/slurm/session/measure.h"

#include "cli/slurm/session/routes.h"

namespace allot::cli::session {

Result<Measured> measure_step(Client& client, std::uint32_t job_id, std::uint32_t step) {
  constexpr std::chrono::seconds kPatience{10};
  ALLOT_ASSIGN(const pb::Reply reply, client.call(grant_query(job_id, step, pb::Grant::MEASURE)));
  ALLOT_ASSIGN(const Ticket ticket, Ticket::read(reply.step_ticket()));
  Measured measured{.grant = ticket.grant};
  measured.slots.assign(ticket.grant.slots().size(), fail("no answer came within {} s", kPatience.count()));

  Routes routes(ticket, {});
  const Deadline deadline = SteadyClock::now() + kPatience;
  do {
    Poller poller;
    routes.prepare(poller);
    poller.wake_by(deadline);
    poller.wait();
    for (const pb::Upward& upward : routes.advance()) {
      Result<pb::StepResult>& slot = measured.slots[upward.slot()];
      if (upward.has_usage()) {
        slot = upward.usage();
      } else if (upward.loss().has_result()) {
        slot = upward.loss().result();
      } else if (upward.has_loss()) {
        slot = fail("{}", upward.loss().cause());
      }
    }
  } while (!routes.is_over() && SteadyClock::now() < deadline);
  return measured;
}

}  // namespace allot::cli::session
