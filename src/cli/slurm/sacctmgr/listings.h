#pragma once

#include "cli/slurm/sacctmgr/session.h"

// What `show` shows.
namespace allot::cli::sacctmgr {

Result<> show_accounts(Session& session, const Listing& listing);
Result<> show_associations(Session& session, const Listing& listing);
Result<> show_clusters(Session& session, const Listing& listing);
Result<> show_qos(Session& session, const Listing& listing);
Result<> show_resources(Session& session, const Listing& listing);
Result<> show_users(Session& session, const Listing& listing);
Result<> show_wckeys(Session& session, const Listing& listing);

// Any of those but resources, for --json.
Result<> show_as_json(Session& session, const Listing& listing);

// These are no entities of the registry, and read their own words.
Result<> show_configuration(Session& session, Arguments words);
Result<> show_events(Session& session, Arguments words);
Result<> show_federations(Session& session, Arguments words);
Result<> show_problems(Session& session, Arguments words);
Result<> show_runaway_jobs(Session& session, Arguments words);
Result<> show_transactions(Session& session, Arguments words);
Result<> show_tres(Session& session, Arguments words);

inline std::string format_or(const Listing& listing, const std::string& usual) {
  return listing.format.empty() ? usual : listing.format;
}

}  // namespace allot::cli::sacctmgr
