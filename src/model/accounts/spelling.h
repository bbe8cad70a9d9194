#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "accounts.pb.h"

// The registry's records in sacctmgr's words.
namespace allot::model {

using Limits = google::protobuf::RepeatedPtrField<pb::Limit>;

inline constexpr std::uint32_t kParentsShares = INT32_MAX;  // How a dump writes Fairshare=parent.

// `cpu=16,mem=32G`, `2-00:00:00` or `5`. With `tres`, that resource's bare number. Empty if there is none.
std::string limit_text(const Limits& limits, pb::Limit::Kind kind, std::string_view tres = {});

std::string association_text(const pb::Association& association);  // C = lab A = physics U = ada
std::string_view level_text(pb::Member::AdminLevel level);
std::string flags_text(const pb::Qos& qos);
std::string preempt_mode_text(const pb::Qos& qos);
std::string qos_list_text(const pb::Association& association);  // `a,b`, or `+a,-b` if it edits its parent's.

struct Fact {
  std::string_view key;
  std::string value;
  bool is_text = false;  // A dump puts it in quotes.
};

// What is set on a record, but for its name, as the settings that would make it so.
std::vector<Fact> facts_of(const pb::Account& account);
std::vector<Fact> facts_of(const pb::Association& association);
std::vector<Fact> facts_of(const pb::Member& member);
std::vector<Fact> facts_of(const pb::Qos& qos);

}  // namespace allot::model
