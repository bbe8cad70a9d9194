#pragma once

#include <optional>
#include <span>

#include "base/file.h"
#include "cli/client.h"

namespace allot::cli::session {

// Blocks, for the rest of the process's life, the signals that a command deals with, and reads them in turn.
class SignalInbox {
 public:
  static Result<SignalInbox> open(std::span<const int> ignored = {});

  void prepare(Poller& poller) const { poller.watch(descriptor_.get(), POLLIN); }
  std::optional<int> next();

  // For while there are no tasks to pass signals to: whether one that ends a process has come.
  bool is_dismissed();

  // Client::call(), but once dismissed it waits only a moment longer.
  Result<pb::Reply> call(Client& client, pb::Request request);

 private:
  explicit SignalInbox(Fd descriptor) : descriptor_(std::move(descriptor)) {}

  Fd descriptor_;
  bool is_dismissed_ = false;
};

}  // namespace allot::cli::session
