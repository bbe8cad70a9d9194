#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/slurm/listing/command.h"
#include "client.pb.h"

namespace allot::cli::squeue {

struct Settings : listing::CommonSettings {
  // Lists, as typed.
  std::optional<std::string> accounts;
  std::optional<std::string> jobs;
  std::optional<std::string> licenses;
  std::optional<std::string> names;
  std::optional<std::string> nodes;
  std::optional<std::string> partitions;
  std::optional<std::string> qos;
  std::optional<std::string> reservations;
  std::optional<std::string> states;
  std::optional<std::string> steps;
  std::optional<std::string> users;

  std::optional<std::chrono::seconds> running_over;
  std::optional<std::chrono::seconds> running_under;
  bool me = false;
  bool not_me = false;
  bool row_per_task = false;
  bool row_per_partition = false;
  bool expand_patterns = false;
  bool only_state = false;
  bool start = false;
};

std::span<const Option<Settings>> options();

// Gives the list after a bare -j or -s to that option, and refuses any other operand.
Result<> take_operands(Settings& settings);

listing::Format chosen_format(const Settings& settings);
std::string chosen_order(const Settings& settings);

struct Selection {
  pb::JobFilter filter;
  std::vector<pb::JobSelector> steps;   // Those that -s names.
  bool matches_nothing = false;         // Some list names nothing that can be in the queue.
  bool waits_only_if_stranded = false;  // RESV_DEL_HOLD is asked for, and PENDING is not.
};

// All but the nodes, which only the cluster can check.
Result<Selection> make_selection(const Settings& settings);

}  // namespace allot::cli::squeue
