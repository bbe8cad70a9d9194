// job_container.conf. Lines without NodeName hold for every node, and are the defaults of the others.

#include <set>

#include "base/hostlist.h"
#include "config/node_files.h"
#include "config/values.h"

namespace allot::config {
namespace container {
namespace {

struct Draft {
  std::string_view folder;
  pb::PrivateFolders entry;
  std::vector<std::string> nodes;
};

Result<std::string> read_folder(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  if (!path.starts_with('/')) return fail("expected an absolute path, other than /");
  return std::string(path);
}

Result<Verdict> node_names(Draft& draft, std::string_view value) {
  ALLOT_ASSIGN(draft.nodes, expand_hostlist(value));
  if (draft.nodes.empty()) return fail("a name cannot be empty");
  return {};
}

Result<Verdict> base_path(Draft& draft, std::string_view value) {
  draft.entry.clear_base_path();
  if (equals_any_case(value, "none")) return {};
  ALLOT_ASSIGN(std::string path, read_folder(value));
  draft.entry.set_base_path(std::move(path));
  return {};
}

Result<Verdict> folders(Draft& draft, std::string_view value) {
  if (split_list(value).empty()) return fail("expected folders, such as /tmp,/dev/shm");
  draft.entry.clear_folders();
  for (const std::string_view item : split_list(value)) {
    ALLOT_ASSIGN(std::string path, read_folder(item));
    if (std::ranges::count(draft.entry.folders(), path) == 0) draft.entry.add_folders(std::move(path));
  }
  return {};
}

Result<Verdict> init_script(Draft& draft, std::string_view value) {
  value.empty() ? draft.entry.clear_init_script()
                : draft.entry.set_init_script(path_within(draft.folder, value));
  return {};
}

template <auto kSetter>
Result<Verdict> flag(Draft& draft, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  (draft.entry.*kSetter)(is_set);
  return {};
}

using Row = Key<Draft>;

constexpr Row kKeys[] = {
    {"NodeName", node_names},
    {"BasePath", base_path},
    {"AutoBasePath", flag<&pb::PrivateFolders::set_make_base_path>},
    {"Dirs", folders},
    {"InitScript", init_script},
    {"Shared", flag<&pb::PrivateFolders::set_shares_mounts>},
    Row{"CloneNSScript|CloneNSEpilog", lacking("the program is not run")}.repeats(),
    Row{"CloneNSScript_Wait|CloneNSEpilog_Wait", needless("its program is not run")}.repeats(),
    Row{"EntireStepInNS", lacking("only a job's own processes see its folders")}.unless(kOff),
};

bool names_nodes(const Line& line) {
  return std::ranges::any_of(line, [](const Pair& pair) { return equals_any_case(pair.key, "NodeName"); });
}

void add_entry(pb::PrivateFolders entry, Place place, pb::NodePolicy& policy, Findings& findings) {
  if (std::ranges::count(entry.folders(), entry.base_path()) > 0)
    findings.mistake(place, fmt::format("BasePath cannot be {}, which is one of Dirs", entry.base_path()));
  *policy.add_private_folders() = std::move(entry);
}

void read_entries(std::span<const Line> lines, std::string_view folder, const NodeIndex& index,
                  pb::NodePolicy& policy, Findings& findings) {
  Draft common{folder};
  common.entry.add_folders("/tmp");
  common.entry.add_folders("/dev/shm");
  std::vector<Pair> pairs;
  for (const Line& line : lines) {
    if (!names_nodes(line)) pairs.insert(pairs.end(), line.begin(), line.end());
  }
  KeyReader<Draft>(kKeys, common, findings).read(pairs);

  std::set<std::string> named;
  for (const Line& line : lines) {
    Draft own = common;
    if (!names_nodes(line) || !KeyReader<Draft>(kKeys, own, findings).read(line)) continue;
    std::vector<std::string> fresh;
    std::vector<std::string> repeated;
    for (const std::string& node : own.nodes) (named.insert(node).second ? fresh : repeated).push_back(node);
    if (!repeated.empty()) {
      findings.doubt(line[0].place,
                     fmt::format("an earlier line holds for {:.200}", fold_hostlist(repeated)));
    }
    std::erase_if(own.nodes, [&](const std::string& node) { return index.find(node).has_value(); });
    if (!own.nodes.empty())
      findings.doubt(line[0].place,
                     fmt::format("slurm.conf does not declare {:.200}", fold_hostlist(own.nodes)));
    own.entry.set_nodes(fold_hostlist(fresh));
    if (!fresh.empty()) add_entry(std::move(own.entry), line[0].place, policy, findings);
  }
  if (common.entry.has_base_path()) add_entry(std::move(common.entry), pairs[0].place, policy, findings);
}

}  // namespace
}  // namespace container

void read_job_container_conf(std::span<const Line> lines, const ClusterDraft& cluster, const NodeIndex& index,
                             pb::NodePolicy& policy, Findings& findings) {
  if (!cluster.has_namespaces) {
    if (lines.empty()) return;
    findings.classify({lines[0][0].place.file}, Kind::not_needed, "job_container.conf",
                      "it matters only with NamespaceType=namespace/tmpfs");
    return;
  }
  container::read_entries(lines, cluster.folder, index, policy, findings);
  if (std::ranges::any_of(policy.private_folders(), &pb::PrivateFolders::has_base_path)) return;
  policy.clear_private_folders();
  findings.doubt({}, "NamespaceType is without effect: no job_container.conf gives a BasePath");
}

}  // namespace allot::config
