#include "config/values.h"

#include <cctype>

#include "base/limits.h"
#include "base/time.h"
#include "base/units.h"

namespace allot::config {

bool means_unlimited(std::string_view value) { return !find_spelling(kEndless, value).empty(); }

Result<std::uint32_t> read_number(std::string_view value, std::uint32_t least, std::uint32_t most) {
  // Slurm lets a K stand for 1024.
  const std::optional<std::uint64_t> number = parse_count(value);
  if (!number || *number < least || *number > most) {
    return fail("expected a whole number from {} to {}", least, most);
  }
  return static_cast<std::uint32_t>(*number);
}

Result<std::uint32_t> read_limit(std::string_view value, std::uint32_t most) {
  if (means_unlimited(value)) return kUnlimited;
  Result<std::uint32_t> number = read_number(value, 0, most);
  if (!number) number.error().message += ", or UNLIMITED";
  return number;
}

Result<bool> read_yes_no(std::string_view value) {
  if (const std::optional<bool> answer = parse_yes_no(value)) return *answer;
  return fail("expected YES or NO");
}

Result<std::uint64_t> read_mebibytes(std::string_view value) {
  if (const std::optional<Mebibytes> size = parse_memory(value)) return size->count;
  return fail("expected a whole number of mebibytes, or one with a unit such as 64G");
}

Result<std::uint32_t> read_minutes(std::string_view value) {
  if (const std::optional<std::uint32_t> minutes = parse_time_limit(value)) return *minutes;
  return fail("expected minutes, M:S, H:M:S, D-H, D-H:M, D-H:M:S or UNLIMITED");
}

std::string path_within(std::string_view folder, std::string_view path) {
  return fmt::format("{}{}", path.starts_with('/') ? "" : folder, path);
}

Result<> check_name(std::string_view name, std::string_view punctuation) {
  if (name.empty()) return fail("a name cannot be empty");
  if (name.size() > limits::kHostNameBytes) {
    return fail("a name is over the limit of {} bytes", limits::kHostNameBytes);
  }
  const auto allowed = [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           punctuation.find(letter) != std::string_view::npos;
  };
  if (!std::ranges::all_of(name, allowed) || name[0] == '.' || name[0] == '-') {
    return fail("\"{}\" must be made of letters, digits and {}, and not start with a dot or a dash", name,
                punctuation);
  }
  return {};
}

Result<Verdict> read_memory_policy(pb::MemoryPolicy& policy, MemoryKey key, std::string_view value) {
  using Policy = pb::MemoryPolicy;
  ALLOT_ASSIGN(const std::uint64_t amount, read_mebibytes(means_unlimited(value) ? "0" : value));
  const auto store = [&](auto set, auto clear, auto clear_rival) {
    (policy.*clear)();
    if (amount == 0) return;
    (policy.*clear_rival)();
    (policy.*set)(amount);
  };
  switch (key) {
    case MemoryKey::default_per_cpu:
      store(&Policy::set_default_per_cpu_mib, &Policy::clear_default_per_cpu_mib,
            &Policy::clear_default_per_node_mib);
      break;
    case MemoryKey::default_per_node:
      store(&Policy::set_default_per_node_mib, &Policy::clear_default_per_node_mib,
            &Policy::clear_default_per_cpu_mib);
      break;
    case MemoryKey::default_per_gpu:
      store(&Policy::set_default_per_gpu_mib, &Policy::clear_default_per_gpu_mib,
            &Policy::clear_default_per_gpu_mib);
      break;
    case MemoryKey::max_per_cpu:
      store(&Policy::set_max_per_cpu_mib, &Policy::clear_max_per_cpu_mib, &Policy::clear_max_per_node_mib);
      break;
    case MemoryKey::max_per_node:
      store(&Policy::set_max_per_node_mib, &Policy::clear_max_per_node_mib, &Policy::clear_max_per_cpu_mib);
      break;
  }
  return {};
}

}  // namespace allot::config
