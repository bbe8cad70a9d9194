// topology.conf: a tree of switches, or blocks.

#include "config/topology.h"

#include <bit>

#include "base/hostlist.h"
#include "config/values.h"

namespace allot::config {
namespace {

constexpr std::size_t kLongestUnitName = 64;
constexpr std::uint32_t kHighestSwitchLevel = 32;

// One line: a switch, a block, or the sizes of blocks.
struct UnitLine {
  Place place;
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
  std::uint32_t link_speed = 1;
  std::vector<std::uint32_t> block_sizes;

  NodePositions members;
  std::optional<std::uint32_t> level;
};

Result<Verdict> unit_name(UnitLine& line, std::string_view value) {
  ALLOT_TRY(check_name(value, "._-+@:/"));
  if (value.size() > kLongestUnitName) return fail("the limit is {} characters", kLongestUnitName);
  line.name = value;
  return {};
}

template <auto kList>
Result<Verdict> unit_children(UnitLine& line, std::string_view value) {
  ALLOT_ASSIGN(line.*kList, expand_hostlist(value));
  return {};
}

Result<Verdict> unit_link_speed(UnitLine& line, std::string_view value) {
  ALLOT_ASSIGN(line.link_speed, read_number(value));
  return needless("Slurm does not use it either");
}

Result<Verdict> unit_block_sizes(UnitLine& line, std::string_view value) {
  for (const std::string_view item : split_list(value)) {
    ALLOT_ASSIGN(const std::uint32_t size, read_number(item, 1, INT32_MAX));
    const std::uint32_t last = line.block_sizes.empty() ? 0 : line.block_sizes.back();
    if (last != 0 && (size <= last || size % last != 0 || !std::has_single_bit(size / last)))
      return fail("{} is not {} times 2, 4, 8 or another power of two", size, last);
    line.block_sizes.push_back(size);
  }
  if (line.block_sizes.empty()) return fail("expected counts of nodes, such as 18,72");
  return {};
}

constexpr Key<UnitLine> kSwitchKeys[] = {
    {"SwitchName", unit_name},
    {"Nodes", unit_children<&UnitLine::nodes>},
    {"Switches", unit_children<&UnitLine::switches>},
    {"LinkSpeed", unit_link_speed},
};

constexpr Key<UnitLine> kBlockKeys[] = {
    {"BlockName", unit_name},
    {"Nodes", unit_children<&UnitLine::nodes>},
    {"BlockSizes", unit_block_sizes},
};

struct UnitKind {
  std::string_view first_keys;
  std::optional<TopologyPlugin> plugin;
  Verdict otherwise;
};

constexpr UnitKind kUnitKinds[] = {
    {"SwitchName", TopologyPlugin::tree, needless("TopologyPlugin is not topology/tree")},
    {"BlockName|BlockSizes", TopologyPlugin::block, needless("TopologyPlugin is not topology/block")},
    {"RingName", std::nullopt, kOtherTopology},
};

class TopologyReader {
 public:
  TopologyReader(TopologyPlugin plugin, NodeIndex& index, Findings& findings)
      : plugin_(plugin),
        word_(plugin == TopologyPlugin::tree ? "switch" : "block"),
        index_(index),
        findings_(findings) {}

  void read(const Line& pairs) {
    const UnitKind* kind = std::ranges::find_if(kUnitKinds, [&](const UnitKind& each) {
      return !find_spelling(each.first_keys, pairs[0].key).empty();
    });
    const bool is_named = kind != std::end(kUnitKinds);
    if (is_named && kind->plugin != plugin_) {
      findings_.classify(pairs[0].place, kind->otherwise.kind, find_spelling(kind->first_keys, pairs[0].key),
                         kind->otherwise.why);
      return;
    }
    if (plugin_ == TopologyPlugin::flat)
      return findings_.doubt(pairs[0].place, "this line is ignored: it names no switch or block");
    UnitLine line{.place = pairs[0].place};
    const Keys<UnitLine> keys = plugin_ == TopologyPlugin::tree ? Keys<UnitLine>(kSwitchKeys) : kBlockKeys;
    const auto is_name = [&](const Pair& pair) { return find_key(keys, pair.key) == keys.data(); };
    if (std::ranges::count_if(pairs, is_name) > 1)
      return findings_.mistake(line.place, fmt::format("each {} needs a line of its own", word_));
    if (!KeyReader<UnitLine>(keys, line, findings_).read(pairs)) return;
    if (!line.block_sizes.empty()) block_sizes_ = line.block_sizes;
    if (!line.name.empty()) return add(std::move(line));
    if (!line.nodes.empty() || !line.switches.empty())
      findings_.mistake(line.place, fmt::format("{} is missing; is a \\ missing above?", keys[0].name()));
  }

  pb::Topology finish() && {
    if (units_.empty()) {
      if (plugin_ != TopologyPlugin::flat)
        findings_.doubt(
            {}, fmt::format("no topology.conf declares a {}, so the network is taken to be flat", word_));
      return {};
    }
    report_nodes_left_out();
    pb::Topology topology = plugin_ == TopologyPlugin::tree ? tree() : blocks();
    for (UnitLine& unit : units_) {
      if (!index_.add_set(fmt::format("{}{{{}}}", word_, unit.name), std::move(unit.members)))
        findings_.doubt(unit.place, fmt::format("a node set is already named like {} {}", word_, unit.name));
    }
    return topology;
  }

 private:
  void add(UnitLine unit) {
    if (!unit.nodes.empty() && !unit.switches.empty())
      return findings_.mistake(unit.place,
                               "a switch has either Nodes or Switches; give the nodes a switch of their own");
    if (const auto [first, is_new] = numbers_.try_emplace(unit.name, units_.size()); !is_new) {
      return findings_.mistake(unit.place, fmt::format("{} {} is already declared at {}", word_, unit.name,
                                                       findings_.where(units_[first->second].place)));
    }
    std::vector<std::string> unknown;
    for (const std::string& name : unit.nodes) {
      const auto named = index_.find(name) ? NodePositions{*index_.find(name)} : index_.resolve(name);
      named ? void(unit.members.insert(unit.members.end(), named->begin(), named->end()))
            : unknown.push_back(name);
    }
    if (!unknown.empty())
      findings_.doubt(unit.place, fmt::format("slurm.conf does not declare {:.200}", fold_hostlist(unknown)));
    tidy(unit.members);
    NodePositions again;
    for (const std::size_t node : unit.members) {
      if (is_placed_[node]) again.push_back(node);
      is_placed_[node] = true;
    }
    if (!again.empty()) {
      const std::string note = fmt::format("an earlier {} has {:.200} too", word_, index_.fold(again));
      plugin_ == TopologyPlugin::tree
          ? findings_.doubt(unit.place, note + ", and jobs are placed by that one")
          : findings_.mistake(unit.place, note);
    }
    units_.push_back(std::move(unit));
  }

  static void tidy(NodePositions& positions) {
    std::ranges::sort(positions);
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  }

  void report_nodes_left_out() {
    NodePositions left_out;
    for (std::size_t node = 0; node < is_placed_.size(); ++node) {
      if (!is_placed_[node]) left_out.push_back(node);
    }
    if (left_out.empty()) return;
    findings_.doubt(
        {units_[0].place.file},
        fmt::format("no {} has {:.200}, so no job spans them and other nodes", word_, index_.fold(left_out)));
  }

  // Gives a switch its level and the nodes below it. False after a mistake.
  bool descend(UnitLine& unit, std::uint32_t depth) {
    if (unit.level) return true;
    if (depth > kHighestSwitchLevel) {
      findings_.mistake(unit.place, fmt::format("switch {} is below itself, or below more than {} levels",
                                                unit.name, kHighestSwitchLevel));
      return false;
    }
    std::uint32_t level = 0;
    for (const std::string& name : unit.switches) {
      const auto number = numbers_.find(name);
      if (number == numbers_.end()) {
        findings_.mistake(unit.place, fmt::format("no SwitchName line declares {:.80}", name));
        break;
      }
      UnitLine& child = units_[number->second];
      if (!descend(child, depth + 1)) return false;
      level = std::max(level, child.level.value_or(0) + 1);
      unit.members.insert(unit.members.end(), child.members.begin(), child.members.end());
    }
    tidy(unit.members);
    unit.level = level;
    return true;
  }

  pb::Topology tree() {
    pb::Topology topology;
    for (UnitLine& unit : units_) {
      if (!descend(unit, 0)) return {};
      pb::Topology::Switch& entry = *topology.add_switches();
      entry.set_name(unit.name);
      entry.set_level(unit.level.value_or(0));
      entry.set_nodes(index_.fold(unit.members));
      entry.set_switches(fold_hostlist(unit.switches));
      entry.set_link_speed(unit.link_speed);
    }
    return topology;
  }

  // The smallest block, and its doublings up to one that holds all blocks.
  std::vector<std::uint32_t> default_block_sizes() const {
    std::size_t smallest = is_placed_.size();
    for (const UnitLine& unit : units_)
      smallest = unit.members.empty() ? smallest : std::min(smallest, unit.members.size());
    std::vector<std::uint32_t> sizes;
    for (std::size_t span = 1; span <= std::bit_ceil(units_.size()) && smallest * span <= INT32_MAX;
         span *= 2)
      sizes.push_back(static_cast<std::uint32_t>(std::max<std::size_t>(smallest, 1) * span));
    return sizes;
  }

  pb::Topology blocks() {
    if (block_sizes_.empty()) block_sizes_ = default_block_sizes();
    pb::Topology topology;
    topology.mutable_block_sizes()->Add(block_sizes_.begin(), block_sizes_.end());
    for (const UnitLine& unit : units_) {
      if (!unit.members.empty() && unit.members.size() < block_sizes_[0]) {
        findings_.doubt(unit.place, fmt::format("block {} has {} nodes, and BlockSizes starts at {}",
                                                unit.name, unit.members.size(), block_sizes_[0]));
      }
      pb::Topology::Block& entry = *topology.add_blocks();
      entry.set_name(unit.name);
      entry.set_nodes(index_.fold(unit.members));
    }
    return topology;
  }

  TopologyPlugin plugin_;
  std::string_view word_;
  NodeIndex& index_;
  Findings& findings_;
  std::vector<UnitLine> units_;
  std::unordered_map<std::string, std::size_t> numbers_;
  std::vector<bool> is_placed_ = std::vector<bool>(index_.size());
  std::vector<std::uint32_t> block_sizes_;
};

}  // namespace

pb::Topology read_topology(std::span<const Line> lines, TopologyPlugin plugin, NodeIndex& index,
                           Findings& findings) {
  TopologyReader reader(plugin, index, findings);
  for (const Line& line : lines) reader.read(line);
  return std::move(reader).finish();
}

}  // namespace allot::config
