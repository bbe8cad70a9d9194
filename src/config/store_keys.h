#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/cluster.h"

// The keys that say where the state is kept, and which controllers may lead.
namespace allot::config::store_key {

// Whether these lines of allot.conf choose a database server. The verdicts on slurm.conf depend on that.
bool names_server(std::span<const Line> allot_conf);

// Of allot.conf.
Result<Verdict> state_store(model::Settings& settings, std::string_view value);
Result<Verdict> lease_time(model::Settings& settings, std::string_view value);

// Of slurm.conf.
Result<Verdict> controller_host(ClusterDraft& cluster, std::string_view value);
Result<Verdict> backup_controller(ClusterDraft& cluster, std::string_view value);
Result<Verdict> no_backup_scheduling(ClusterDraft& cluster, std::string_view value);
std::string show_controller_hosts(const ClusterDraft& cluster);

}  // namespace allot::config::store_key
