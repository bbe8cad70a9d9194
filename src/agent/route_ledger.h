#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "base/limits.h"
#include "base/result.h"

namespace allot::agent {

// What routes take of an agent, by whose they are.
class RouteLedger {
 public:
  struct Load {
    std::size_t connections = 0;
    std::size_t bytes = 0;
  };
  struct Limits {
    Load each_user{8192, 256 * limits::kMiB};
    Load all_users{32768, 1024 * limits::kMiB};
  };

  // One route's part. The ledger must outlive it.
  class Entry {
   public:
    Entry(RouteLedger& ledger, std::string owner) : ledger_(ledger), owner_(std::move(owner)) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { record({}); }

    // Records the load, and fails with Fault::busy if it has grown while a limit is passed.
    Result<> change(Load load);
    void transfer(std::string owner);  // With no load, until the next change.

   private:
    void record(Load load);

    RouteLedger& ledger_;
    std::string owner_;
    Load load_;
  };

  explicit RouteLedger(const Limits& limits) : limits_(limits) {}

 private:
  Limits limits_;
  std::map<std::string, Load> by_owner_;
  Load total_;
};

}  // namespace allot::agent
