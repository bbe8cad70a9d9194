#include <array>

#include "base/text.h"
#include "base/units.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

Result<> set_node_range(JobOptions& options, std::string_view value) {
  if (value.find_first_of(",:") != std::string_view::npos) {
    return unsupported_value("give one count or a range, not a list of sizes");
  }
  const std::vector<std::string_view> bounds = split(value, '-');
  const auto least = parse_count(bounds.front());
  const auto most = parse_count(bounds.back());
  if (bounds.size() > 2 || !least || !most || *most > INT32_MAX) return fail("not a valid node count");
  if (*most < *least) return fail("Maximum node count {} is less than minimum node count {}", *most, *least);
  resources(options).set_min_nodes(std::max(static_cast<std::uint32_t>(*least), 1U));
  resources(options).set_max_nodes(std::max(static_cast<std::uint32_t>(*most), 1U));
  return {};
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
    {{"nodes", 'N', "MIN[-MAX]", "", "how many nodes"}, set_node_range},
    {{"use-min-nodes", 0, "", "SBATCH_USE_MIN_NODES", "prefer the low end of that range"},
     parsed<&pb::Resources::set_use_min_nodes, yes_or_no>},
    {{"nodelist", 'w', "HOSTS", "", "use these nodes; with a / in it, a file of them"},
     set_hosts<&pb::Resources::mutable_required_nodes, hosts_or_file>},
    {{"nodefile", 'F', "FILE", "", "use the nodes in this file"},
     set_hosts<&pb::Resources::mutable_required_nodes, hosts_in_file>},
    {{"exclude", 'x', "HOSTS", "", "avoid these nodes"},
     set_hosts<&pb::Resources::mutable_excluded_nodes, hosts_or_file>},
    {{"constraint", 'C', "FEATURES", "SBATCH_CONSTRAINT", "node features, joined by & and |"},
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
    {{"prefer", 0, "FEATURES", "", "no effect, with a warning"},
     warn<"--prefer has no effect: only --constraint narrows the choice of nodes">},
    {{"spread-job", 0, "", "SBATCH_SPREAD_JOB", "no effect, with a warning"},
     warn<"--spread-job has no effect: ask for more nodes with --nodes">},
    {{"switches", 0, "N[@TIME]", "SBATCH_REQ_SWITCH|SBATCH_WAIT4SWITCH", "no effect, with a warning"},
     warn<"--switches has no effect: nodes are chosen without regard to the network">},
    {{"batch", 0, "FEATURES", "SBATCH_BATCH"}},
    {{"consolidate-segments"}},
    {{"contiguous"}},
    {{"core-spec", 'S', "N", "SBATCH_CORE_SPEC"}},
    {{"power", 0, "FLAGS", "SBATCH_POWER"}},
    {{"reboot"}},
    {{"segment", 0, "N", "SBATCH_SEGMENT_SIZE"}},
    {{"spread-segments"}},
    {{"thread-spec", 0, "N", "SBATCH_THREAD_SPEC"}},
};

}  // namespace

std::span<const Row> node_rows() { return kNodeRows; }

}  // namespace allot::cli::job_options
