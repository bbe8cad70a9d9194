#pragma once

#include "cli/client.h"
#include "events.pb.h"

namespace allot::cli::follow {

// Whether the fault is one that a controller's restart or failover brings.
bool is_passing(const Error& error);

// The events that match a query, a page at a time.
class Subscription {
 public:
  Subscription(std::string_view command, pb::EventQuery query);

  // Asks for what is there already, with a command's usual patience. Without a cursor that is no event, but
  // fixes the present as the place to go on from.
  Result<pb::EventPage> open();
  Result<pb::EventPage> open_at_present();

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
