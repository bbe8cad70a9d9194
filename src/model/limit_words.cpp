#include "model/limit_words.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/time.h"
#include "base/units.h"
#include "model/accounts/limit_kinds.h"

namespace allot::model {
namespace {

// With {} for the resource.
struct LimitNames {
  std::string_view of_association;
  std::string_view of_qos;
};

// Indexed by pb::Limit::Kind. Those that hold no job back have no name of their own.
constexpr std::array<LimitNames, pb::Limit::Kind_ARRAYSIZE> kLimitNames{{
    {"AssocGrpJobsLimit", "QOSGrpJobsLimit"},
    {},
    {"AssocGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit"},
    {"AssocGrp{}", "QOSGrp{}"},
    {"AssocGrp{}Minutes", "QOSGrp{}Minutes"},
    {"AssocGrp{}RunMinutes", "QOSGrp{}RunMinutes"},
    {"AssocGrpWallLimit", "QOSGrpWallLimit"},
    {"AssocMaxJobsLimit", ""},
    {},
    {"AssocMaxSubmitJobLimit", ""},
    {"AssocMax{}PerJob", "QOSMax{}PerJob"},
    {"AssocMax{}PerNode", "QOSMax{}PerNode"},
    {"AssocMax{}MinutesPerJob", "QOSMax{}MinutesPerJob"},
    {"AssocMaxWallDurationPerJobLimit", "QOSMaxWallDurationPerJobLimit"},
    {},
    {"", "QOSMin{}"},
    {"", "QOSMaxJobsPerUserLimit"},
    {"", "MaxJobsPerAccount"},
    {},
    {},
    {"", "QOSMaxSubmitJobPerUserLimit"},
    {"", "MaxSubmitJobsPerAccount"},
    {"", "QOSMax{}PerUser"},
    {"", "Max{}PerAccount"},
    {"", "Max{}RunMinsPerUser"},
    {"", "Max{}RunMinsPerAccount"},
}};

using Respelling = std::pair<std::string_view, std::string_view>;

// By what comes before any slash.
constexpr Respelling kResourceWords[] = {
    {"cpu", "Cpu"},       {"mem", "Memory"}, {"node", "Node"},       {"billing", "Billing"},
    {"energy", "Energy"}, {"gres", "GRES"},  {"license", "License"}, {"bb", "BB"},
};

constexpr Respelling kIrregularNames[] = {
    {"AssocGrpCpu", "AssocGrpCpuLimit"},
    {"AssocGrpCpuMinutes", "AssocGrpCPUMinutesLimit"},
    {"AssocGrpCpuRunMinutes", "AssocGrpCPURunMinutesLimit"},
    {"AssocGrpMem", "AssocGrpMemLimit"},
    {"AssocGrpNode", "AssocGrpNodeLimit"},
    {"AssocMaxCpuMinutesPerJob", "AssocMaxCpuMinutesPerJobLimit"},
    {"AssocMaxCpuPerJob", "AssocMaxCpuPerJobLimit"},
    {"AssocMaxNodePerJob", "AssocMaxNodePerJobLimit"},
    {"QOSGrpCpu", "QOSGrpCpuLimit"},
    {"QOSGrpCpuMinutes", "QOSGrpCPUMinutesLimit"},
    {"QOSGrpCpuRunMinutes", "QOSGrpCPURunMinutesLimit"},
    {"QOSGrpMemory", "QOSGrpMemLimit"},
    {"QOSGrpNode", "QOSGrpNodeLimit"},
    {"QOSMaxCpuMinutesPerJob", "QOSMaxCpuMinutesPerJobLimit"},
    {"QOSMaxCpuPerJob", "QOSMaxCpuPerJobLimit"},
    {"QOSMaxCpuPerUser", "QOSMaxCpuPerUserLimit"},
    {"QOSMaxNodePerJob", "QOSMaxNodePerJobLimit"},
    {"QOSMaxNodePerUser", "QOSMaxNodePerUserLimit"},
    {"QOSMinCpu", "QOSMinCpuNotSatisfied"},
};

std::string_view respelt(const auto& table, std::string_view word, std::string_view otherwise) {
  const auto* found = std::ranges::find(table, word, &Respelling::first);
  return found == std::ranges::end(table) ? otherwise : found->second;
}

}  // namespace

std::string limit_reason_name(const pb::BindingLimit& limit) {
  const LimitNames& names = kLimitNames.at(limit.limit().kind());
  const std::string_view pattern = limit.has_qos() ? names.of_qos : names.of_association;
  if (pattern.empty()) return limit.has_qos() ? "QOSResourceLimit" : "AssociationResourceLimit";
  const std::string_view tres = limit.limit().tres();
  const std::string_view word = tres == "mem" && !limit.has_qos()
                                    ? "Mem"
                                    : respelt(kResourceWords, tres.substr(0, tres.find('/')), "Unknown");
  const std::string name = fmt::format(fmt::runtime(pattern), word);
  return std::string(respelt(kIrregularNames, name, name));
}

std::string limit_amount(const pb::Limit& limit, std::uint64_t count) {
  const LimitKind::Measure measure = describe(limit.kind()).measure;
  if (measure == LimitKind::Measure::minutes)
    return count >= kUnlimited ? "UNLIMITED" : format_long_duration(std::chrono::minutes{count});
  const bool is_memory = measure == LimitKind::Measure::tres && limit.tres() == "mem";
  return is_memory && count > 0 ? format_memory({count}) : std::to_string(count);
}

std::string limit_setting(const pb::Limit& limit) {
  return fmt::format("{}={}{}{}", describe(limit.kind()).name, limit.tres(), limit.tres().empty() ? "" : "=",
                     limit_amount(limit, limit.value()));
}

std::string limit_holder(const pb::BindingLimit& limit) {
  if (limit.has_qos()) {
    return limit.has_partition() ? fmt::format("QOS {} (partition {}'s)", limit.qos(), limit.partition())
                                 : "QOS " + limit.qos();
  }
  std::string holder = "account " + limit.account();
  if (limit.has_user()) holder = fmt::format("user {} in {}", limit.user(), holder);
  return limit.has_partition() ? fmt::format("{} and partition {}", holder, limit.partition()) : holder;
}

std::string limit_detail(const pb::BindingLimit& binding) {
  const pb::Limit& limit = binding.limit();
  std::string text = fmt::format("{} has {}", limit_holder(binding), limit_setting(limit));
  if (binding.used() > 0) text += fmt::format(", with {} taken", limit_amount(limit, binding.used()));
  if (binding.wanted() > 0) text += ", and the job counts for " + limit_amount(limit, binding.wanted());
  return text;
}

}  // namespace allot::model
