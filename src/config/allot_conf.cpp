// allot.conf, for the settings that Slurm lacks.

#include "base/limits.h"
#include "config/gres.h"
#include "config/http_keys.h"
#include "config/license_keys.h"
#include "config/node_files.h"
#include "config/store_keys.h"
#include "config/values.h"
#include "model/accelerators.h"

namespace allot::config {
namespace own {
namespace {

using pb::Accelerator;
using Texts = google::protobuf::RepeatedPtrField<std::string>;

constexpr std::size_t kMostAccelerators = 64;
constexpr std::size_t kMostItems = 64;

Result<Verdict> require_cgroups(model::Settings& settings, std::string_view value) {
  pb::NodePolicy& policy = settings.node_policy;
  ALLOT_ASSIGN(const bool is_required, read_yes_no(value));
  if (!policy.cgroups().is_used()) {
    constexpr std::string_view kWhy = "it matters only with task/cgroup or proctrack/cgroup";
    return is_required ? in_vain(kWhy) : needless(kWhy);
  }
  policy.mutable_cgroups()->set_is_optional(!is_required);
  return {};
}

Verdict if_filtering(const model::Settings& settings) {
  return settings.submit_filter.path.empty() ? needless("it matters only with JobSubmitPlugins=lua")
                                             : Verdict{};
}

// Well below the time for which a command awaits its answer.
Result<Verdict> filter_time(model::Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t seconds, read_number(value, 1, 20));
  settings.submit_filter.time_limit = std::chrono::seconds{seconds};
  return if_filtering(settings);
}

Result<Verdict> filter_memory(model::Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const std::uint64_t mebibytes, read_mebibytes(value));
  if (mebibytes == 0 || mebibytes > 65'536) return fail("expected from 1M to 64G");
  settings.submit_filter.memory_bytes = mebibytes * limits::kMiB;
  return if_filtering(settings);
}

Result<Verdict> fence_program(model::Settings& settings, std::string_view value) {
  if (!value.empty() && !value.starts_with('/')) return fail("expected the absolute path of a program");
  settings.fence.program = value;
  return {};
}

Result<Verdict> fence_timeout(model::Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t seconds, read_number(value, 1, 3600));
  settings.fence.timeout = std::chrono::seconds{seconds};
  return settings.fence.program.empty() ? needless("it matters only with FenceProgram") : Verdict{};
}

constexpr Key<model::Settings> kKeys[] = {
    Key<model::Settings>{"StateStore", store_key::state_store}.conceals(),
    {"LeaseTime", store_key::lease_time},
    {"RequireCgroups", require_cgroups},
    {"JobSubmitTimeout", filter_time},
    {"JobSubmitMemory", filter_memory},
    {"FenceProgram", fence_program},
    {"FenceTimeout", fence_timeout},
    {"HttpCertificate", http_key::certificate},
    {"HttpKey", http_key::key},
    {"HttpListen", http_key::listen},
    {"HttpUrl", http_key::url},
};

Result<> check_variable(std::string_view name) {
  ALLOT_TRY(check_name(name, "_"));
  if (parse_number<int>(name.substr(0, 1))) return fail("a variable's name cannot start with a digit");
  return {};
}

Result<> check_absolute(std::string_view path) {
  if (!path.starts_with('/')) return fail("expected an absolute path, such as /dev/npu[0-9]*");
  if (path.size() > limits::kTextBytes) return fail("it is over the limit of {} bytes", limits::kTextBytes);
  return {};
}

Result<std::vector<std::string_view>> read_items(std::string_view value) {
  std::vector<std::string_view> items = split_list(value);
  if (items.size() > kMostItems) return fail("it is over the limit of {} items", kMostItems);
  return items;
}

template <Texts* (Accelerator::*kList)(), auto kCheck>
Result<Verdict> list(Accelerator& row, std::string_view value) {
  ALLOT_ASSIGN(const auto items, read_items(value));
  Texts& texts = *(row.*kList)();
  texts.Clear();
  for (const std::string_view item : items) {
    ALLOT_TRY(kCheck(item));
    texts.Add(std::string(item));
  }
  return {};
}

Result<Verdict> vendor(Accelerator& row, std::string_view value) {
  ALLOT_TRY(check_name(value, "._-"));
  if (!row.has_vendor()) row.set_vendor(std::string(value));
  return {};
}

Result<Verdict> resource_name(Accelerator& row, std::string_view value) {
  ALLOT_ASSIGN(*row.mutable_gres_name(), read_gres_name(value));
  return {};
}

Result<Verdict> devices(Accelerator& row, std::string_view value) {
  row.clear_device_pattern();
  if (value.empty()) return {};
  ALLOT_TRY(check_absolute(value));
  if (value.find(',') != std::string_view::npos) return fail("expected one pattern, such as /dev/npu[0-9]*");
  row.set_device_pattern(std::string(value));
  return {};
}

Result<Verdict> pci_vendors(Accelerator& row, std::string_view value) {
  ALLOT_ASSIGN(const auto items, read_items(value));
  row.clear_pci_vendors();
  for (const std::string_view item : items) {
    const std::optional<std::uint16_t> id = model::parse_pci_id(item);
    if (!id) return fail("expected hexadecimal ids, such as 0x1002");
    row.add_pci_vendors(*id);
  }
  return {};
}

constexpr Key<Accelerator> kAcceleratorKeys[] = {
    {"Accelerator", vendor},
    {"Name", resource_name},
    {"Devices", devices},
    {"PciVendors", pci_vendors},
    {"Companions", list<&Accelerator::mutable_companions, check_absolute>},
    {"SharedFiles", list<&Accelerator::mutable_shared_files, check_absolute>},
    {"Variables", list<&Accelerator::mutable_variables, check_variable>},
    {"Displaces", list<&Accelerator::mutable_displaced_variables, check_variable>},
};

// A line about a known vendor changes only the keys that it gives.
void read_accelerator(const Line& line, pb::NodePolicy& policy, Findings& findings) {
  const model::AcceleratorTable table = model::accelerator_table(policy);
  const Accelerator* known = model::find_vendor(table, line[0].value);
  Accelerator row = known == nullptr ? Accelerator() : *known;
  if (!KeyReader<Accelerator>(kAcceleratorKeys, row, findings).read(line)) return;
  if (known == nullptr && !row.has_device_pattern() && row.pci_vendors().empty()) {
    findings.mistake(line[0].place,
                     fmt::format("Accelerator={} is not a known vendor, so it needs Devices or "
                                 "PciVendors",
                                 row.vendor()));
  } else if (std::cmp_equal(policy.accelerators_size(), kMostAccelerators)) {
    findings.mistake(line[0].place,
                     fmt::format("it is past the limit of {} accelerators", kMostAccelerators));
  } else {
    *policy.add_accelerators() = std::move(row);
  }
}

}  // namespace
}  // namespace own

void read_allot_conf(std::span<const Line> lines, model::Settings& settings, Findings& findings) {
  const auto is_of_accelerator = [](const Pair& pair) {
    return find_key<pb::Accelerator>(own::kAcceleratorKeys, pair.key) != nullptr;
  };
  std::vector<Pair> pairs;
  for (const Line& line : lines) {
    if (equals_any_case(line[0].key, "Accelerator")) {
      own::read_accelerator(line, settings.node_policy, findings);
    } else if (equals_any_case(line[0].key, "LicenseServer")) {
      read_license_server(line, settings.license_policy, findings);
    } else if (const auto loose = std::ranges::find_if(line, is_license_server_key, &Pair::key);
               loose != line.end()) {
      findings.mistake(loose->place, loose->key + " belongs on a line that starts with LicenseServer");
    } else if (const auto stray = std::ranges::find_if(line, is_of_accelerator); stray != line.end()) {
      findings.mistake(stray->place, stray->key + " belongs on a line that starts with Accelerator");
    } else {
      pairs.insert(pairs.end(), line.begin(), line.end());
    }
  }
  KeyReader<model::Settings>(own::kKeys, settings, findings).read(pairs);
}

}  // namespace allot::config
