#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "cli/slurm/session/lease.h"
#include "cli/slurm/session/roster.h"
#include "cli/slurm/session/signal_inbox.h"

// Asking the controller for a job or a step, and waiting for it while heeding signals.
namespace allot::cli::session {

struct Requester {
  std::string_view command;
  SignalInbox& signals;
  Client client;
  bool quiet = false;
  std::optional<std::chrono::seconds> immediate;  // How long to wait for resources. Absent: for ever.

  void inform(std::string_view words) const;

  // With its open connection. An agent limits each user's, so a lease might not get a new one in time.
  Client take_client() { return std::exchange(client, Client()); }
};

struct Allocation {
  std::uint32_t job_id = 0;
  pb::Watched watched;
};

enum class Narration { srun, salloc };

// Returns once steps may be made. Otherwise no job is left behind, and --immediate fails with
// Fault::nodes_busy.
Result<Allocation> obtain_job(Requester& requester, pb::Submit submit, Narration narration);

void release_job(Requester& requester, std::uint32_t job_id, Outcome outcome);

// `kept` is kept up while the step waits for others.
Result<pb::StepTicket> obtain_step(Requester& requester, pb::CreateStep step, Lease* kept = nullptr);

Result<pb::Watched> look_at_job(Requester& requester, std::uint32_t job_id);

// What to exit with after an error of our own: SLURM_EXIT_ERROR or SLURM_EXIT_IMMEDIATE, or 1.
int failure_status(Fault fault = Fault::other);

}  // namespace allot::cli::session
