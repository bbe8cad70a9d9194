#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "cluster.pb.h"
#include "config/keys.h"

// The kinds of value that several tables share. An error says what was expected.
namespace allot::config {

inline constexpr std::uint32_t kLargestShort = 65'533;  // Slurm's bound on many of its settings.

// For Key::unless.
inline constexpr std::string_view kOff = "no|0|false|off";
inline constexpr std::string_view kEndless = "UNLIMITED|INFINITE|-1";

bool means_unlimited(std::string_view value);

Result<std::uint32_t> read_number(std::string_view value, std::uint32_t least = 0,
                                  std::uint32_t most = std::numeric_limits<std::uint32_t>::max() - 1);

// A number, or kUnlimited for UNLIMITED, INFINITE and -1.
Result<std::uint32_t> read_limit(std::string_view value,
                                 std::uint32_t most = std::numeric_limits<std::uint32_t>::max() - 1);

Result<bool> read_yes_no(std::string_view value);
Result<std::uint64_t> read_mebibytes(std::string_view value);
Result<std::uint32_t> read_minutes(std::string_view value);

// `path`, or if it is relative, the same within `folder`, which is empty or ends with a slash.
std::string path_within(std::string_view folder, std::string_view path);

// Names become parts of paths, certificates and comma-separated lists.
Result<> check_name(std::string_view name, std::string_view punctuation);

// `choices` pairs `|`-separated spellings with what they stand for.
template <typename T>
Result<T> read_choice(std::string_view value, std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string_view> expected;
  for (const auto& [names, choice] : choices) {
    if (!find_spelling(names, value).empty()) return choice;
    expected.push_back(names.substr(0, names.find('|')));
  }
  return fail("expected one of {}", join(expected, ", "));
}

enum class MemoryKey : std::uint8_t {
  default_per_cpu,
  default_per_node,
  default_per_gpu,
  max_per_cpu,
  max_per_node
};

// Zero and UNLIMITED unset. An amount per CPU displaces the one per node, and the reverse.
Result<Verdict> read_memory_policy(pb::MemoryPolicy& policy, MemoryKey key, std::string_view value);

// Why keys that occur on several kinds of line are not honoured.
inline constexpr Verdict kOwnHttp = needless("HttpListen in allot.conf serves REST and metrics, with tokens");
inline constexpr Verdict kNoForeignTokens = lacking("only the tokens of `scontrol token` are accepted");
inline constexpr Verdict kNoTimeSlicing =
    lacking("jobs that share a CPU run together, and do not take turns");
inline constexpr Verdict kNoPowerSaving = lacking("nodes are never powered up or down");
inline constexpr Verdict kOtherTopology = lacking("the one topology is a tree or blocks, from topology.conf");
inline constexpr Verdict kOneBinding = lacking("TaskPluginParam sets the default binding for all nodes");
inline constexpr Verdict kAgentsListen = needless("an agent takes its port from --listen, and reports it");
inline constexpr Verdict kOwnIdentity = needless("identity comes from the kernel and from certificates");
inline constexpr Verdict kOwnHistory = needless("the controller keeps history in its own database");
inline constexpr Verdict kOwnLogs = needless("the daemons run in the foreground and log to standard error");
inline constexpr Verdict kOwnNetwork = needless("it tunes Slurm's own protocol");
inline constexpr Verdict kNoPlugins = needless("there are no plugins to load");
inline constexpr Verdict kChangesNothing = needless("this value changes nothing");
inline constexpr Verdict kAlwaysSo = needless("Allot always works this way");
inline constexpr Verdict kRetired = needless("Slurm has dropped it too");

}  // namespace allot::config
