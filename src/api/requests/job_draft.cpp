#include "api/requests/job_draft.h"

#include <algorithm>

#include "api/requests/job_readers.h"
#include "api/requests/values.h"
#include "api/slurm/common.h"
#include "cli/slurm/job_options/choices.h"
#include "cli/slurm/sbatch/options.h"

namespace allot::api::requests {
namespace {

using enum JobEntry::Use;

Result<> needless(JobDraft& /*draft*/, const In& /*in*/) { return {}; }

constexpr Schema kLimitsByName;

// No option that names a file of the submitter's may be used here: --nodelist and --exclude can.
constexpr JobEntry kJobEntries[] = {
    {"script", kText, at_submission, "Its text, from #!. #SBATCH lines have no effect",
     [](JobDraft& d, const In& in) { return read_text(in, d.script); }},
    {"argv", kTexts, at_submission, "The script's name, and then its arguments", read_arguments},
    {"environment", kTexts, at_submission, "NAME=value for each. Absent: the login environment",
     read_environment},
    {"current_working_directory", kText, always, "An absolute path; required", read_work_dir},
    {"rlimits", kLimitsByName, at_submission,
     "Soft limits: as, core, cpu, data, fsize, memlock, nofile, nproc, rss, stack", read_limits},
    {"standard_input", kText, always, "As sbatch --input", "input"},
    {"standard_output", kText, always, "As sbatch --output", "output"},
    {"standard_error", kText, always, "As sbatch --error", "error"},
    {"open_mode", kTexts, at_submission, "As sbatch --open-mode", "open-mode"},
    {"name", kText, always, "As sbatch --job-name", "job-name"},
    {"account", kText, always, "As sbatch --account", "account"},
    {"qos", kText, always, "As sbatch --qos", "qos"},
    {"wckey", kText, always, "As sbatch --wckey", "wckey"},
    {"comment", kText, always, "As sbatch --comment", "comment"},
    {"extra", kText, always, "As sbatch --extra", "extra"},
    {"admin_comment", kText, always, "For administrators",
     [](JobDraft& d, const In& in) { return read_text(in, *d.request().mutable_admin_comment()); }},
    {"mail_type", slurm::kMailTypes, always, "When to send mail", read_mail_types},
    {"mail_user", kText, always, "As sbatch --mail-user", "mail-user"},
    {"user_id", kText, at_submission, "Only the token's own user",
     [](JobDraft& d, const In& in) { return read_text(in, d.user); }},
    {"group_id", kText, at_submission, "Only that user's own group",
     [](JobDraft& d, const In& in) { return read_text(in, d.group); }},
    {"allocation_node_list", kText, at_submission, "The host that it is said to come from",
     [](JobDraft& d, const In& in) { return read_text(in, *d.invocation().mutable_submit_host()); }},
    {"partition", kText, always, "As sbatch --partition", "partition"},
    {"clusters", kText, at_submission, "As sbatch --clusters", "clusters"},
    {"reservation", kText, always, "As sbatch --reservation", "reservation"},
    {"array", kText, at_submission, "As sbatch --array", "array"},
    {"dependency", kText, always, "As sbatch --dependency", "dependency"},
    {"time_limit", kLimit, always, "In minutes", "time"},
    {"time_minimum", kLimit, always, "In minutes", "time-min"},
    {"begin_time", kLimit, always, "In seconds since 1970", read_begin_time},
    {"deadline", kInteger, always, "In seconds since 1970", read_deadline},
    {"end_time", kInteger, in_update, "Of a running job, in seconds since 1970", read_end_time},
    {"hold", kBoolean, always, "Holds it, or releases it", read_hold},
    {"priority", kLimit, always, "For operators, but 0 holds it and infinite releases it", read_priority},
    {"nice", kInteger, always, "Lowers its priority", read_nice},
    {"site_factor", kInteger, always, "For operators", read_site_factor},
    {"requeue", kBoolean, always, "As sbatch --requeue", "requeue"},
    {"kill_on_node_fail", kBoolean, at_submission, "It ends if any of its nodes fails",
     [](JobDraft& d, const In& in) {
       return in.boolean().map([&](bool kills) { d.request().set_survive_node_failure(!kills); });
     }},
    {"kill_warning_flags", kTexts, at_submission, "BATCH_JOB warns the script, not the steps",
     read_warning_flags},
    {"kill_warning_delay", kLimit, at_submission, "Seconds before the limit; 60 if unset",
     [](JobDraft& d, const In& in) { return read_text(in, d.warning_delay); }},
    {"kill_warning_signal", kText, at_submission, "The signal to warn it with", read_warning_signal},
    {"flags", kTexts, always, "Such as KILL_INVALID_DEPENDENCY, SPREAD_JOB or GRES_BINDING_ENFORCED",
     read_flags},
    {"nodes", kText, always, "As sbatch --nodes", "nodes"},
    {"minimum_nodes", kInteger, always, "The fewest nodes", read_minimum_nodes},
    {"maximum_nodes", kInteger, always, "The most nodes", read_maximum_nodes},
    {"required_nodes", kTexts, always, "Nodes that it must have",
     [](JobDraft& d, const In& in) { return read_text(in, *d.resources().mutable_required_nodes()); }},
    {"excluded_nodes", kTexts, always, "Nodes to avoid",
     [](JobDraft& d, const In& in) { return read_text(in, *d.resources().mutable_excluded_nodes()); }},
    {"constraints", kText, always, "As sbatch --constraint", "constraint"},
    {"prefer", kText, always, "As sbatch --prefer", "prefer"},
    {"contiguous", kBoolean, always, "As sbatch --contiguous", "contiguous"},
    {"shared", kTexts, always, "`none` takes whole nodes, and `oversubscribe` consents to share CPUs",
     read_sharing},
    {"required_switches", kLimit, always, "As sbatch --switches", "switches"},
    {"wait_for_switch", kInteger, always, "Seconds for which it insists on them",
     [](JobDraft& d, const In& in) {
       return in.text().and_then([&](const auto& text) { return d.choose("wait4switch", "0:" + text); });
     }},
    {"segment_size", kLimit, always, "As sbatch --segment", "segment"},
    {"sockets_per_node", kInteger, always, "As sbatch --sockets-per-node", "sockets-per-node"},
    {"threads_per_core", kInteger, always, "As sbatch --threads-per-core", "threads-per-core"},
    {"minimum_cpus_per_node", kInteger, always, "As sbatch --mincpus", "mincpus"},
    {"temporary_disk_per_node", kInteger, always, "As sbatch --tmp, in MiB", "tmp"},
    {"tasks", kInteger, always, "As sbatch --ntasks", "ntasks"},
    {"tasks_per_node", kInteger, always, "As sbatch --ntasks-per-node", "ntasks-per-node"},
    {"tasks_per_socket", kInteger, always, "As sbatch --ntasks-per-socket", "ntasks-per-socket"},
    {"tasks_per_core", kInteger, always, "As sbatch --ntasks-per-core", "ntasks-per-core"},
    {"ntasks_per_tres", kInteger, at_submission, "As sbatch --ntasks-per-gpu", "ntasks-per-gpu"},
    {"cpus_per_task", kInteger, always, "As sbatch --cpus-per-task", "cpus-per-task"},
    {"tres_per_task", kText, always, "As sbatch --tres-per-task", "tres-per-task"},
    {"overcommit", kBoolean, always, "As sbatch --overcommit", "overcommit"},
    {"minimum_cpus", kInteger, at_submission, "It gets enough tasks, or else CPUs on each node, for so many",
     read_minimum_cpus},
    {"memory_per_node", kLimit, always, "As sbatch --mem, in MiB", "mem"},
    {"memory_per_cpu", kLimit, always, "As sbatch --mem-per-cpu, in MiB", "mem-per-cpu"},
    {"memory_per_tres", kText, always, "MiB for each GPU, as gres/gpu=N",
     [](JobDraft& d, const In& in) {
       return in.is_blank() ? d.pass_over("memory_per_tres") : choose_for_gpus(d, "mem-per-gpu", in);
     }},
    {"cpus_per_tres", kText, always, "CPUs for each GPU, as gres/gpu=N",
     [](JobDraft& d, const In& in) {
       return in.is_blank() ? d.pass_over("cpus_per_tres") : choose_for_gpus(d, "cpus-per-gpu", in);
     }},
    {"tres_per_job", kText, always, "GPUs in all, as gres/gpu[:TYPE]=N", read_tres_per_job},
    {"tres_per_socket", kText, at_submission, "GPUs for each socket, likewise",
     [](JobDraft& d, const In& in) { return choose_for_gpus(d, "gpus-per-socket", in); }},
    {"tres_per_node", kText, always, "Generic resources, as gres/NAME[:TYPE]=N", read_tres_per_node},
    {"licenses", kText, always, "As sbatch --licenses", "licenses"},
    {"distribution", kText, at_submission, "As sbatch --distribution", "distribution"},
    {"tres_bind", kText, at_submission, "As sbatch --tres-bind", "tres-bind"},
    {"cpu_frequency", kText, at_submission, "As sbatch --cpu-freq", "cpu-freq"},
    {"network", kText, at_submission, "As sbatch --network", "network"},
    {"account_gather_frequency", kText, at_submission, "As sbatch --acctg-freq", "acctg-freq"},
    {"oom_kill_step", kInteger, at_submission, "As sbatch --oom-kill-step", "oom-kill-step"},
    {"profile", kTexts, at_submission, "As sbatch --profile", read_profile},
    {"job_id", kInteger, in_update, "Not needed: if given, the same as in the path", read_job_id},
    {"hetjob_group", kInteger, at_submission, "Not needed: the order of `jobs` decides", needless},
    {"wait_all_nodes", kBoolean, always, "Not needed: only nodes that are up are allocated", needless},
    {"delay_boot", kInteger, always, "Not needed: no node is rebooted for a job", needless},
    // clang-format off
    {"allocation_node_port"}, {"batch_features"}, {"burst_buffer"}, {"cluster_constraint"}, {"container"},
    {"container_id"}, {"core_specification"}, {"cpu_binding"}, {"cpu_binding_flags"}, {"crontab"},
    {"distribution_plane_size"}, {"immediate"}, {"maximum_cpus"}, {"mcs_label"},
    {"memory_binding"}, {"memory_binding_type"}, {"minimum_boards_per_node"}, {"minimum_sockets_per_board"},
    {"power_flags"}, {"reboot"}, {"reserve_ports"}, {"selinux_context"}, {"spank_environment"}, {"step_id"},
    {"tasks_per_board"}, {"thread_specification"}, {"tres_freq"}, {"x11"}, {"x11_magic_cookie"},
    {"x11_target_host"}, {"x11_target_port"},
    // clang-format on
};

// Clients send 0 and "" for what they have no wish about. An update clears a text with "".
bool says_nothing(const JobEntry& entry, const In& in, bool is_update) {
  if (!in.is_blank() || entry.type == &kBoolean) return false;
  if (entry.type == &kLimit) return entry.option == "segment" || entry.option == "time-min";
  return !is_update || entry.type != &kText;
}

// Alone, 0 asks for all of a node's memory. Beside another amount it says nothing.
bool is_zero_memory(const JobEntry& entry, const In& in) {
  return cli::job_options::matter_of(entry.option) == "mem" && in.integer() == 0;
}

Result<> read_entry(const JobEntry& entry, const In& in, JobDraft& draft) {
  if (entry.use == (draft.is_update ? at_submission : in_update)) {
    if (in.is_blank()) return {};
    return fail(Fault::not_supported, "it {}",
                draft.is_update ? "cannot be changed" : "is only for an update");
  }
  if (entry.read != nullptr) return entry.read(draft, in);
  if (says_nothing(entry, in, draft.is_update)) return draft.pass_over(entry.path);
  if (is_zero_memory(entry, in) && draft.decided.contains("mem")) return {};
  if (entry.type == &kBoolean) {
    ALLOT_ASSIGN(const bool yes, in.boolean());
    return draft.choose(entry.option, yes ? "yes" : "no");
  }
  ALLOT_ASSIGN(const std::string text, in.text());
  return draft.choose(entry.option, text);
}

}  // namespace

constinit const Table<JobEntry> kJobForm{"job_desc_msg", kJobEntries};

Result<> JobDraft::choose(std::string_view option, std::string_view value) {
  const cli::job_options::Table& table = cli::sbatch::option_table();
  const auto spec = std::ranges::find(table.specs(), option, cli::job_options::option_name);
  ALLOT_ASSERT(spec != table.specs().end());
  const std::string_view rival =
      decided.try_emplace(cli::job_options::matter_of(option), option).first->second;
  if (rival != option) return fail("another field has decided that, as sbatch --{} does", rival);
  const OptionUse use{static_cast<std::size_t>(spec - table.specs().begin()), std::string(value)};
  return table.apply({&use, 1}, options);
}

Result<> JobDraft::pass_over(std::string_view field) {
  if (is_update) options.warnings.push_back(fmt::format("{}: 0 or an empty value changes nothing", field));
  return {};
}

Result<> read_job(const In& description, JobDraft& draft) {
  ALLOT_ASSIGN(auto fields, match_fields(kJobForm, description));
  std::stable_partition(fields.begin(), fields.end(), [](const auto& field) {
    return !is_zero_memory(kJobForm.rows[field.first], field.second);
  });
  for (const auto& [index, value] : fields) {
    const JobEntry& entry = kJobForm.rows[index];
    if (const Result<> read = read_entry(entry, value, draft); !read)
      return in_field(entry.path, read.error());
  }
  return {};
}

}  // namespace allot::api::requests
