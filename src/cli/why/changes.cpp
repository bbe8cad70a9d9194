#include "cli/why/changes.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include <fmt/core.h>

#include "base/time.h"
#include "base/units.h"
#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::cli::why {
namespace {

using Asked = pb::JobRequest;
using Needs = pb::Resources;

// One thing that a suggestion may change.
struct Setting {
  std::string_view option;                            // sbatch's.
  std::string_view key;                               // scontrol's.
  std::optional<std::string> (*value)(const Asked&);  // Nothing if the field is absent.
  std::string_view off;                               // The value that stands for leaving the option out.
  bool names_old_value = true;                        // When it is to be left out.
};

std::string as_text(const std::string& text) { return text; }
std::string as_number(std::uint32_t number) { return std::to_string(number); }
std::string as_memory(std::uint64_t mib) { return mib == 0 ? "0" : format_memory({mib}); }
std::string as_flag(bool is_set) { return is_set ? "yes" : "no"; }
std::string as_limit(std::uint32_t minutes) { return format_short_duration(std::chrono::minutes{minutes}); }
std::string as_begin(std::int64_t ms) { return ms == 0 ? "now" : "later"; }

template <auto kHas, auto kGet, auto kSpell>
std::optional<std::string> read_field(const Asked& asked) {
  if constexpr (std::is_invocable_v<decltype(kHas), Needs>) {
    if ((asked.resources().*kHas)()) return kSpell((asked.resources().*kGet)());
  } else {
    if ((asked.*kHas)()) return kSpell((asked.*kGet)());
  }
  return std::nullopt;
}

#define FIELD(Message, field, spell) read_field<&Message::has_##field, &Message::field, spell>
constexpr Setting kSettings[] = {
    {"partition", "Partition", FIELD(Asked, partitions, as_text)},
    {"nodes", "NumNodes", FIELD(Needs, min_nodes, as_number)},
    {"ntasks", "NumTasks", FIELD(Needs, tasks, as_number)},
    {"ntasks-per-node", "TasksPerNode", FIELD(Needs, tasks_per_node, as_number)},
    {"cpus-per-task", "CPUsPerTask", FIELD(Needs, cpus_per_task, as_number)},
    {"cpus-per-gpu", "CPUsPerGPU", FIELD(Needs, cpus_per_gpu, as_number)},
    {"mincpus", "MinCPUsNode", FIELD(Needs, min_cpus_per_node, as_number)},
    {"mem", "MinMemoryNode", FIELD(Needs, memory_per_node_mib, as_memory)},
    {"mem-per-cpu", "MinMemoryCPU", FIELD(Needs, memory_per_cpu_mib, as_memory)},
    {"mem-per-gpu", "MinMemoryGPU", FIELD(Needs, memory_per_gpu_mib, as_memory)},
    {"gres", "Gres", FIELD(Needs, gres, as_text)},
    {"gpus", "GPUs", FIELD(Needs, gpus, as_text)},
    {"gpus-per-node", "GPUsPerNode", FIELD(Needs, gpus_per_node, as_text)},
    {"gpus-per-task", "GPUsPerTask", FIELD(Needs, gpus_per_task, as_text)},
    {"licenses", "Licenses", FIELD(Needs, licenses, as_text)},
    {"time", "TimeLimit", FIELD(Asked, time_limit_minutes, as_limit)},
    {"constraint", "Features", FIELD(Needs, constraint, as_text)},
    {"nodelist", "ReqNodeList", FIELD(Needs, required_nodes, as_text)},
    {"exclude", "ExcNodeList", FIELD(Needs, excluded_nodes, as_text)},
    {"tmp", "MinTmpDiskNode", FIELD(Needs, tmp_disk_mib, as_memory), "0"},
    {"exclusive", "Exclusive", FIELD(Needs, exclusive, as_flag), "no", false},
    {"contiguous", "Contiguous", FIELD(Needs, contiguous, as_flag), "no", false},
    {"switches", "Switches", FIELD(Needs, switches, as_number), "0"},
    {"reservation", "ReservationName", FIELD(Asked, reservation, as_text)},
    {"dependency", "Dependency", FIELD(Asked, dependency, as_text)},
    {"begin", "StartTime", FIELD(Asked, begin_ms, as_begin), "now", false},
};
#undef FIELD

std::string for_shell(const std::string& value) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+.,:/=@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(value, is_plain)) return value;
  std::string text = "'";
  for (const char letter : printable(value)) text += letter == '\'' ? "'\\''" : std::string(1, letter);
  return text + "'";
}

}  // namespace

Options options_for(const pb::Suggestion& suggestion, const pb::JobRequest& request) {
  Options options;
  for (const Setting& setting : kSettings) {
    const auto value = setting.value(suggestion.patch());
    if (!value) continue;
    const bool is_dropped = *value == setting.off;
    std::string option = fmt::format("--{}", setting.option);
    if (!is_dropped || setting.names_old_value)
      option += "=" + for_shell(is_dropped ? setting.value(request).value_or("") : *value);
    (is_dropped ? options.without : options.with).push_back(std::move(option));
  }
  return options;
}

std::string command_for(const pb::Suggestion& suggestion, const pb::JobRecord& job) {
  if (suggestion.release()) return "scontrol release " + model::job_label(job);
  if (suggestion.has_array_throttle()) {
    return fmt::format("scontrol update JobId={} ArrayTaskThrottle={}", job.array_id(),
                       suggestion.array_throttle());
  }
  std::string command = "scontrol update JobId=" + model::job_label(job);
  for (const Setting& setting : kSettings) {
    if (const auto value = setting.value(suggestion.patch()))
      command += fmt::format(" {}={}", setting.key, for_shell(*value));
  }
  return command;
}

}  // namespace allot::cli::why
