#include "filter/spellings.h"

#include <algorithm>

#include "base/text.h"

namespace allot::filter {
namespace {

struct MailBit {
  std::string_view name;
  std::int64_t bit;
  pb::MailEvent event;
};

constexpr MailBit kMailBits[] = {
    {"MAIL_JOB_BEGIN", 1, pb::MAIL_BEGIN},
    {"MAIL_JOB_END", 2, pb::MAIL_END},
    {"MAIL_JOB_FAIL", 4, pb::MAIL_FAIL},
    {"MAIL_JOB_REQUEUE", 8, pb::MAIL_REQUEUE},
    {"MAIL_JOB_TIME100", 16, pb::MAIL_TIME_LIMIT},
    {"MAIL_JOB_TIME90", 32, pb::MAIL_TIME_LIMIT_90},
    {"MAIL_JOB_TIME80", 64, pb::MAIL_TIME_LIMIT_80},
    {"MAIL_JOB_TIME50", 128, pb::MAIL_TIME_LIMIT_50},
    {"MAIL_JOB_STAGE_OUT", 256, pb::MAIL_STAGE_OUT},
    {"MAIL_ARRAY_TASKS", 512, pb::MAIL_ARRAY_TASKS},
    {"MAIL_INVALID_DEPEND", 1024, pb::MAIL_INVALID_DEPEND},
};

constexpr std::int64_t kKillInvalid = 1;
constexpr std::int64_t kKeepInvalid = 2;
constexpr std::int64_t kEnforceBinding = 16;
constexpr std::int64_t kSpread = 256;
constexpr std::int64_t kUseMinNodes = 512;
constexpr std::int64_t kDisableBinding = 524'288;

constexpr std::pair<std::string_view, std::int64_t> kNumbers[] = {
    {"SUCCESS", 0},
    {"ERROR", -1},
    {"FAILURE", -1},
    {"NO_VAL8", 0xFE},
    {"NO_VAL16", kNoValue16},
    {"NO_VAL", kNoValue},
    {"INFINITE", kInfinite},
    {"NICE_OFFSET", kNiceOffset},
    {"JOB_SHARED_NONE", 0},
    {"JOB_SHARED_OK", 1},
    {"JOB_SHARED_USER", 2},
    {"JOB_SHARED_MCS", 3},
    {"SHARED_FORCE", 0x8000},
    {"KILL_INV_DEP", kKillInvalid},
    {"NO_KILL_INV_DEP", kKeepInvalid},
    {"GRES_ENFORCE_BIND", kEnforceBinding},
    {"GRES_DISABLE_BIND", kDisableBinding},
    {"SPREAD_JOB", kSpread},
    {"USE_MIN_NODES", kUseMinNodes},
};

struct Code {
  std::string_view name;
  std::int64_t number;
  Fault fault;
  std::string_view words;  // Where no fault has them.
};

constexpr Code kCodes[] = {
    {"ESLURM_INVALID_PARTITION_NAME", 2000, Fault::invalid_partition},
    {"ESLURM_ACCESS_DENIED", 2002, Fault::access_denied},
    {"ESLURM_TOO_MANY_REQUESTED_CPUS", 2005, Fault::invalid_task_count},
    {"ESLURM_INVALID_NODE_COUNT", 2006, Fault::invalid_node_count},
    {"ESLURM_JOB_MISSING_SIZE_SPECIFICATION", 2008, Fault::other,
     "Job size specification needs to be provided"},
    {"ESLURM_USER_ID_MISSING", 2010, Fault::invalid_user},
    {"ESLURM_PATHNAME_TOO_LONG", 2012, Fault::other,
     "Pathname of a file, directory or other parameter too long"},
    {"ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE", 2014, Fault::node_config_unavailable},
    {"ESLURM_BAD_TASK_COUNT", 2025, Fault::other, "Task count specification invalid"},
    {"ESLURM_INVALID_FEATURE", 2029, Fault::invalid_feature},
    {"ESLURM_NOT_SUPPORTED", 2036, Fault::not_supported},
    {"ESLURM_INVALID_TASK_MEMORY", 2044, Fault::invalid_memory},
    {"ESLURM_INVALID_ACCOUNT", 2045, Fault::invalid_account},
    {"ESLURM_INVALID_LICENSES", 2048, Fault::invalid_license},
    {"ESLURM_ACCOUNTING_POLICY", 2050, Fault::policy_violation},
    {"ESLURM_INVALID_TIME_LIMIT", 2051, Fault::invalid_time_limit},
    {"ESLURM_RESERVATION_INVALID", 2053, Fault::invalid_reservation},
    {"ESLURM_INVALID_QOS", 2066, Fault::invalid_qos},
    {"ESLURM_INVALID_GRES", 2072, Fault::invalid_gres},
    {"ESLURM_MISSING_TIME_LIMIT", 8000, Fault::other, "Time limit specification required, but not provided"},
};

void spell_items(std::string_view list, std::string_view prefix, Words& items) {
  for (const std::string_view item : split_list(list)) items.push_back(fmt::format("{}{}", prefix, item));
}

// `gpu:2` for `gres/gpu=2`.
std::string bare_item(std::string_view item) {
  if (item.starts_with("gres/") || item.starts_with("gres:"))
    item.remove_prefix(item.find_first_of("/:") + 1);
  std::string bare(item);
  std::ranges::replace(bare, '=', ':');
  return bare;
}

struct SortedItems {
  Words gpus;  // `[type:]count`
  Words licenses;
  Words others;
  std::optional<std::uint32_t> cpus;
};

SortedItems sort_items(std::string_view list) {
  SortedItems sorted;
  for (const std::string_view written : split_list(list)) {
    const std::string item = bare_item(written);
    const std::string rest = item.substr(item.find_first_of(":/") + 1);
    if (item == "gpu" || item.starts_with("gpu:")) {
      sorted.gpus.push_back(item == "gpu" ? "1" : rest);
    } else if (item.starts_with("license/")) {
      sorted.licenses.push_back(rest);
    } else if (item.starts_with("cpu:") && parse_number<std::uint32_t>(rest)) {
      sorted.cpus = parse_number<std::uint32_t>(rest);
    } else {
      sorted.others.push_back(item);
    }
  }
  return sorted;
}

}  // namespace

std::string tres_per(const pb::Resources& resources, Per per) {
  Words items;
  switch (per) {
    case Per::job: spell_items(resources.gpus(), "gres/gpu:", items); break;
    case Per::socket: spell_items(resources.gpus_per_socket(), "gres/gpu:", items); break;
    case Per::node:
      spell_items(resources.gpus_per_node(), "gres/gpu:", items);
      spell_items(resources.gres(), "gres/", items);
      break;
    case Per::task:
      spell_items(resources.gpus_per_task(), "gres/gpu:", items);
      spell_items(resources.gres_per_task(), "gres/", items);
      spell_items(resources.licenses_per_task(), "license/", items);
      break;
  }
  return join(items);
}

Result<> set_tres_per(pb::Resources& resources, Per per, std::string_view list) {
  if (per == Per::node) {
    Words items;
    for (const std::string_view item : split_list(list)) items.push_back(bare_item(item));
    resources.clear_gpus_per_node();
    items.empty() ? resources.clear_gres() : resources.set_gres(join(items));
    return {};
  }
  const SortedItems items = sort_items(list);
  if (per != Per::task && (items.cpus || !items.licenses.empty() || !items.others.empty()))
    return fail("only GPUs can be asked for in this way");
  const std::string gpus = join(items.gpus);
  if (per == Per::job) gpus.empty() ? resources.clear_gpus() : resources.set_gpus(gpus);
  if (per == Per::socket)
    gpus.empty() ? resources.clear_gpus_per_socket() : resources.set_gpus_per_socket(gpus);
  if (per != Per::task) return {};
  gpus.empty() ? resources.clear_gpus_per_task() : resources.set_gpus_per_task(gpus);
  items.others.empty() ? resources.clear_gres_per_task() : resources.set_gres_per_task(join(items.others));
  items.licenses.empty() ? resources.clear_licenses_per_task()
                         : resources.set_licenses_per_task(join(items.licenses));
  if (items.cpus) resources.set_cpus_per_task(*items.cpus);
  return {};
}

Result<std::uint32_t> amount_per_gpu(std::string_view text) {
  const std::string item = bare_item(text);
  const auto amount =
      item.starts_with("gpu:") ? parse_number<std::uint32_t>(item.substr(item.find(':') + 1)) : std::nullopt;
  if (!amount) return fail("expected gres/gpu:N");
  return *amount;
}

std::int64_t mail_bits(std::uint32_t events) {
  std::int64_t bits = 0;
  for (const MailBit& each : kMailBits) bits |= (events & each.event) != 0 ? each.bit : 0;
  return bits;
}

Result<std::uint32_t> mail_events(std::int64_t bits) {
  std::uint32_t events = 0;
  for (const MailBit& each : kMailBits) events |= (bits & each.bit) != 0 ? each.event : 0;
  if (mail_bits(events) != bits) return fail("expected a sum of slurm.MAIL_* values");
  return events;
}

std::int64_t flag_bits(const pb::JobRequest& request) {
  const pb::Resources& resources = request.resources();
  std::int64_t bits = (resources.spread() ? kSpread : 0) | (resources.use_min_nodes() ? kUseMinNodes : 0);
  if (request.has_kill_on_invalid_dependency())
    bits |= request.kill_on_invalid_dependency() ? kKillInvalid : kKeepInvalid;
  if (resources.gres_binding() == pb::Resources::ENFORCE_BINDING) bits |= kEnforceBinding;
  if (resources.gres_binding() == pb::Resources::DISABLE_BINDING) bits |= kDisableBinding;
  return bits;
}

Result<> set_flag_bits(pb::JobRequest& request, std::int64_t bits) {
  const auto has = [&](std::int64_t mask) { return (bits & mask) != 0; };
  pb::JobRequest changed = request;
  pb::Resources& resources = *changed.mutable_resources();
  has(kSpread) ? resources.set_spread(true) : resources.clear_spread();
  has(kUseMinNodes) ? resources.set_use_min_nodes(true) : resources.clear_use_min_nodes();
  has(kKillInvalid | kKeepInvalid) ? changed.set_kill_on_invalid_dependency(has(kKillInvalid))
                                   : changed.clear_kill_on_invalid_dependency();
  resources.clear_gres_binding();
  if (has(kDisableBinding)) resources.set_gres_binding(pb::Resources::DISABLE_BINDING);
  if (has(kEnforceBinding)) resources.set_gres_binding(pb::Resources::ENFORCE_BINDING);
  if (flag_bits(changed) != bits)
    return fail("{} has a flag that is not supported, or two that conflict", bits);
  request = std::move(changed);
  return {};
}

Record constants() {
  Record all{{"NO_VAL64", kNoValue64}, {"INFINITE64", kNoValue64}, {"MEM_PER_CPU", kMemoryPerCpu}};
  for (const auto& [name, value] : kNumbers) all.emplace_back(name, value);
  for (const MailBit& each : kMailBits) all.emplace_back(each.name, each.bit);
  for (const Code& code : kCodes) all.emplace_back(code.name, code.number);
  return all;
}

std::string words_for_code(std::int64_t code) {
  const Code* known = std::ranges::find(kCodes, code, &Code::number);
  if (known != std::end(kCodes))
    return std::string(known->words.empty() ? words_for(known->fault) : known->words);
  const std::string_view words = words_for(Fault::refused_by_filter);
  return code == -1 ? std::string(words) : fmt::format("{}: job_submit.lua returned {}", words, code);
}

}  // namespace allot::filter
