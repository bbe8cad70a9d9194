#pragma once

#include <map>
#include <memory>

#include "base/time.h"
#include "model/config.h"
#include "tokens.pb.h"
#include "web/exchange.h"

namespace allot::web {

// A token that was found good, and the line on which its holder asks.
struct Admission {
  pb::Token token;
  Visitor visitor;
  std::unique_ptr<model::Asker> line;
};

// What the cluster has and what jobs hold of it, at one moment.
struct Load {
  struct Resource {
    std::uint64_t capacity = 0;
    std::uint64_t allocated = 0;
  };
  Time time;
  std::map<std::string, Resource> resources;  // cpu, mem in MiB, and gres/NAME.
  std::uint64_t running = 0;
  std::uint64_t pending = 0;
};

// The controller, as the threads that serve HTTP see it. Any of them may call, and each call may block.
class Backend {
 public:
  struct Facts {
    std::string cluster;
    model::PrivateData hidden;
    bool is_loopback = false;
  };

  virtual ~Backend() = default;

  virtual Facts facts() const = 0;

  // Fails with Fault::access_denied unless the token is good. Root's and SlurmUser's may act `as_user`.
  virtual Result<Admission> admit(std::string_view token, std::string_view as_user) = 0;

  // Asks as the controller's own user, who sees everything.
  virtual std::unique_ptr<model::Asker> own_line() = 0;

  virtual Result<Load> load() = 0;
};

inline bool hides_anything(const model::PrivateData& hidden) {
  return hidden.jobs || hidden.history || hidden.nodes || hidden.partitions || hidden.reservations ||
         hidden.accounts || hidden.users || hidden.usage || hidden.reports || hidden.events ||
         hidden.past_reservations;
}

}  // namespace allot::web
