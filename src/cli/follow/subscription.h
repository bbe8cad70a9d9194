#pragma once

#include "cli/client.h"
#include "events.pb.h"

namespace allot::cli::follow {

// Whether the fault is one that a controller's restart or failover brings.
bool is_passing(const Error& error);

// A client with a command's usual patience, whose calls also fail, with a passing fault, at a deadline.
class HurriedClient final : public model::Asker {
 public:
  explicit HurriedClient(Deadline give_up) : give_up_(give_up) {}

  void start(pb::Request request) override { client_.start(std::move(request)); }
  bool is_calling() const override { return client_.is_calling(); }
  Result<pb::Reply> await_outcome() override;

 private:
  Client client_;
  Deadline give_up_;
};

// The events that match a query, a page at a time.
class Subscription {
 public:
  Subscription(std::string_view command, pb::EventQuery query);

  // Asks for what is there already, with a command's usual patience. Without a cursor that is no event, but
  // fixes the present as the place to go on from.
  Result<pb::EventPage> open(Deadline give_up = kNoDeadline);
  Result<pb::EventPage> open_at_present(Deadline give_up);

  // Nothing if the deadline comes first. It waits for ever for a controller that is away, and warns of that.
  Result<std::optional<pb::EventPage>> next(Deadline deadline);

 private:
  Result<pb::EventPage> take(const pb::Reply& reply);

  std::string_view command_;
  pb::EventQuery query_;
  Client client_;
  bool has_warned_ = false;
};

}  // namespace allot::cli::follow
