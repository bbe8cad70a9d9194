// `allot-simulate`, which `allot simulate` runs. It is a program apart so that `allot` need not carry the
// core.

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/file.h"
#include "base/options.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/terminal.h"
#include "config/load.h"
#include "sim/policy.h"
#include "sim/progress_line.h"
#include "sim/report.h"
#include "sim/schedule_file.h"

namespace allot::sim {
namespace {

constexpr std::string_view kCommand = "allot simulate";
constexpr std::size_t kMostConfigs = 26;  // Each is shown by a letter.
constexpr std::size_t kLargestDump = 64 * limits::kMiB;

constexpr std::string_view kUsage =
    R"(Usage: allot simulate TRACE.swf[.gz] --policy fcfs|easy|conservative [OPTION...]
       allot simulate TRACE --config A.conf [--config B.conf] [--accounts DUMP] [OPTION...]

Replays past jobs through the controller's own scheduler, on a virtual clock. It needs no cluster.
With --config, TRACE may also be the output of

  sacct --allusers --parsable2 --starttime=now-30days \
    --format=JobID,User,Account,QOS,Partition,State,Submit,Eligible,Start,End,Elapsed,Timelimit,ReqTRES,AllocTRES

TRACE may be gzipped, and `-` is standard input.

)";

struct Choices {
  const Policy* policy = nullptr;
  std::vector<std::string> configs;
  std::vector<std::string> dumps;
  std::map<std::string, std::string> moves;
  ReadOptions reading;
  std::optional<std::string> schedule;
  bool json = false;
  bool help = false;
  bool version = false;
};

Result<> set_policy(Choices& choices, std::string_view name) {
  choices.policy = std::ranges::find_if(
      kPolicies, [&](const Policy& policy) { return equals_any_case(policy.name, name); });
  if (choices.policy == std::end(kPolicies))
    return fail("--policy takes fcfs, easy or conservative, not '{}'", name);
  return {};
}

Result<> set_processors(Choices& choices, std::string_view value) {
  const std::uint32_t count = parse_number<std::uint32_t>(value).value_or(0);
  if (count == 0 || count > kMostProcessors) {
    return fail("--procs takes a number from 1 to {}, not '{}'", kMostProcessors, value);
  }
  choices.reading.processors = count;
  return {};
}

Result<> add_config(Choices& choices, std::string_view path) {
  if (choices.configs.size() == kMostConfigs)
    return fail("--config may be given {} times at most", kMostConfigs);
  choices.configs.emplace_back(path);
  return {};
}

Result<> add_dump(Choices& choices, std::string_view path) {
  choices.dumps.emplace_back(path);
  return {};
}

Result<> add_move(Choices& choices, std::string_view value) {
  const std::vector<std::string_view> names = split(value, '=');
  if (names.size() != 2 || names[0].empty() || names[1].empty())
    return fail("--move takes OLD=NEW, not '{}'", value);
  choices.moves[std::string(names[0])] = names[1];
  return {};
}

Result<> set_as_allocated(Choices& choices, std::string_view /*value*/) {
  choices.reading.as_allocated = true;
  return {};
}

constexpr Option<Choices> kOptions[] = {
    {{"policy", 0, "NAME", "", "replay on one pool of processors under fcfs, easy or conservative"},
     set_policy},
    {{"procs", 0, "N", "", "the size of that pool (default: the trace's MaxProcs)"}, set_processors},
    {{"config", 0, "SLURM.CONF", "", "replay on this cluster; give it again to compare"}, add_config},
    {{"accounts", 0, "DUMP", "", "with the accounts of this `sacctmgr dump`: one in all, or one a --config"},
     add_dump},
    {{"move", 0, "OLD=NEW", "", "where a cluster lacks partition OLD, send its jobs to NEW"}, add_move},
    {{"as-allocated", 0, "", "", "jobs ask for what sacct says they were given"}, set_as_allocated},
    {{"schedule", 0, "OUT.csv", "", "write when each job started and ended"}, set_text<&Choices::schedule>},
    {{"json", 0, "", "", "print the figures as JSON"}, set_flag<&Choices::json>},
    {{"help", 'h', "", "", "show this help"}, set_flag<&Choices::help>},
    {{"version", 'V', "", "", "show the version"}, set_flag<&Choices::version>},
};

Result<> check_choices(const Choices& choices, const std::string& trace) {
  if ((choices.policy != nullptr) != choices.configs.empty())
    return fail("give either --policy or --config; try --help");
  if (choices.policy == nullptr && choices.reading.processors) return fail("--procs goes only with --policy");
  if (!choices.dumps.empty() && choices.configs.empty()) return fail("--accounts goes only with --config");
  if (choices.dumps.size() > 1 && choices.dumps.size() != choices.configs.size())
    return fail("give --accounts once, or once for each --config");
  std::vector<std::string> inputs = choices.configs;
  inputs.insert(inputs.end(), choices.dumps.begin(), choices.dumps.end());
  inputs.push_back(trace);
  for (const std::string& input : inputs) {
    if (std::error_code ignored;
        choices.schedule && std::filesystem::equivalent(*choices.schedule, input, ignored)) {
      return fail("--schedule would overwrite {}", input);
    }
  }
  return {};
}

Result<> check_trace(const Choices& choices, const Trace& trace) {
  if (trace.format == Trace::Format::sacct) {
    return choices.policy == nullptr
               ? Result<>()
               : fail("--policy takes an SWF trace; replay sacct's output with --config");
  }
  if (choices.reading.as_allocated || !choices.moves.empty()) {
    return fail("--move and --as-allocated go only with sacct's output, and this is an SWF trace");
  }
  if (choices.policy != nullptr && !trace.processors) {
    return fail("the trace's header gives no MaxProcs; give the machine's size with --procs");
  }
  return {};
}

Result<> load_dump(Setup& setup, const std::string& path) {
  ALLOT_ASSIGN(const std::string dump, read_file(path, kLargestDump));
  if (const Result<> loaded = load_accounts(setup, dump); !loaded)
    return fail("{}: {}", path, cli::printable(loaded.error().message));
  return {};
}

void warn_of_missing_accounts(const Setup& setup) {
  const model::Settings& settings = setup.config.settings;
  const model::PriorityPolicy& priority = settings.priority;
  if (!settings.accounts.enforce.associations && priority.fair_share_weight == 0 &&
      priority.association_weight == 0 && priority.qos_weight == 0 && !settings.preemption.by_qos)
    return;
  cli::report_warning(kCommand, fmt::format("{} relies on accounts, but without --accounts there are none; "
                                            "jobs are replayed with no limits, shares or QOS",
                                            setup.name));
}

Result<std::vector<Setup>> load_setups(const Choices& choices) {
  std::vector<Setup> setups;
  for (const std::string& path : choices.configs) {
    ALLOT_ASSIGN(config::Loaded loaded, config::load(path));
    for (const std::string& warning : loaded.warnings) cli::report_warning(kCommand, warning);
    if (!loaded.config.settings.submit_filter.path.empty())
      cli::report_warning(kCommand, "job_submit.lua is not run on the trace's jobs");
    setups.push_back({.name = path, .config = std::move(loaded.config), .moves = choices.moves});
    if (choices.dumps.empty()) {
      warn_of_missing_accounts(setups.back());
      continue;
    }
    const bool has_own_dump = choices.dumps.size() > 1;
    const std::string& dump = choices.dumps[has_own_dump ? setups.size() - 1 : 0];
    if (has_own_dump) setups.back().name += " with " + dump;
    ALLOT_TRY(load_dump(setups.back(), dump));
  }
  return setups;
}

// Slurm records GPUs only where it is told to, so their absence may not mean that no job used one.
void warn_of_unrecorded_gpus(const Trace& trace, const std::vector<Setup>& setups) {
  const auto asks_for_gpus = [](const pb::JobRequest& request) {
    const auto is_gpu = [](std::string_view item) { return item.starts_with("gpu:"); };
    return request.resources().has_gpus() ||
           std::ranges::any_of(split_list(request.resources().gres()), is_gpu);
  };
  if (trace.format != Trace::Format::sacct || std::ranges::any_of(trace.requests, asks_for_gpus)) return;
  const auto has_gpus = [](const pb::NodeSpec& node) {
    return std::ranges::count(node.gres(), "gpu", &pb::GresSpec::name) > 0;
  };
  const auto with_gpus = std::ranges::find_if(
      setups, [&](const Setup& setup) { return std::ranges::any_of(setup.config.nodes, has_gpus); });
  if (with_gpus == setups.end()) return;
  cli::report_warning(kCommand,
                      fmt::format("{} has GPUs, but no job of the trace asks for any; sacct shows them "
                                  "only if AccountingStorageTRES lists gres/gpu",
                                  with_gpus->name));
}

Result<> simulate(const Choices& choices, const std::string& path) {
  ALLOT_TRY(check_choices(choices, path));
  ALLOT_ASSIGN(std::vector<Setup> setups, load_setups(choices));
  const Result<Trace> trace = read_trace(path, choices.reading);
  if (!trace) return fail("{}", cli::printable(trace.error().message));
  for (const std::string& warning : trace->warnings) cli::report_warning(kCommand, cli::printable(warning));
  ALLOT_TRY(check_trace(choices, *trace));
  warn_of_unrecorded_gpus(*trace, setups);
  if (choices.policy != nullptr) setups.push_back(setup_for(*choices.policy, *trace->processors));

  std::optional<ScheduleFile> schedule;
  if (choices.schedule) {
    using enum ScheduleFile::Columns;
    ALLOT_ASSIGN(schedule, ScheduleFile::create(*choices.schedule, choices.policy != nullptr ? basic : all));
  }
  std::vector<Summary> summaries;
  for (const Setup& setup : setups) {
    ProgressLine progress(setup.name, trace->jobs.size());
    const std::vector<Outcome> outcomes =
        replay(*trace, setup, [&](std::size_t done) { progress.show(done); });
    if (schedule) ALLOT_TRY(schedule->add(*trace, setup, outcomes));
    summaries.push_back(summarise(*trace, setup, outcomes));
  }
  if (choices.policy != nullptr) {
    cli::print((choices.json ? policy_as_json : policy_as_text)(*trace, summaries[0]));
  } else {
    cli::print((choices.json ? comparison_as_json : comparison_as_text)(*trace, summaries));
  }
  return {};
}

Result<> run(Arguments arguments) {
  const OptionTable<Choices> table(kOptions);
  Choices choices;
  ALLOT_ASSIGN(const auto traces, table.parse(arguments, choices));
  if (choices.help) {
    cli::print(fmt::format("{}{}", kUsage, table.help()));
  } else if (choices.version) {
    cli::print(fmt::format("allot {}\n", kVersion));
  } else if (traces.size() == 1) {
    ALLOT_TRY(simulate(choices, traces[0]));
  } else {
    return fail("name one trace; try --help");
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return fail("cannot write to standard output");
  return {};
}

}  // namespace
}  // namespace allot::sim

int main(int argc, char** argv) {
  if (argc == 0) return 1;
  const auto outcome = allot::sim::run(std::vector<std::string>(argv + 1, argv + argc));
  return outcome ? 0 : allot::cli::report_error(allot::sim::kCommand, outcome.error().message);
}
