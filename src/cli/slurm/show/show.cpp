#include "cli/slurm/show/show.h"

#include <algorithm>

#include "base/text.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"

namespace allot::cli::show {
namespace {

struct Entity {
  std::string_view name;
  std::size_t shortest;  // How far the name may be abbreviated.
  int (*show)(const Query&) = nullptr;
  Result<> (*print_json)(const Query&) = nullptr;
};

// The first that fits is taken.
constexpr Entity kEntities[] = {
    {"aliases", 1, show_aliases},
    {"assoc_mgr", 2, show_assoc_mgr},
    {"bbstat", 2},
    {"burstbuffer", 1},
    {"configuration", 1, show_config},
    {"daemons", 1, show_daemons},
    {"dwstat", 2},
    {"federation", 3},
    {"hostlist", 5, show_hostlist},
    {"hostlistsorted", 9, show_sorted_hostlist},
    {"hostnames", 5, show_hostnames},
    {"jobid", 1, show_jobs, print_jobs_json},
    {"jobs", 1, show_jobs, print_jobs_json},
    {"licenses", 2, show_licenses, print_licenses_json},
    {"nodename", 5, show_nodes, print_nodes_json},
    {"nodes", 1, show_nodes, print_nodes_json},
    {"partitionname", 2, show_partitions, print_partitions_json},
    {"partitions", 2, show_partitions, print_partitions_json},
    {"reservationname", 1, show_reservations, print_reservations_json},
    {"reservations", 1, show_reservations, print_reservations_json},
    {"slurmd", 2},
    {"stepid", 2, show_steps, print_steps_json},
    {"steps", 2, show_steps, print_steps_json},
    {"topology", 1, show_topology},
    {"topoconf", 5},
};

}  // namespace

int report_not_found(const Query& query, std::string_view kind, std::string_view name) {
  if (!query.style.quiet) print(fmt::format("{} {} not found\n", kind, printable(std::string(name))));
  return 1;
}

int report_none(const Query& query, std::string_view kinds) {
  if (!query.style.quiet) print(fmt::format("No {} in the system\n", kinds));
  return 0;
}

int run(Client& client, const Style& style, Arguments words) {
  if (words.empty()) return listing::complain("too few arguments for keyword:show");
  const std::size_t equals = words[0].find('=');
  const std::string word = words[0].substr(0, equals);
  const Entity* entity = std::ranges::find_if(kEntities, [&](const Entity& known) {
    return word.size() >= known.shortest && starts_with_any_case(known.name, word);
  });
  if (entity == std::end(kEntities))
    return listing::complain(fmt::format("invalid entity:{} for keyword:show", words[0]));
  if (entity->show == nullptr)
    return report_error("scontrol", fmt::format("'show {}' is not supported", entity->name));
  const bool takes_many = entity->show == show_topology || entity->show == show_assoc_mgr;
  if (!takes_many && words.size() > (equals == std::string::npos ? 2 : 1))
    return listing::complain("too many arguments for keyword:show");

  Query query{client, style, std::nullopt, words.subspan(1)};
  if (words.size() == 2) query.name = words[1];
  if (equals != std::string::npos) query.name = words[0].substr(equals + 1);
  if (!style.json) return entity->show(query);
  const Result<> printed = entity->print_json != nullptr
                               ? entity->print_json(query)
                               : fail("--json is not supported for 'show {}'", entity->name);
  return printed ? 0 : report_error("scontrol", printed.error().message);
}

}  // namespace allot::cli::show
