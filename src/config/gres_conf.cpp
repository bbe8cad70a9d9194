// gres.conf. Device files are on other machines, so none is looked at here.

#include <bit>
#include <bitset>
#include <deque>

#include "base/hostlist.h"
#include "base/task_set.h"
#include "base/units.h"
#include "config/gres.h"
#include "config/values.h"
#include "model/accelerators.h"

namespace allot::config {
namespace {

using model::kUsualGpuVariables;
using GpuVariables = std::bitset<kUsualGpuVariables.size()>;

// What AutoDetect asks for.
struct Detection {
  bool is_on = false;
  std::string_view vendor;  // Empty: whichever the node has.
  GpuVariables variables = ~GpuVariables();
};

struct GresLine {
  Place place;
  std::vector<std::string> nodes;  // None means every node.
  std::string name;
  std::string type;
  std::optional<std::uint64_t> count;
  std::vector<std::string> files;  // One entry for each device.
  std::optional<Detection> detection;
  std::optional<GpuVariables> variables;
  std::vector<std::uint32_t> cores;  // Ascending.
  std::vector<std::int32_t> links;
};

Result<Verdict> gres_nodes(GresLine& line, std::string_view value) {
  ALLOT_ASSIGN(line.nodes, expand_hostlist(value));
  return {};
}

Result<Verdict> gres_name(GresLine& line, std::string_view value) {
  ALLOT_ASSIGN(line.name, read_gres_name(value));
  return {};
}

Result<Verdict> gres_type(GresLine& line, std::string_view value) {
  ALLOT_TRY(check_name(value, "._-+"));
  line.type = value;
  return {};
}

Result<Verdict> gres_files(GresLine& line, std::string_view value) {
  ALLOT_ASSIGN(line.files, expand_hostlist(value));
  if (line.files.size() > kDevicesPerLine) return fail("it is over the limit of {} devices", kDevicesPerLine);
  return {};
}

Result<Verdict> gres_multiple_files(GresLine& line, std::string_view value) {
  ALLOT_TRY(gres_files(line, value));
  if (line.files.size() > 1) line.files = {join(line.files)};
  return {};
}

Result<Verdict> gres_detection(GresLine& line, std::string_view value) {
  const auto choice =
      read_choice<Detection>(value.empty() ? "off" : value, {{"off|none", {}},
                                                             {"nvml|nvidia", {true, "NVIDIA", 0b0001}},
                                                             {"rsmi", {true, "AMD", 0b0010}},
                                                             {"oneapi", {true, "Intel", 0b0100}},
                                                             {"full", {true}}});
  line.detection = choice.value_or(Detection());
  if (!choice) return lacking("only nvml, nvidia, rsmi, oneapi and full find devices; name them with File");
  return {};
}

Result<Verdict> gres_count(GresLine& line, std::string_view value) {
  line.count = parse_count(value);
  if (!line.count) return fail("expected a whole number, which may end in K, M, G or T");
  if (line.name == "mps" || line.name == "shard") line.files.clear();  // Those files are the GPUs'.
  if (!line.files.empty() && line.files.size() != *line.count) {
    return fail("File names {} devices", line.files.size());
  }
  return {};
}

Result<Verdict> gres_cores(GresLine& line, std::string_view value) {
  const bool has_brackets = value.starts_with('[') && value.ends_with(']');
  const Result<TaskSet> cores = TaskSet::parse(has_brackets ? value.substr(1, value.size() - 2) : value);
  if (!cores || cores->last() > kLargestShort) return fail("expected numbers of cores, such as 0-7,16-23");
  line.cores = cores->to_vector();
  return line.files.empty() ? needless("it matters only for devices that File names") : Verdict{};
}

Result<Verdict> gres_links(GresLine& line, std::string_view value) {
  for (const std::string_view item : split_list(value)) {
    const auto count = parse_number<std::int16_t>(item);
    if (!count || *count < -1 || line.links.size() == kDevicesPerLine)
      return fail("expected a count for each device, such as -1,2,0,0");
    line.links.push_back(*count);
  }
  if (line.files.size() == 1) return {};
  line.links.clear();
  return lacking("links count only on a line whose File names one device");
}

template <unsigned kBits>
Result<Verdict> gres_variables(GresLine& line, std::string_view /*value*/) {
  line.variables = line.variables.value_or(0) | GpuVariables(kBits);
  return {};
}

using GresKey = Key<GresLine>;

constexpr GresKey kGresFlags[] = {
    {"nvidia_gpu_env", gres_variables<0b0001>},
    {"amd_gpu_env", gres_variables<0b0010>},
    {"intel_gpu_env", gres_variables<0b0100>},
    {"opencl_env", gres_variables<0b1000>},
    {"no_gpu_env", gres_variables<0>},
    {"CountOnly", kNoPlugins},
    {"env_uuid", lacking("devices are named by number")},
    {"explicit", lacking("a job that takes a whole node takes this resource too")},
    {"one_sharing|all_sharing", lacking("a GPU is not shared between jobs")},
};

constexpr GresKey kGresKeys[] = {
    {"NodeName", gres_nodes},
    {"Name", gres_name},
    {"Type", gres_type},
    {"File|Files", gres_files},
    GresKey{"MultipleFiles", gres_multiple_files}.yields_to("File"),
    {"Count", gres_count},
    {"Flags", kGresFlags},
    {"AutoDetect", gres_detection},
    {"Cores|CPUs", gres_cores},
    {"Links|Link", gres_links},
};

using GresLines = std::vector<const GresLine*>;

// A node's own lines come before those for all nodes, and overrule them.
Detection detection_in(const GresLines& lines) {
  const auto line = std::ranges::find_if(lines, [](const auto* each) { return each->detection.has_value(); });
  return line == lines.end() ? Detection() : *(*line)->detection;
}

// Without a vendor's library, a node tells neither one type from another nor the parts of a divided GPU.
bool can_be_detected(const pb::NodeSpec& node, const pb::GresSpec& gpus) {
  const std::size_t slices = gpus.type().find("g.");  // As in 1g.5gb.
  const bool is_part =
      slices != std::string::npos && slices > 0 && parse_number<int>(gpus.type().substr(slices - 1, 1));
  return !is_part && gpus.count() <= kDevicesPerLine &&
         std::ranges::count(node.gres(), "gpu", &pb::GresSpec::name) == 1;
}

// Joins slurm.conf's counts to gres.conf's devices. What is doubtful is said once for all the nodes alike.
class DeviceMatcher {
 public:
  void match(pb::NodeSpec& node, const GresLines& lines) {
    for (const GresLine* line : lines) {
      const auto uses = [&](const pb::GresSpec& gres) { return describes(*line, gres); };
      if (!line->nodes.empty() && !line->name.empty() && std::ranges::none_of(node.gres(), uses)) {
        doubt(node, line->place, "this line is ignored, as Gres in slurm.conf lacks its name or type");
      }
    }
    if (node.gres().empty()) return;
    std::vector<pb::GresSpec> kinds;
    taken_.clear();
    for (const pb::GresSpec& declared : node.gres()) add_kinds(node, declared, lines, kinds);
    order_by_device(node, kinds, lines);
    node.clear_gres();
    for (pb::GresSpec& kind : kinds) *node.add_gres() = std::move(kind);
  }

  void report(Findings& findings) const {
    for (const auto& [what, nodes] : doubts_) {
      findings.doubt(what.first, fmt::format("on {:.200}, {}", fold_hostlist(nodes), what.second));
    }
  }

 private:
  static bool describes(const GresLine& line, const pb::GresSpec& gres) {
    return equals_any_case(line.name, gres.name()) &&
           (line.type.empty() || gres.type().empty() || equals_any_case(line.type, gres.type()));
  }

  static void set_variables(pb::GresSpec& gres, const GresLines& lines) {
    GpuVariables chosen = detection_in(lines).variables;
    for (const GresLine* line : lines) {
      if (describes(*line, gres)) chosen = line->variables.value_or(chosen);
    }
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (chosen[i]) gres.add_variables(std::string(kUsualGpuVariables.at(i)));
    }
  }

  // If one of a kind's lines says where its devices lie, then all of them get an entry.
  void locate_device(const pb::NodeSpec& node, const GresLine& line, const GresLines& sources,
                     pb::GresSpec& kind) {
    std::size_t links = 0;
    bool has_cores = false;
    for (const GresLine* source : sources) {
      links = std::max(links, source->links.size());
      if (sockets_near(node, *source) != all_sockets(node)) has_cores = true;
    }
    for (std::size_t at = 0; at < links; ++at) kind.add_links(at < line.links.size() ? line.links[at] : 0);
    if (has_cores) kind.add_near_sockets(sockets_near(node, line));
  }

  static std::uint64_t all_sockets(const pb::NodeSpec& node) {
    constexpr std::uint32_t kMostSockets = 64;
    return ~std::uint64_t{0} >> (kMostSockets - std::clamp(node.sockets(), 1U, kMostSockets));
  }

  std::uint64_t sockets_near(const pb::NodeSpec& node, const GresLine& line) {
    const std::uint64_t all = all_sockets(node);
    std::uint64_t near = 0;
    for (const std::uint32_t core : line.cores) {
      const std::uint32_t socket = core / std::max(node.cores_per_socket(), 1U);
      if (std::cmp_greater_equal(socket, std::popcount(all))) {
        doubt(node, line.place,
              fmt::format("Cores is ignored, as there is no core {}; threads are not counted", core));
        return all;
      }
      near |= std::uint64_t{1} << socket;
    }
    return near == 0 ? all : near;
  }

  // One kind for `declared`, or one for each type that gres.conf gives to its devices.
  void add_kinds(const pb::NodeSpec& node, const pb::GresSpec& declared, const GresLines& lines,
                 std::vector<pb::GresSpec>& kinds) {
    const auto first = static_cast<std::ptrdiff_t>(kinds.size());
    GresLines sources;
    std::ranges::copy_if(lines, std::back_inserter(sources), [&](const GresLine* line) {
      return describes(*line, declared) && (line->count || !line->files.empty());
    });
    const bool has_files =
        std::ranges::any_of(sources, [](const auto* line) { return !line->files.empty(); });
    std::uint64_t offered = 0;
    std::uint64_t wanted = declared.count();
    for (const GresLine* line : sources) {
      std::uint64_t& taken = taken_[line];
      const std::uint64_t size = has_files ? line->files.size() : line->count.value_or(0);
      const std::uint64_t left = size - std::min(size, taken);
      const std::uint64_t count = std::min(left, wanted);
      // A line with no type may have devices left for the next type that slurm.conf declares.
      offered += line->type.empty() && declared.has_type() ? count : left;
      if (count == 0) continue;
      const std::string& type = declared.has_type() ? declared.type() : line->type;
      auto kind = std::ranges::find(kinds.begin() + first, kinds.end(), type, &pb::GresSpec::type);
      if (kind == kinds.end()) {
        kind = kinds.insert(kinds.end(), declared);
        kind->set_count(0);
        if (!type.empty()) kind->set_type(type);
      }
      kind->set_count(kind->count() + count);
      for (std::uint64_t i = 0; has_files && i < count; ++i) {
        kind->add_files(line->files[taken + i]);
        locate_device(node, *line, sources, *kind);
      }
      taken += count;
      wanted -= count;
    }
    if (sources.empty()) {
      kinds.push_back(declared);
    } else if (offered != declared.count()) {
      doubt(node, sources[0]->place,
            fmt::format("slurm.conf counts {} of {} but gres.conf {}; using {}", declared.count(),
                        declared.name(), offered, declared.count() - wanted));
    }
    if (declared.name() != "gpu") return;
    const std::span<pb::GresSpec> gpus(kinds.begin() + first, kinds.end());
    for (pb::GresSpec& kind : gpus) set_variables(kind, lines);
    if (!has_files) leave_to_node(node, gpus, detection_in(lines));
  }

  void leave_to_node(const pb::NodeSpec& node, std::span<pb::GresSpec> gpus, const Detection& detection) {
    if (detection.is_on && gpus.size() == 1 && can_be_detected(node, gpus[0])) {
      for (std::uint64_t i = 0; i < gpus[0].count(); ++i)
        gpus[0].add_files(model::detected_device(detection.vendor));
      return;
    }
    doubt(node, {},
          fmt::format(
              "GPUs are only counted, and jobs are not told which to use; {}name them with File in gres.conf",
              detection.is_on ? "AutoDetect finds only whole GPUs of one type, so " : ""));
  }

  // Devices are numbered across a name's types in order, so the types must follow their files.
  void order_by_device(const pb::NodeSpec& node, std::vector<pb::GresSpec>& kinds, const GresLines& lines) {
    for (auto a = kinds.begin(); a != kinds.end(); ++a) {
      for (auto b = a + 1; b != kinds.end(); ++b) {
        if (a->name() != b->name() || a->files().empty() || b->files().empty()) continue;
        if (natural_less(b->files(0), a->files(0))) a->Swap(&*b);
        const bool are_parts = a->files(0).find(',') != std::string::npos;  // Which have names of their own.
        if (!are_parts && natural_less(b->files(0), *a->files().rbegin())) {
          doubt(node, lines[0]->place, "devices of different types alternate, but are numbered type by type");
        }
      }
    }
  }

  void doubt(const pb::NodeSpec& node, Place place, std::string note) {
    std::vector<std::string>& nodes = doubts_[{place, std::move(note)}];
    if (nodes.empty() || nodes.back() != node.name()) nodes.push_back(node.name());
  }

  std::map<const GresLine*, std::uint64_t> taken_;  // On the node at hand.
  std::map<std::pair<Place, std::string>, std::vector<std::string>> doubts_;
};

}  // namespace

void read_gres_conf(std::span<const Line> lines, const NodeIndex& index, std::span<pb::NodeSpec> nodes,
                    Findings& findings) {
  std::deque<GresLine> parsed;
  GresLines for_all;
  std::vector<GresLines> by_node(nodes.size());
  for (const Line& pairs : lines) {
    GresLine& line = parsed.emplace_back(GresLine{.place = pairs[0].place});
    if (!KeyReader<GresLine>(kGresKeys, line, findings).read(pairs)) continue;
    if (line.name.empty()) {
      if (line.count || !line.files.empty() || !line.type.empty())
        findings.mistake(line.place, "Name is missing");
      if (!line.detection) continue;
    }
    if (line.nodes.empty()) for_all.push_back(&line);
    std::vector<std::string> unknown;
    for (const std::string& name : line.nodes) {
      const std::optional<std::size_t> position = index.find(name);
      position ? by_node[*position].push_back(&line) : unknown.push_back(name);
    }
    if (!unknown.empty()) {
      findings.doubt(line.place, fmt::format("slurm.conf does not declare {:.200}", fold_hostlist(unknown)));
    }
  }
  DeviceMatcher matcher;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    by_node[i].insert(by_node[i].end(), for_all.begin(), for_all.end());
    matcher.match(nodes[i], by_node[i]);
  }
  matcher.report(findings);
}

}  // namespace allot::config
