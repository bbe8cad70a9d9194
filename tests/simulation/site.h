#pragma once

#include <map>
#include <string>

#include "core/core.h"

// The cluster that every run has, in a few variants.
namespace allot::simulation {

inline constexpr std::size_t kMachines = 3;
inline constexpr std::uint32_t kCpusOfANode = 4;
inline constexpr std::uint64_t kMemoryOfANode = 1000;
inline constexpr std::uint64_t kGpusOfANode = 2;
inline constexpr std::uint64_t kLicenses = 2;

struct Variant {
  bool is_fenced = false;
  bool has_node_hooks = false;
  bool has_controller_hooks = false;

  auto operator<=>(const Variant&) const = default;
};

using Records = std::map<std::pair<pb::Change::Kind, std::uint64_t>, std::string>;
void write_to(const pb::Commit& commit, Records& records);

struct Installation {
  core::Site site;
  Records records;  // As a first controller left them, having added the users' accounts.
};

const Installation& installation_of(const Variant& variant);

core::Caller caller_for(std::uint32_t uid);  // Root, 1 or 2.

// `7.1` is attempt 1 of the job with the key 7, and `7.1.extern` is its extern step.
std::string label_of(const pb::StepRef& ref);

}  // namespace allot::simulation
