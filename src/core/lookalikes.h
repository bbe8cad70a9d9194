#pragma once

#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "core/brief_page.h"
#include "core/state.h"

namespace allot::core {

// Lets one brief page list a waiting job without decoding it, as a repeat of an earlier one.
//
// A long queue is mostly jobs that differ in little but their ids. A listing gives the same Job::look() to
// those whose records agree in all that it shows or filters by, and each keeps that until its record changes.
class Lookalikes {
 public:
  Lookalikes(State& state, BriefPage& page) : state_(state), page_(page) {}

  // Lists the job or passes it over, as was done with one of its look. Returns false if it cannot tell.
  bool follow(const Job& job);

  // Say what was done with a job for which follow() could not tell.
  void note_listed(const Job& job, const pb::JobRecord& shown);
  void note_passed_over(const Job& job);

 private:
  struct Precedent {
    std::optional<std::uint32_t> place;  // Of its record in the page, if it was listed.
    std::optional<std::uint32_t> shape_minutes;
    std::string reason;  // Encoded.
  };

  std::optional<std::uint32_t> priority_if_still_alike(const Job& job, const Precedent& precedent);

  State& state_;
  BriefPage& page_;
  absl::flat_hash_map<std::uint64_t, Precedent> precedents_;  // By look.
  absl::flat_hash_map<std::string, std::uint64_t> looks_;     // By what decides them.
  std::string scratch_;
};

}  // namespace allot::core
