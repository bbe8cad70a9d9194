#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <tl/expected.hpp>

namespace allot {

// The kinds of failure that callers tell apart. The numbers cross the wire, so add at the end.
enum class Fault : std::uint8_t {
  other,        // Has no words of its own.
  unreachable,  // The request did not get to the controller.
  outcome_unknown,
  storage_failed,
  busy,  // A queue is full; trying again is safe.
  incompatible_version,
  access_denied,
  invalid_user,
  invalid_job_id,
  invalid_partition,
  no_default_partition,
  partition_unavailable,
  partition_in_use,
  partition_group_denied,
  invalid_node_name,
  invalid_node_state,
  invalid_node_count,
  reason_required,
  node_config_unavailable,
  invalid_gres,
  invalid_feature,
  invalid_license,
  invalid_reservation,
  invalid_time_limit,
  invalid_memory,
  invalid_task_count,
  invalid_account,
  invalid_qos,
  invalid_array,
  invalid_cluster,
  dependency_problem,
  circular_dependency,
  too_large,
  queue_full,
  job_pending,
  job_not_pending,
  job_not_running,
  job_suspended,
  job_not_suspended,
  job_finished,
  job_already_done,
  disabled,
  not_supported,
  invalid_topology,
  reservation_denied,
  reservation_in_use,
  reservation_overlap,
  reservation_exists,
  nodes_busy,
  invalid_grant,
  step_limit,
  policy_violation,
  invalid_wckey,
  nothing_changed,
  refused_by_filter,
};

// The words by which Slurm reports this fault, and which tools therefore look for.
std::string_view words_for(Fault fault);

struct Error {
  Fault fault = Fault::other;
  std::string message;  // Complete: the fault's words, then the explanation.
};

template <typename T = void>
using Result = tl::expected<T, Error>;
using Failed = tl::unexpected<Error>;

Failed fail(Fault fault);
Failed fail_because(Fault fault, std::string_view explanation);

template <typename... Args>
Failed fail(Fault fault, fmt::format_string<Args...> explanation, Args&&... args) {
  return fail_because(fault, fmt::format(explanation, std::forward<Args>(args)...));
}

template <typename... Args>
Failed fail(fmt::format_string<Args...> message, Args&&... args) {
  return fail_because(Fault::other, fmt::format(message, std::forward<Args>(args)...));
}

// "what: " and the text for the current errno.
Failed fail_errno(std::string_view what);

[[noreturn]] void invariant_broken(const char* condition, const char* file, int line);

}  // namespace allot

// Returns the error of a failed Result from the enclosing function.
#define ALLOT_TRY(expression)                                                          \
  do {                                                                                 \
    if (auto&& tried_ = (expression); !tried_) return ::allot::Failed(tried_.error()); \
  } while (false)

// `ALLOT_ASSIGN(auto x, f());` declares or assigns x, or returns f's error.
#define ALLOT_ASSIGN(target, expression) ALLOT_ASSIGN_AS(ALLOT_JOIN(result_, __LINE__), target, expression)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define ALLOT_ASSIGN_AS(result, target, expression)               \
  auto result = (expression);                                     \
  if (!result) return ::allot::Failed(std::move(result.error())); \
  target = std::move(*result)
// NOLINTEND(bugprone-macro-parentheses)
#define ALLOT_JOIN(a, b) ALLOT_JOIN_TOKENS(a, b)
#define ALLOT_JOIN_TOKENS(a, b) a##b

// Checks an invariant in every build. Never for input.
#define ALLOT_ASSERT(condition) \
  ((condition) ? void() : ::allot::invariant_broken(#condition, __FILE__, __LINE__))
