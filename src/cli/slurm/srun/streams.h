#pragma once

#include <list>
#include <string>

#include "cli/slurm/session/session.h"
#include "cli/slurm/srun/order.h"

namespace allot::cli::srun {

// Decides where the tasks' streams lead, and keeps the ends that are here. A file is opened here unless its
// name tells tasks or nodes apart.
class Streams {
 public:
  Streams(const session::Ticket& ticket, const pb::ClientPolicy& policy) : ticket_(ticket), policy_(policy) {}

  // Completes the plan, which already has a spec for each part. It then points into this object.
  Result<> connect(const Order& order, session::SessionPlan& plan);

 private:
  void connect_terminal(int descriptor, session::SessionPlan& plan);
  Result<> connect_input(const Order& order, session::SessionPlan& plan);
  Result<session::Stream*> lead(std::string_view where, int standard, std::size_t part, bool appends,
                                pb::StreamEnd& end);
  Result<session::Stream*> open_file(const std::string& path, int flags);

  const session::Ticket& ticket_;
  const pb::ClientPolicy& policy_;
  std::string directory_;  // srun's own, whatever --chdir says.
  std::list<session::Stream> files_;
  std::list<session::Stream> inherited_;
};

}  // namespace allot::cli::srun
