#include "model/mpi.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace allot::model {

Result<MpiKind> find_mpi_kind(std::string_view name) {
  constexpr std::string_view kPluginPrefix = "mpi/";
  std::string_view bare = name.starts_with(kPluginPrefix) ? name.substr(kPluginPrefix.size()) : name;
  if (name.empty()) bare = "none";
  std::vector<std::string_view> names;
  for (const MpiKind& kind : kMpiKinds) {
    if (bare == kind.name || std::ranges::count(split_list(kind.aliases), bare) > 0) return kind;
    names.push_back(kind.name);
  }
  return fail("Invalid MPI type '{}': the types are {}", name, join(names, ", "));
}

std::string list_mpi_kinds() {
  std::string names = "MPI plugin types are...\n";
  std::string versions;
  for (const MpiKind& kind : kMpiKinds) {
    names += fmt::format("\t{}\n", kind.name);
    if (!kind.aliases.empty())
      versions += fmt::format("specific {} plugin versions available: {}\n", kind.name, kind.aliases);
  }
  return names + versions;
}

}  // namespace allot::model
