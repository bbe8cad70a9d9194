#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "agent.pb.h"
#include "base/ids.h"
#include "base/result.h"
#include "controller/worker.h"

namespace allot::controller {

struct Account {
  pb::User user;  // Has no name if the uid has no account.
  std::string encoded_user;
  std::string group;
  std::vector<std::string> groups;
  bool is_in_group = false;  // The gid that was asked about is one of the account's own.
};

// Users and groups, from a name service that may be slow or away. Only those who ask about an account that
// is not yet known wait for it: one that is known is served while it is refreshed.
class Directory {
 public:
  using Lookup = Result<std::shared_ptr<const Account>>;

  explicit Directory(net::EventLoop& loop) : worker_(loop, "names", kThreads) {}

  // None if it is not known yet.
  std::shared_ptr<const Account> cached(Uid uid, Gid gid);

  // Always answers later, from the loop. An error means that the name service gave no answer.
  void fetch(Uid uid, Gid gid, std::function<void(const Lookup&)> done);

  void forget_all();

 private:
  static constexpr std::size_t kThreads = 4;
  using Key = std::pair<Uid, Gid>;

  struct Entry {
    std::shared_ptr<const Account> account;
    std::chrono::steady_clock::time_point fresh_until;
  };

  absl::flat_hash_map<Key, Entry> entries_;
  std::map<Key, std::vector<std::function<void(const Lookup&)>>> fetching_;
  Worker worker_;
};

// These block. The second gives the primary group too, and the first also takes a number.
std::optional<Uid> look_up_uid(const std::string& name);
std::optional<std::pair<Uid, Gid>> look_up_user(const std::string& name);

}  // namespace allot::controller
