#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "base/file.h"
#include "base/frame.h"
#include "base/result.h"
#include "client.pb.h"

namespace allot::cli {

// Talks to the controller through this machine's agent.
class Client {
 public:
  // Uses the socket in ALLOT_SOCKET, else /run/allot/agent.sock, and keeps trying for ALLOT_TIMEOUT seconds.
  Client();
  explicit Client(std::chrono::seconds patience);
  Client(std::string socket_path, std::chrono::seconds patience);

  // Retries until there is an answer or patience runs out; a JobWait waits for ever. A request that changes
  // anything takes effect at most once, and if it may have, giving up is Fault::outcome_unknown.
  // A reply that holds a failure is returned as that error.
  Result<pb::Reply> call(pb::Request request);

  // Calls with a job, history or node query, and again for each further page.
  Result<> for_each_page(pb::Request request, const std::function<void(pb::Reply&)>& take);

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  Result<> connect();
  Result<pb::Reply> exchange(const std::string& frame, Deadline deadline);

  std::string socket_path_;
  std::chrono::seconds patience_;
  Fd socket_;
  FrameDecoder decoder_;
};

// For a command that changes something: checks the value of -M or --clusters, if any, before it does.
Result<> require_cluster(Client& client, std::string_view choice);

}  // namespace allot::cli
