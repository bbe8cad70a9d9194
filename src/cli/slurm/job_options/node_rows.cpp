#include <array>
#include <set>

#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

constexpr std::size_t kMostNodeCounts = 4096;

// `N` or `MIN-MAX`.
Result<std::pair<std::uint32_t, std::uint32_t>> node_bounds(std::string_view text) {
  const std::vector<std::string_view> bounds = split(text, '-');
  const auto least = parse_count(bounds.front());
  const auto most = parse_count(bounds.back());
  if (bounds.size() > 2 || !least || !most || *most > INT32_MAX) return fail("not a valid node count");
  if (*most < *least) return fail("Maximum node count {} is less than minimum node count {}", *most, *least);
  return std::pair(std::max(static_cast<std::uint32_t>(*least), 1U),
                   std::max(static_cast<std::uint32_t>(*most), 1U));
}

// `1,5,9` or `1-9:4`.
Result<std::set<std::uint32_t>> node_counts(std::string_view text) {
  std::set<std::uint32_t> counts;
  std::size_t listed = 0;  // Repeats too, since each takes time.
  for (const std::string_view item : split(text, ',')) {
    const std::string_view range = item.substr(0, item.find(':'));
    ALLOT_ASSIGN(const auto bounds, node_bounds(range));
    const std::uint32_t step =
        range == item ? 1 : parse_number<std::uint32_t>(item.substr(range.size() + 1)).value_or(0);
    if (step == 0) return fail("not a valid node count");
    for (std::uint64_t count = bounds.first; count <= bounds.second; count += step) {
      counts.insert(static_cast<std::uint32_t>(count));
      if (++listed > kMostNodeCounts) return fail("the limit is {} sizes", kMostNodeCounts);
    }
  }
  return counts;
}

Result<> set_node_range(JobOptions& options, std::string_view value) {
  pb::Resources& wanted = resources(options);
  wanted.clear_node_counts();
  std::pair<std::uint32_t, std::uint32_t> bounds;
  if (value.find_first_of(",:") == std::string_view::npos) {
    ALLOT_ASSIGN(bounds, node_bounds(value));
  } else {
    ALLOT_ASSIGN(const std::set<std::uint32_t> counts, node_counts(value));
    wanted.mutable_node_counts()->Add(counts.begin(), counts.end());
    bounds = {*counts.begin(), *counts.rbegin()};
  }
  wanted.set_min_nodes(bounds.first);
  wanted.set_max_nodes(bounds.second);
  return {};
}

Result<> set_switch_wait(JobOptions& options, std::string_view value) {
  const auto wait = parse_duration(value);
  if (!wait) return fail("expected a wait of M, M:S, H:M:S, D-H, D-H:M or D-H:M:S");
  options.request.set_switch_wait_seconds(
      static_cast<std::uint32_t>(std::min<std::int64_t>(wait->count(), INT32_MAX)));
  return {};
}

// `COUNT[@TIME]`, where a count of 0 sets no limit.
Result<> set_switches(JobOptions& options, std::string_view value) {
  const std::string_view count = value.substr(0, value.find('@'));
  const auto switches = parse_number<std::uint32_t>(count);
  if (!switches) return fail("expected COUNT[@TIME], such as 1@30:00");
  resources(options).set_switches(*switches);
  return count == value ? Result<>() : set_switch_wait(options, value.substr(count.size() + 1));
}

template <auto kMutable, auto kRead>
Result<> set_hosts(JobOptions& options, std::string_view value) {
  ALLOT_ASSIGN(const std::string hosts, kRead(value));
  return verbatim<kMutable>(options, hosts);
}

Result<bool> exclusive_use(std::string_view text) {
  if (expect_words(text, "", {"user", "mcs", "topo"})) {
    return unsupported_value("a plain --exclusive keeps every other job off the nodes");
  }
  return equals_any_case(text, "exclusive") ? true : yes_or_no(text);
}

// sockets[:cores[:threads]], where `*` or nothing leaves a level open.
Result<> set_node_shape(JobOptions& options, std::string_view value) {
  constexpr std::array kLevels{parsed<&pb::Resources::set_min_sockets_per_node, positive_count>,
                               parsed<&pb::Resources::set_min_cores_per_socket, positive_count>,
                               parsed<&pb::Resources::set_threads_per_core, positive_count>};
  const std::vector<std::string_view> counts = split(value, ':');
  if (counts.size() > kLevels.size()) return fail("expected SOCKETS[:CORES[:THREADS]]");
  for (std::size_t level = 0; level < counts.size(); ++level) {
    if (!counts[level].empty() && counts[level] != "*") ALLOT_TRY(kLevels.at(level)(options, counts[level]));
  }
  return {};
}

Result<> check_wait_all_nodes(JobOptions& /*options*/, std::string_view value) {
  return expect_words(value, "", {"0", "1"});
}

constexpr Row kNodeRows[] = {
    {{"nodes", 'N', "MIN[-MAX]", "", "how many nodes; also a list, such as 1,2,4 or 2-16:2"}, set_node_range},
    {{"use-min-nodes", 0, "", "SBATCH_USE_MIN_NODES", "prefer the low end of that range"},
     parsed<&pb::Resources::set_use_min_nodes, yes_or_no>},
    {{"nodelist", 'w', "HOSTS", "", "use these nodes; with a / in it, a file of them"},
     set_hosts<&pb::Resources::mutable_required_nodes, hosts_or_file>},
    {{"nodefile", 'F', "FILE", "", "use the nodes in this file"},
     set_hosts<&pb::Resources::mutable_required_nodes, hosts_in_file>},
    {{"exclude", 'x', "HOSTS", "", "avoid these nodes"},
     set_hosts<&pb::Resources::mutable_excluded_nodes, hosts_or_file>},
    {{"constraint", 'C', "FEATURES", "SBATCH_CONSTRAINT", "node features: a&b, a|b, [a|b] or [a*2&b*1]"},
     verbatim<&pb::Resources::mutable_constraint>},
    {{"exclusive", 0, "[yes|no]", "SBATCH_EXCLUSIVE", "take whole nodes"},
     parsed<&pb::Resources::set_exclusive, exclusive_use>},
    {{"oversubscribe", 's', "", "", "consent to share CPUs where a partition allows it"},
     parsed<&pb::Resources::set_oversubscribe, yes_or_no>},
    {{"mincpus", 0, "N", "", "at least this many CPUs on each node"},
     parsed<&pb::Resources::set_min_cpus_per_node, positive_count>},
    {{"tmp", 0, "SIZE", "", "nodes with this much temporary disk"},
     parsed<&pb::Resources::set_tmp_disk_mib, mebibytes>},
    {{"sockets-per-node", 0, "N", "", "nodes with this many sockets"},
     parsed<&pb::Resources::set_min_sockets_per_node, positive_count>},
    {{"cores-per-socket", 0, "N", "", "nodes with this many cores in a socket"},
     parsed<&pb::Resources::set_min_cores_per_socket, positive_count>},
    {{"threads-per-core", 0, "N", "SBATCH_THREADS_PER_CORE", "use this many threads of each core"},
     parsed<&pb::Resources::set_threads_per_core, positive_count>},
    {{"extra-node-info", 'B', "S[:C[:T]]", "", "those three at once"}, set_node_shape},
    {{"wait-all-nodes", 0, "0|1", "SBATCH_WAIT_ALL_NODES",
      "not needed: only nodes that are up are allocated"},
     check_wait_all_nodes},
    {{"delay-boot", 0, "MINUTES", "SBATCH_DELAY_BOOT", "not needed: no node is rebooted for a job"},
     not_needed},
    {{"prefer", 0, "FEATURES", "", "features to use in place of --constraint, if that delays nothing"},
     verbatim<&pb::Resources::mutable_prefer>},
    {{"contiguous", 0, "", "", "nodes whose names follow each other"},
     parsed<&pb::Resources::set_contiguous, yes_or_no>},
    {{"spread-job", 0, "", "SBATCH_SPREAD_JOB", "spread the tasks evenly over as many nodes as are free"},
     parsed<&pb::Resources::set_spread, yes_or_no>},
    {{"switches", 0, "N[@TIME]", "SBATCH_REQ_SWITCH", "wait up to TIME for nodes on at most N leaf switches"},
     set_switches},
    {{"wait4switch", 0, "TIME", "SBATCH_WAIT4SWITCH", "that TIME alone"}, set_switch_wait},
    {{"segment", 0, "N", "SBATCH_SEGMENT_SIZE", "take nodes in groups of N, each within a block"},
     parsed<&pb::Resources::set_segment_nodes, positive_count>},
    {{"batch", 0, "FEATURES", "SBATCH_BATCH"}},
    {{"consolidate-segments"}},
    {{"core-spec", 'S', "N", "SBATCH_CORE_SPEC"}},
    {{"power", 0, "FLAGS", "SBATCH_POWER"}},
    {{"reboot"}},
    {{"spread-segments"}},
    {{"thread-spec", 0, "N", "SBATCH_THREAD_SPEC"}},
};

}  // namespace

std::span<const Row> node_rows() { return kNodeRows; }

}  // namespace allot::cli::job_options
