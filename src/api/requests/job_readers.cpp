#include "api/requests/job_readers.h"

#include <algorithm>

#include "api/requests/values.h"
#include "api/slurm/common.h"
#include "base/text.h"

namespace allot::api::requests {
namespace {

// A word without an option is not needed.
struct FlagWord {
  std::string_view name;
  std::string_view option;
  std::string_view value;
};

Result<> choose_by_words(JobDraft& draft, const In& in, std::span<const FlagWord> known) {
  ALLOT_ASSIGN(const std::string words, in.text());
  for (const std::string_view word : split_list(words)) {
    const auto found =
        std::ranges::find_if(known, [&](const FlagWord& each) { return equals_any_case(each.name, word); });
    if (found == known.end()) return fail(Fault::not_supported, "\"{:.60}\"", word);
    if (!found->option.empty()) ALLOT_TRY(draft.choose(found->option, found->value));
  }
  return {};
}

constexpr FlagWord kJobFlagWords[] = {
    {"KILL_INVALID_DEPENDENCY", "kill-on-invalid-dep", "yes"},
    {"NO_KILL_INVALID_DEPENDENCY", "kill-on-invalid-dep", "no"},
    {"GRES_BINDING_ENFORCED", "gres-flags", "enforce-binding"},
    {"GRES_BINDING_DISABLED", "gres-flags", "disable-binding"},
    {"SPREAD_JOB", "spread-job"},
    {"PREFER_MINIMUM_NODE_COUNT", "use-min-nodes"},
    {"EXACT_CPU_COUNT_REQUESTED"},
    {"EXACT_MEMORY_REQUESTED"},
    {"EXACT_TASK_COUNT_REQUESTED"},
    {"HETEROGENEOUS_JOB"},
    {"STEPMGR_ENABLED"},
    {"USING_DEFAULT_ACCOUNT"},
    {"USING_DEFAULT_PARTITION"},
    {"USING_DEFAULT_QOS"},
    {"USING_DEFAULT_WCKEY"},
};

constexpr FlagWord kSharingWords[] = {{"none", "exclusive"}, {"oversubscribe", "oversubscribe"}};

// `gres/gpu=2` and `gres:gpu:2` are both `gpu:2`.
Result<std::string> as_gres(const In& in) {
  ALLOT_ASSIGN(std::string text, in.text());
  std::ranges::replace(text, '=', ':');
  std::ranges::replace(text, ';', ',');
  std::vector<std::string_view> items = split_list(text);
  for (std::string_view& item : items) {
    if (item.starts_with("gres/") || item.starts_with("gres:"))
      item.remove_prefix(item.find_first_of("/:") + 1);
  }
  return join(items);
}

std::uint64_t shares_of(std::uint64_t whole, std::uint64_t each) { return (whole + each - 1) / each; }

std::uint64_t fewest_nodes(const pb::Resources& wanted) {
  if (!wanted.has_tasks()) return std::max(1U, wanted.min_nodes());
  const std::uint64_t filled =
      wanted.has_tasks_per_node() ? shares_of(wanted.tasks(), wanted.tasks_per_node()) : 1;
  return std::max<std::uint64_t>(filled, std::min(wanted.min_nodes(), wanted.tasks()));
}

}  // namespace

// The first stands for the script.
Result<> read_arguments(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const std::vector<std::string> words, in.texts());
  if (words.empty()) return {};
  draft.invocation().set_command(words[0]);
  draft.invocation().mutable_arguments()->Assign(words.begin() + 1, words.end());
  return {};
}

Result<> read_environment(JobDraft& draft, const In& in) {
  std::vector<std::string>& entries = draft.environment.emplace();
  if (!in.is_object()) {
    ALLOT_ASSIGN(entries, in.texts());
  }
  for (const auto& [name, value] : in.members()) {
    if (name.find_first_of(std::string_view("=\0", 2)) != std::string_view::npos)
      return fail("a variable's name may hold neither = nor a NUL");
    ALLOT_ASSIGN(const std::string text, value.text());
    entries.push_back(fmt::format("{}={}", name, text));
  }
  for (const std::string& entry : entries) {
    if (entry.starts_with('=') || entry.find('=') == std::string::npos)
      return fail("\"{:.60}\" is not NAME=value", entry);
  }
  return {};
}

Result<> read_limits(JobDraft& draft, const In& in) {
  constexpr std::string_view kKinds[] = {"as",      "core",   "cpu",   "data", "fsize",
                                         "memlock", "nofile", "nproc", "rss",  "stack"};
  if (!in.is_object()) return fail("expected an object");
  for (const auto& [name, value] : in.members()) {
    if (std::ranges::count(kKinds, name) == 0) return fail("expected only {}", join(kKinds, ", "));
    if (value.is_unset()) continue;
    ALLOT_ASSIGN(const std::int64_t soft, value.is_infinite() ? -1 : read_between(value, 0, INT64_MAX));
    pb::ResourceLimit& limit = *draft.invocation().add_limits();
    limit.set_name(to_upper(name));
    limit.set_soft(static_cast<std::uint64_t>(soft));
  }
  return {};
}

Result<> read_work_dir(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const std::string path, in.text());
  return path.starts_with('/') ? draft.choose("chdir", path) : fail("expected an absolute path");
}

Result<> read_job_id(JobDraft& draft, const In& in) {
  if (in.is_blank() || in.integer() == std::int64_t{draft.job_id}) return {};
  return fail("the path names another job");
}

Result<> read_flags(JobDraft& draft, const In& in) { return choose_by_words(draft, in, kJobFlagWords); }
Result<> read_sharing(JobDraft& draft, const In& in) { return choose_by_words(draft, in, kSharingWords); }

Result<> read_profile(JobDraft& draft, const In& in) {
  if (in.is_blank()) return {};
  ALLOT_ASSIGN(const std::string words, in.text());
  return equals_any_case(words, "NOT_SET") ? Result<>() : draft.choose("profile", words);
}

Result<> read_mail_types(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const std::uint64_t events, in.bits(slurm::kMailTypes));
  draft.request().set_mail_events(static_cast<std::uint32_t>(events));
  return {};
}

Result<> read_warning_flags(JobDraft& draft, const In& in) {
  constexpr Schema kKnown = flags("BATCH_JOB|RESERVATION_JOB");
  ALLOT_ASSIGN(const std::uint64_t mask, in.bits(kKnown));
  if ((mask & 1U) != 0) draft.warning_flags = "B:";
  return {};
}

// The table has its flags and its delay before it.
Result<> read_warning_signal(JobDraft& draft, const In& in) {
  if (in.is_blank()) return {};
  ALLOT_ASSIGN(const std::string name, in.text());
  const std::string_view mark = draft.warning_delay.empty() ? "" : "@";
  return draft.choose("signal",
                      fmt::format("{}{}{}{}", draft.warning_flags, name, mark, draft.warning_delay));
}

Result<> read_begin_time(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const auto ms, read_time(in));
  if (ms || draft.is_update) draft.request().set_begin_ms(ms.value_or(0));
  return {};
}

Result<> read_deadline(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const auto ms, read_time(in));
  if (ms || draft.is_update) draft.request().set_deadline_ms(ms.value_or(0));
  return {};
}

Result<> read_end_time(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const auto ms, read_time(in));
  if (!ms) return draft.pass_over("end_time");
  draft.update.set_end_ms(*ms);
  return {};
}

Result<> read_hold(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(draft.hold, in.boolean());
  return {};
}

// As in Slurm, 0 holds a job and infinity releases it. The table has `hold` before it.
Result<> read_priority(JobDraft& draft, const In& in) {
  const bool holds = in.is_blank() || in.integer() == 0;
  if (holds || in.is_infinite()) {
    if (draft.hold == !holds) return fail("it contradicts `hold`: 0 holds a job, and infinite releases it");
    draft.hold = holds;
    return {};
  }
  ALLOT_ASSIGN(const std::string number, in.text());
  return draft.choose("priority", number);
}

// To sbatch, --nice without a number is 100.
Result<> read_nice(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const std::string number, in.text());
  return number.empty() ? draft.pass_over("nice") : draft.choose("nice", number);
}

Result<> read_site_factor(JobDraft& draft, const In& in) {
  constexpr std::int64_t kLargest = 2'147'483'645;
  ALLOT_ASSIGN(const std::int64_t factor, read_between(in, -kLargest, kLargest));
  if (factor != 0 || draft.is_update) draft.request().set_site_factor(static_cast<std::int32_t>(factor));
  return {};
}

Result<> read_minimum_nodes(JobDraft& draft, const In& in) {
  if (in.is_blank()) return draft.pass_over("minimum_nodes");
  ALLOT_ASSIGN(const std::int64_t count, read_between(in, 1, INT32_MAX));
  draft.resources().set_min_nodes(static_cast<std::uint32_t>(count));
  return {};
}

Result<> read_maximum_nodes(JobDraft& draft, const In& in) {
  if (in.is_blank()) return draft.pass_over("maximum_nodes");
  ALLOT_ASSIGN(const std::int64_t count,
               read_between(in, std::max(1U, draft.resources().min_nodes()), INT32_MAX));
  draft.resources().set_max_nodes(static_cast<std::uint32_t>(count));
  return {};
}

// CPUs are asked for by the task or by the node. The table has the fields that count those before it.
Result<> read_minimum_cpus(JobDraft& draft, const In& in) {
  if (in.is_blank()) return {};
  ALLOT_ASSIGN(const std::uint64_t cpus, read_between(in, 1, INT32_MAX));
  pb::Resources& wanted = draft.resources();
  const std::uint64_t nodes = fewest_nodes(wanted);
  const std::uint64_t tasks =
      wanted.has_tasks() ? wanted.tasks() : nodes * std::max(1U, wanted.tasks_per_node());
  const std::uint64_t needed = shares_of(cpus, std::max(1U, wanted.cpus_per_task()));
  if ((wanted.overcommit() ? nodes : tasks) >= needed || nodes * wanted.min_cpus_per_node() >= cpus)
    return {};
  const bool lacks_room = wanted.has_tasks_per_node() && wanted.has_max_nodes() &&
                          shares_of(needed, wanted.tasks_per_node()) > wanted.max_nodes();
  if (wanted.has_tasks() || wanted.overcommit() || lacks_room) {
    wanted.set_min_cpus_per_node(static_cast<std::uint32_t>(shares_of(cpus, nodes)));
  } else {
    wanted.set_tasks(static_cast<std::uint32_t>(needed));
  }
  return {};
}

Result<> read_tres_per_job(JobDraft& draft, const In& in) {
  return draft.is_update && in.is_blank() ? draft.choose("gpus", "") : choose_for_gpus(draft, "gpus", in);
}

Result<> read_tres_per_node(JobDraft& draft, const In& in) {
  ALLOT_ASSIGN(const std::string gres, as_gres(in));
  return gres.empty() && !draft.is_update ? Result<>() : draft.choose("gres", gres);
}

Result<> choose_for_gpus(JobDraft& draft, std::string_view option, const In& in) {
  ALLOT_ASSIGN(const std::string gres, as_gres(in));
  std::vector<std::string_view> amounts = split_list(gres);
  if (amounts.empty()) return {};
  for (std::string_view& amount : amounts) {
    if (amount != "gpu" && !amount.starts_with("gpu:"))
      return fail(Fault::invalid_gres, "only gres/gpu is counted so, not \"{:.60}\"", amount);
    amount = amount == "gpu" ? "1" : amount.substr(amount.find(':') + 1);
  }
  return draft.choose(option, join(amounts));
}

}  // namespace allot::api::requests
