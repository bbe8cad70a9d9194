#pragma once

#include <vector>

#include "commons.pb.h"
#include "model/registry_place.h"
#include "store/location.h"

namespace allot::store {

// What the clusters in one PostgreSQL database have between them: the log of deeds that makes their registry,
// and each leader's mailbox. One thread at a time may use it.
class Commons {
 public:
  // How a cluster comes to have the shared registry.
  struct Footing {
    enum Kind : std::uint8_t {
      founds,       // There is none yet, so its own is the first deed.
      follows,      // It goes on from its cursor.
      starts_over,  // It takes in every deed, and loses nothing by that.
    };
    Kind kind = founds;
    std::uint64_t origin = 0;
  };

  Commons(const Location& location, std::string cluster);

  // Fails if the cluster has a registry of its own, whose ids mean other things here. The founder is let in
  // by its name, since it may have crashed before it could note that it follows the log.
  static Result<Footing> footing_in(sql::Database& database, const std::string& cluster,
                                    const model::RegistryPlace& place);
  Result<Footing> footing_of(const model::RegistryPlace& place) {
    return footing_in(database_, cluster_, place);
  }

  // In order. A few at most, so ask again until there are none.
  Result<std::vector<pb::Deed>> deeds_after(std::uint64_t cursor);

  // False if another has taken its number. `founder` is for the first deed: where its registry stood before.
  Result<bool> publish(const pb::Deed& deed, const model::RegistryPlace& founder = {});

  // A letter is opened at most once, and only by the leader with that epoch. It may be lost with that leader.
  Result<> post(const std::string& cluster, Epoch epoch, const pb::Letter& letter);
  Result<std::vector<pb::Letter>> collect();  // As deeds_after().

  // Returns once there may be a new deed or letter, and after `longest` in any case.
  Result<> await_news(Duration longest);

 private:
  sql::Database database_;
  std::string cluster_;
  Epoch epoch_;
  bool is_listening_ = false;
};

}  // namespace allot::store
