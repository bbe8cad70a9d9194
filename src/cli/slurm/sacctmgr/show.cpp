#include <algorithm>

#include "cli/slurm/sacctmgr/json.h"
#include "cli/slurm/sacctmgr/listings.h"
#include "cli/terminal.h"
#include "model/accounts/keys.h"

namespace allot::cli::sacctmgr {
namespace {

struct EntityListing {
  pb::Entity entity;
  Result<> (*show)(Session&, const Listing&);
};

constexpr EntityListing kEntityListings[] = {
    {pb::ENTITY_ACCOUNT, show_accounts},   {pb::ENTITY_ASSOCIATION, show_associations},
    {pb::ENTITY_CLUSTER, show_clusters},   {pb::ENTITY_QOS, show_qos},
    {pb::ENTITY_USER, show_users},         {pb::ENTITY_WCKEY, show_wckeys},
    {pb::ENTITY_RESOURCE, show_resources},
};

struct Subject {
  std::string_view spellings;
  Result<> (*show)(Session&, Arguments) = nullptr;  // None: not supported.
};

constexpr Subject kSubjects[] = {
    {"con.figuration", show_configuration},
    {"e.vents", show_events},
    {"f.ederations", show_federations},
    {"i.nstances"},
    {"j.obs"},
    {"p.roblems", show_problems},
    {"rese.rvations|resv"},
    {"ru.nawayjobs|orphan.jobs|lost.jobs", show_runaway_jobs},
    {"s.tats"},
    {"tra.nsactions|txn", show_transactions},
    {"tre.s", show_tres},
};

Result<> show_entity(Session& session, pb::Entity entity, Arguments words) {
  const auto* found = std::ranges::find(kEntityListings, entity, &EntityListing::entity);
  if (found == std::end(kEntityListings))
    return fail("To list coordinators, show accounts or users WithCoord");
  Listing listing = read_listing(entity, words);
  if (session.modes.with_associations) listing.switches.insert(Switch::with_associations);
  if (listing.has(Switch::with_deleted))
    report_warning("sacctmgr", "WithDeleted is not supported: what was removed is in `show transactions`");
  return session.modes.json ? show_as_json(session, listing) : found->show(session, listing);
}

}  // namespace

Result<> show(Session& session, Arguments words) {
  const std::string_view word = words.empty() ? std::string_view() : words[0];
  if (const auto entity = find_entity(word)) return show_entity(session, *entity, words.subspan(1));
  for (const Subject& subject : kSubjects) {
    if (!model::spells(subject.spellings, word)) continue;
    if (subject.show == nullptr)
      return fail(Fault::not_supported, "show {}", model::main_spelling(subject.spellings));
    if (session.modes.json && subject.show != show_tres)
      return refuse_json("show " + model::main_spelling(subject.spellings));
    return subject.show(session, words.subspan(1));
  }
  return fail("No valid entity in list command. `sacctmgr help` lists them");
}

std::vector<std::string> subject_names(bool are_supported) {
  std::vector<std::string> names;
  for (const Subject& subject : kSubjects) {
    if ((subject.show != nullptr) == are_supported) names.push_back(model::main_spelling(subject.spellings));
  }
  return names;
}

}  // namespace allot::cli::sacctmgr
