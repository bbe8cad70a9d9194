// `scontrol show topology`.

#include <algorithm>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"
#include "cli/terminal.h"

namespace allot::cli::show {
namespace {

// A switch or a block.
struct ShownUnit {
  std::string name;
  std::string nodes;
  std::string line;
};

std::vector<ShownUnit> switches_of(const pb::Topology& topology) {
  std::vector<ShownUnit> units;
  for (const pb::Topology::Switch& each : topology.switches()) {
    units.push_back({each.name(), each.nodes(),
                     fmt::format("SwitchName={} Level={} LinkSpeed={}{}{}{}{}", each.name(), each.level(),
                                 each.link_speed(), each.nodes().empty() ? "" : " Nodes=", each.nodes(),
                                 each.switches().empty() ? "" : " Switches=", each.switches())});
  }
  return units;
}

std::vector<std::string> names_in(const std::string& list) {
  return expand_hostlist(list).value_or(std::vector<std::string>{});
}

// The base blocks, and then the blocks of each larger size that they make up.
std::vector<ShownUnit> blocks_of(const pb::Topology& topology) {
  std::vector<ShownUnit> units;
  for (const std::uint32_t size : topology.block_sizes()) {
    const std::int64_t span = size / topology.block_sizes(0);
    for (std::int64_t first = 0; first < topology.blocks_size(); first += span) {
      std::vector<std::string> names;
      std::vector<std::string> nodes;
      for (auto at = static_cast<int>(first);
           at < std::min<std::int64_t>(first + span, topology.blocks_size()); ++at) {
        names.push_back(topology.blocks(at).name());
        std::ranges::move(names_in(topology.blocks(at).nodes()), std::back_inserter(nodes));
      }
      ShownUnit unit{fold_hostlist(names), fold_sorted_hostlist(std::move(nodes))};
      unit.line =
          fmt::format("{}={} BlockIndex={} Nodes={} BlockSize={}",
                      span == 1 ? "BlockName" : "AggregatedBlock", unit.name, units.size(), unit.nodes, size);
      units.push_back(std::move(unit));
    }
  }
  return units;
}

// A bare word is the topology's name, which is `default`, or else a unit's or a node's.
Result<> keep_matching(std::vector<ShownUnit>& units, const std::string& word) {
  const std::size_t equals = word.find('=');
  const std::string key = equals == std::string::npos ? "" : to_lower(word.substr(0, equals));
  const std::string value = word.substr(equals + 1);
  const bool is_unit_key = key == "unit" || key == "switch" || key == "block";
  if (is_unit_key || (key.empty() && std::ranges::count(units, value, &ShownUnit::name) > 0)) {
    std::erase_if(units, [&](const ShownUnit& unit) { return unit.name != value; });
  } else if (key == "node" || key == "nodes" || (key.empty() && value != "default")) {
    ALLOT_ASSIGN(const std::vector<std::string> wanted, expand_hostlist(value));
    std::erase_if(units, [&](const ShownUnit& unit) {
      const std::vector<std::string> names = names_in(unit.nodes);
      const std::set<std::string_view> below(names.begin(), names.end());
      return !std::ranges::all_of(wanted, [&](const std::string& name) { return below.contains(name); });
    });
  } else if (!key.empty()) {
    return fail("expected unit=NAME, switch=NAME, block=NAME or node=NAMES, not {}", word);
  }
  if (units.empty())
    return fail("Topology information contains no switch, block or node that matches {}", word);
  return {};
}

}  // namespace

int show_topology(const Query& query) {
  pb::Request request;
  request.mutable_cluster_query()->set_with_topology(true);
  const auto reply = query.client.call(std::move(request));
  if (!reply) return listing::report_failed_call("slurm_load_topo", reply.error());
  const pb::Topology& topology = reply->cluster_view().topology();
  std::vector<ShownUnit> units = topology.blocks().empty() ? switches_of(topology) : blocks_of(topology);
  if (units.empty()) {
    if (!query.style.quiet) print("No topology information available\n");
    return 0;
  }
  for (const std::string& word : query.words) {
    if (const auto kept = keep_matching(units, word); !kept)
      return report_error("scontrol", kept.error().message);
  }
  for (const ShownUnit& unit : units) print(printable(unit.line) + '\n');
  return 0;
}

}  // namespace allot::cli::show
