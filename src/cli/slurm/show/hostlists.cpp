#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/hostlist.h"
#include "base/limits.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"

namespace allot::cli::show {
namespace {

constexpr std::size_t kHostFileBytes = 64 * limits::kMiB;

// A list, the absolute path of a file that holds one, or `-` for standard input.
Result<std::vector<std::string>> read_hosts(const std::string& source) {
  if (source != "-" && !source.starts_with('/')) return expand_hostlist(source);
  const auto text =
      source == "-" ? read_all(STDIN_FILENO, kHostFileBytes) : read_file(source, kHostFileBytes);
  if (!text) return fail("Can not open {}: {}", source, text.error().message);
  return expand_hostlist(*text);
}

int print_folded(const Query& query, bool sorted) {
  if (!query.name)
    return listing::complain("invalid encode argument: name the hosts, a file, or - for standard input");
  auto names = read_hosts(*query.name);
  if (!names) return report_error("scontrol", names.error().message);
  if (sorted) std::ranges::sort(*names, natural_less);
  print(printable(fold_hostlist(*names)) + "\n");
  return 0;
}

}  // namespace

int show_hostnames(const Query& query) {
  const char* list = query.name ? query.name->c_str() : std::getenv("SLURM_JOB_NODELIST");
  if (list == nullptr) list = std::getenv("SLURM_NODELIST");
  if (list == nullptr) {
    report_error("scontrol", "host list is empty");
    return 0;  // As in Slurm, where scripts that also run outside a job count on it.
  }
  const auto names = expand_hostlist(list);
  if (!names) return report_error("scontrol", names.error().message);
  for (const std::string& name : *names) print(printable(name) + "\n");
  return 0;
}

int show_hostlist(const Query& query) { return print_folded(query, false); }

int show_sorted_hostlist(const Query& query) { return print_folded(query, true); }

}  // namespace allot::cli::show
