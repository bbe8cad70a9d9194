#include "filter/job_fields.h"

#include <algorithm>

#include "filter/field_kinds.h"
#include "filter/spellings.h"

namespace allot::filter {
namespace {

using Membership = pb::FilterCall::Membership;

constexpr std::int64_t kMostMebibytes = std::int64_t{1} << 40;
constexpr std::int64_t kLatestSecond = 253'402'300'799;

const pb::Resources& asked(const Draft& draft) { return draft.request.resources(); }

const Membership* default_membership(const Draft& draft) {
  const auto found = std::ranges::find_if(draft.subject.memberships(), &Membership::is_default);
  return found == draft.subject.memberships().end() ? nullptr : &*found;
}

// The association that the job would have as it stands now.
const Membership& membership(const Draft& draft) {
  const pb::JobRequest& before = draft.subject.submission().request();
  const std::string& partition =
      draft.request.has_partitions() ? draft.request.partitions() : before.partitions();
  std::string_view account = draft.request.has_account() ? draft.request.account() : before.account();
  if (account.empty() && default_membership(draft) != nullptr) account = default_membership(draft)->account();
  const Membership* best = &Membership::default_instance();
  for (const Membership& each : draft.subject.memberships()) {
    if (!equals_any_case(each.account(), account)) continue;
    if (!partition.empty() && equals_any_case(each.partition(), partition)) return each;
    if (each.partition().empty()) best = &each;
  }
  return *best;
}

Value default_account(const Draft& draft) {
  return default_membership(draft) == nullptr ? Value{} : Value{default_membership(draft)->account()};
}

Words command_words(const Draft& draft) {
  const pb::Invocation& invocation = draft.request.invocation();
  if (invocation.command().empty()) return {};
  Words words{invocation.command()};
  words.insert(words.end(), invocation.arguments().begin(), invocation.arguments().end());
  return words;
}

Value script_of(const Draft& draft) {
  return draft.submit == nullptr ? Value{} : text_or_nil(draft.submit->script());
}

Result<> set_script(Draft& draft, const Value& value) {
  if (draft.submit == nullptr || draft.submit->script().empty()) return fail("only a new batch job has one");
  ALLOT_ASSIGN(std::optional<std::string> text, as_text(value));
  if (!text || !text->starts_with("#!")) return fail("expected a script that starts with #!");
  draft.submit->set_script(std::move(*text));
  draft.is_script_changed = true;
  return {};
}

std::int64_t least_cpus(const pb::Resources& resources) {
  const auto times = [](std::uint64_t count, std::uint32_t each) {
    return std::min<std::uint64_t>(count * std::max(each, 1U), kNoValue - 1);
  };
  const std::uint32_t nodes = std::max(resources.min_nodes(), 1U);
  const std::uint64_t tasks =
      resources.has_tasks() ? resources.tasks() : times(nodes, resources.tasks_per_node());
  return static_cast<std::int64_t>(
      std::max(times(resources.overcommit() ? nodes : tasks, resources.cpus_per_task()),
               times(nodes, resources.min_cpus_per_node())));
}

Value min_cpus(const Draft& draft) {
  return draft.update != nullptr && !asked(draft).has_tasks() ? kNoValue : least_cpus(asked(draft));
}

// The total follows from tasks and nodes, so only a job with one of each can be given more by this field.
Result<> set_min_cpus(Draft& draft, const Value& value) {
  ALLOT_ASSIGN(const auto cpus, as_count(value, kNoValue));
  if (cpus <= least_cpus(asked(draft))) return {};
  if (std::max({asked(draft).tasks(), asked(draft).tasks_per_node(), asked(draft).min_nodes()}) > 1)
    return fail("set num_tasks or cpus_per_task first");
  draft.request.mutable_resources()->set_min_cpus_per_node(static_cast<std::uint32_t>(*cpus));
  return {};
}

// Slurm's commands fill it in from --cpus-per-task, and scripts count on that.
Value cpus_per_node(const Draft& draft) {
  const pb::Resources& resources = asked(draft);
  if (resources.has_min_cpus_per_node()) return number(resources.min_cpus_per_node());
  return number(draft.submit != nullptr && resources.has_cpus_per_task() ? resources.cpus_per_task()
                                                                         : kNoValue16);
}

template <bool kPerCpu>
Value memory_per(const Draft& draft) {
  const pb::Resources& resources = asked(draft);
  if (kPerCpu) return resources.has_memory_per_cpu_mib() ? number(resources.memory_per_cpu_mib()) : Value{};
  return resources.has_memory_per_node_mib() ? number(resources.memory_per_node_mib()) : Value{};
}

Value memory_of_either_kind(const Draft& draft) {
  if (asked(draft).has_memory_per_node_mib()) return memory_per<false>(draft);
  if (!asked(draft).has_memory_per_cpu_mib()) return kNoValue64;
  return kMemoryPerCpu + static_cast<double>(asked(draft).memory_per_cpu_mib());
}

// One way of asking for memory displaces the others.
pb::Resources& without_memory(Draft& draft) {
  pb::Resources& resources = *draft.request.mutable_resources();
  resources.clear_memory_per_node_mib();
  resources.clear_memory_per_cpu_mib();
  resources.clear_memory_per_gpu_mib();
  return resources;
}

template <bool kPerCpu, bool kClearsBoth = false>
Result<> set_memory(Draft& draft, const Value& value) {
  ALLOT_ASSIGN(const auto mebibytes, as_count(value, kNoValue, kMostMebibytes));
  if (mebibytes) {
    pb::Resources& resources = without_memory(draft);
    kPerCpu ? resources.set_memory_per_cpu_mib(*mebibytes) : resources.set_memory_per_node_mib(*mebibytes);
    return {};
  }
  if (kPerCpu || kClearsBoth) draft.request.mutable_resources()->clear_memory_per_cpu_mib();
  if (!kPerCpu) draft.request.mutable_resources()->clear_memory_per_node_mib();
  return {};
}

Value per_gpu(std::uint64_t amount) {
  return amount == 0 ? Value{} : Value{fmt::format("gres/gpu:{}", amount)};
}

template <bool kIsMemory>
Result<> set_per_gpu(Draft& draft, const Value& value) {
  ALLOT_ASSIGN(const auto text, as_text(value));
  pb::Resources& resources = *draft.request.mutable_resources();
  if (!text || text->empty()) {
    kIsMemory ? resources.clear_memory_per_gpu_mib() : resources.clear_cpus_per_gpu();
    return {};
  }
  ALLOT_ASSIGN(const std::uint32_t amount, amount_per_gpu(*text));
  kIsMemory ? without_memory(draft).set_memory_per_gpu_mib(amount) : resources.set_cpus_per_gpu(amount);
  return {};
}

template <Per kPer>
constexpr Field tres_field(std::string_view name) {
  return {name, [](const Draft& draft) { return text_or_nil(tres_per(asked(draft), kPer)); },
          [](Draft& draft, const Value& value) -> Result<> {
            ALLOT_ASSIGN(const auto text, as_text(value));
            return set_tres_per(*draft.request.mutable_resources(), kPer, text.value_or(""));
          }};
}

Value sharing(const Draft& draft) {
  if (asked(draft).exclusive()) return number(0);
  return asked(draft).oversubscribe() ? number(1) : number(kNoValue16);
}

Result<> set_sharing(Draft& draft, const Value& value) {
  const auto choice = as_count(value, kNoValue16, 1);
  if (!choice) return fail("expected slurm.JOB_SHARED_NONE, slurm.JOB_SHARED_OK or slurm.NO_VAL16");
  pb::Resources& resources = *draft.request.mutable_resources();
  *choice == 0 ? resources.set_exclusive(true) : resources.clear_exclusive();
  *choice == 1 ? resources.set_oversubscribe(true) : resources.clear_oversubscribe();
  return {};
}

Value priority(const Draft& draft) {
  if (draft.request.hold()) return number(0);
  return draft.request.has_priority() ? number(draft.request.priority()) : number(kNoValue);
}

Result<> set_priority(Draft& draft, const Value& value) {
  ALLOT_ASSIGN(const auto chosen, as_count(value, kNoValue));
  draft.request.clear_hold();
  chosen ? draft.request.set_priority(static_cast<std::uint32_t>(*chosen)) : draft.request.clear_priority();
  return {};
}

Value mail_type(const Draft& draft) {
  return draft.update != nullptr && !draft.request.has_mail_events() ? kNoValue16
                                                                     : mail_bits(draft.request.mail_events());
}

Result<> set_mail_type(Draft& draft, const Value& value) {
  ALLOT_ASSIGN(const auto bits, as_count(value, kNoValue16));
  ALLOT_ASSIGN(const std::uint32_t events, mail_events(bits.value_or(0)));
  bits ? draft.request.set_mail_events(events) : draft.request.clear_mail_events();
  return {};
}

Result<> set_flags(Draft& draft, const Value& value) {
  ALLOT_ASSIGN(const auto bits, as_count(value, kNoValue));
  return set_flag_bits(draft.request, bits.value_or(0));
}

Value job_id(const Draft& draft) {
  return draft.update != nullptr ? number(draft.subject.job().id()) : number(kNoValue);
}

constexpr Field kFields[] = {
    text_field("account", ALLOT_MEMBER(JobRequest, account)),
    text_field("admin_comment", ALLOT_MEMBER(JobRequest, admin_comment)),
    text_field("array_inx", ALLOT_MEMBER(JobRequest, array)),
    text_field("comment", ALLOT_MEMBER(JobRequest, comment)),
    text_field("dependency", ALLOT_MEMBER(JobRequest, dependency)),
    text_field("extra", ALLOT_MEMBER(JobRequest, extra)),
    text_field("mail_user", ALLOT_MEMBER(JobRequest, mail_user)),
    text_field("name", ALLOT_MEMBER(JobRequest, name)),
    text_field("partition", ALLOT_MEMBER(JobRequest, partitions)),
    text_field("qos", ALLOT_MEMBER(JobRequest, qos)),
    text_field("reservation", ALLOT_MEMBER(JobRequest, reservation)),
    text_field("wckey", ALLOT_MEMBER(JobRequest, wckey)),
    text_field("exc_nodes", ALLOT_MEMBER(Resources, excluded_nodes)),
    text_field("features", ALLOT_MEMBER(Resources, constraint)),
    text_field("licenses", ALLOT_MEMBER(Resources, licenses)),
    text_field("prefer", ALLOT_MEMBER(Resources, prefer)),
    text_field("req_nodes", ALLOT_MEMBER(Resources, required_nodes)),
    text_field("std_err", ALLOT_MEMBER(Invocation, error_pattern)),
    text_field("std_in", ALLOT_MEMBER(Invocation, input_pattern)),
    text_field("std_out", ALLOT_MEMBER(Invocation, output_pattern)),
    text_field("work_dir", ALLOT_MEMBER(Invocation, work_dir)),

    count_field<kNoValue, kInfinite>("time_limit", ALLOT_MEMBER(JobRequest, time_limit_minutes)),
    count_field<kNoValue, kInfinite>("time_min", ALLOT_MEMBER(JobRequest, time_min_minutes)),
    count_field<0, kLatestSecond, 0, 1000>("begin_time", ALLOT_MEMBER(JobRequest, begin_ms)),
    count_field<0, kLatestSecond, 0, 1000>("deadline", ALLOT_MEMBER(JobRequest, deadline_ms)),
    count_field<kNoValue, kNoValue - 1, kNiceOffset>("nice", ALLOT_MEMBER(JobRequest, nice)),
    count_field<kNoValue, INT32_MAX>("site_factor", ALLOT_MEMBER(JobRequest, site_factor)),
    count_field<kNoValue16, 1>("requeue", ALLOT_MEMBER(JobRequest, requeue)),
    count_field<kNoValue>("wait4switch", ALLOT_MEMBER(JobRequest, switch_wait_seconds)),
    count_field<kNoValue>("req_switch", ALLOT_MEMBER(Resources, switches)),
    count_field<kNoValue>("min_nodes", ALLOT_MEMBER(Resources, min_nodes)),
    count_field<kNoValue>("max_nodes", ALLOT_MEMBER(Resources, max_nodes)),
    count_field<kNoValue>("num_tasks", ALLOT_MEMBER(Resources, tasks)),
    count_field<kNoValue>("pn_min_tmp_disk", ALLOT_MEMBER(Resources, tmp_disk_mib)),
    count_field<kNoValue16>("cpus_per_task", ALLOT_MEMBER(Resources, cpus_per_task)),
    count_field<kNoValue16>("ntasks_per_node", ALLOT_MEMBER(Resources, tasks_per_node)),
    count_field<kNoValue16>("ntasks_per_socket", ALLOT_MEMBER(Resources, tasks_per_socket)),
    count_field<kNoValue16>("ntasks_per_core", ALLOT_MEMBER(Resources, tasks_per_core)),
    count_field<kNoValue16>("sockets_per_node", ALLOT_MEMBER(Resources, min_sockets_per_node)),
    count_field<kNoValue16>("cores_per_socket", ALLOT_MEMBER(Resources, min_cores_per_socket)),
    count_field<kNoValue16>("threads_per_core", ALLOT_MEMBER(Resources, threads_per_core)),
    count_field<kNoValue16>("segment_size", ALLOT_MEMBER(Resources, segment_nodes)),
    count_field<0, 1>("contiguous", ALLOT_MEMBER(Resources, contiguous)),

    tres_field<Per::node>("gres"),
    tres_field<Per::node>("tres_per_node"),
    tres_field<Per::job>("tres_per_job"),
    tres_field<Per::socket>("tres_per_socket"),
    tres_field<Per::task>("tres_per_task"),
    {"cpus_per_tres", [](const Draft& draft) { return per_gpu(asked(draft).cpus_per_gpu()); },
     set_per_gpu<false>},
    {"mem_per_tres", [](const Draft& draft) { return per_gpu(asked(draft).memory_per_gpu_mib()); },
     set_per_gpu<true>},
    {"min_mem_per_node", memory_per<false>, set_memory<false>},
    {"min_mem_per_cpu", memory_per<true>, set_memory<true>},
    {"pn_min_memory", memory_of_either_kind, set_memory<false, true>},
    {"pn_min_cpus", cpus_per_node,
     count_field<kNoValue16>("", ALLOT_MEMBER(Resources, min_cpus_per_node)).write},
    {"min_cpus", min_cpus, set_min_cpus},
    {"shared", sharing, set_sharing},
    {"oversubscribe", sharing, set_sharing},
    {"priority", priority, set_priority},
    {"mail_type", mail_type, set_mail_type},
    {"bitflags", [](const Draft& draft) { return number(flag_bits(draft.request)); }, set_flags},
    {"script", script_of, set_script},

    // Only to be read.
    {"job_id", job_id},
    {"user_id", [](const Draft& draft) { return number(draft.subject.submission().uid()); }},
    {"group_id", [](const Draft& draft) { return number(draft.subject.submission().gid()); }},
    {"user_name", [](const Draft& draft) { return text_or_nil(draft.subject.submission().user()); }},
    {"alloc_node", [](const Draft& draft) { return text_or_nil(draft.request.invocation().submit_host()); }},
    {"argc", [](const Draft& draft) { return number(command_words(draft).size()); }},
    {"argv",
     [](const Draft& draft) { return command_words(draft).empty() ? Value{} : command_words(draft); }},
    {"het_job_offset", [](const Draft& draft) { return number(draft.component); }},
    {"pack_job_offset", [](const Draft& draft) { return number(draft.component); }},
    {"end_time",
     [](const Draft& draft) { return number(draft.update == nullptr ? 0 : draft.update->end_ms() / 1000); }},
    {"default_account", default_account},
    {"default_qos", [](const Draft& draft) { return text_or_nil(membership(draft).default_qos()); }},
    {"assoc_qos", [](const Draft& draft) { return text_or_nil(join(membership(draft).qos())); }},
    {"assoc_comment", [](const Draft& draft) { return text_or_nil(membership(draft).comment()); }},
    {"ntasks_per_gpu", count_field<kNoValue16>("", ALLOT_MEMBER(Resources, tasks_per_gpu)).read},
    {"ntasks_per_tres", count_field<kNoValue16>("", ALLOT_MEMBER(Resources, tasks_per_gpu)).read},
    {"cron_job", [](const Draft&) { return Value{false}; }},
    fixed_field<kNoValue>("max_cpus"),
    fixed_field<kNoValue>("cpu_freq_min"),
    fixed_field<kNoValue>("cpu_freq_max"),
    fixed_field<kNoValue>("cpu_freq_gov"),
    fixed_field<kNoValue>("delay_boot"),
    fixed_field<kNoValue16>("core_spec"),
    fixed_field<kNoValue16>("reboot"),
    fixed_field<0>("boards_per_node"),
    fixed_field<0>("ntasks_per_board"),
    fixed_field<0>("immediate"),
    fixed_field<0>("power_flags"),
    fixed_field<0>("spank_job_env_size"),
};

const Field* find_field(std::string_view name) {
  const Field* found = std::ranges::find(kFields, name, &Field::name);
  return found == std::end(kFields) ? nullptr : found;
}

}  // namespace

Value read_field(const Draft& draft, std::string_view name) {
  const Field* field = find_field(name);
  return field == nullptr ? Value{} : field->read(draft);
}

Result<> write_field(Draft& draft, std::string_view name, const Value& value) {
  if (value == read_field(draft, name)) return {};
  const Field* field = find_field(name);
  if (field == nullptr || field->write == nullptr)
    return fail("setting job_desc.{:.60} is not supported", name);
  if (const Result<> written = field->write(draft, value); !written)
    return fail("job_desc.{}: {}", name, written.error().message);
  if (name == "min_nodes" || name == "max_nodes") draft.request.mutable_resources()->clear_node_counts();
  if (name == "time_limit" && draft.update != nullptr) draft.update->clear_end_ms();
  return {};
}

Words field_names() {
  Words names;
  for (const Field& field : kFields) names.emplace_back(field.name);
  return names;
}

}  // namespace allot::filter
