// `allot-pmi`: serves PMI-1 and PMI-2 to one node's tasks of a step. See docs/mpi.md.

#include <poll.h>

#include <cerrno>
#include <vector>

#include "base/process.h"
#include "mpi/link/link.h"
#include "mpi/pmi/server.h"

namespace allot::mpi {
namespace {

Result<> serve_pmi(Link& link, const pb::MpiSetup& setup) {
  PmiServer server(setup);
  std::vector<Stream> tasks;
  tasks.reserve(own_slot(setup).ranks_size());
  for (int task = 0; task < own_slot(setup).ranks_size(); ++task)
    tasks.emplace_back(Fd(kPassedDescriptor + 1 + task));
  const auto carry_out = [&](PmiServer::Actions actions) {
    for (pb::MpiMessage& message : actions.messages) {
      const std::string data = std::move(*message.mutable_data());
      message.clear_data();
      link.send(message, data);
    }
    for (const PmiServer::Reply& reply : actions.replies) tasks[reply.task].write(reply.bytes);
  };

  link.send_ready(server.variables());
  while (link.is_open()) {
    // A task is not heard while its replies, or our messages to srun, lie unread.
    std::vector<pollfd> awaited;
    awaited.reserve(tasks.size() + 1);
    for (const Stream& task : tasks) awaited.push_back(task.awaits(task.is_flushed() && link.is_flushed()));
    awaited.push_back(link.awaits());
    if (poll(awaited.data(), awaited.size(), -1) < 0 && errno != EINTR) return fail_errno("poll");

    for (std::size_t task = 0; task < tasks.size(); ++task) {
      if (awaited[task].revents == 0) continue;
      tasks[task].flush();
      if (awaited[task].revents != POLLOUT) carry_out(server.take_from_task(task, tasks[task].read()));
    }
    if (awaited.back().revents == 0) continue;
    ALLOT_ASSIGN(const auto messages, link.transfer());
    for (const pb::MpiMessage& message : messages) {
      ALLOT_ASSIGN(auto actions, server.take_from_srun(message));
      carry_out(std::move(actions));
    }
  }
  return {};
}

}  // namespace
}  // namespace allot::mpi

int main() { return allot::mpi::run_server("allot-pmi", allot::mpi::serve_pmi); }
