#pragma once

#include "base/text.h"
#include "cli/slurm/sacctmgr/language/command.h"
#include "cli/slurm/sacctmgr/language/dump_reader.h"
#include "cli/slurm/sacctmgr/language/dump_writer.h"
#include "core/accounts/editing.h"

namespace allot::core {

// A seeded registry, and an administrator to change it.
class Office {
 public:
  Office() {
    settings.cluster_name = "lab";
    settings.tracked_tres = {"gres/gpu", "gres/gpu:a100"};
    reseed();
  }

  void reseed() {
    Draft draft(registry, last_ids_);
    seed(draft, settings);
    draft.keep();
  }

  Result<pb::RegistryChanged> make(const pb::RegistryChange& change) {
    Draft draft(registry, last_ids_);
    Editing editing{draft, actor, settings};
    ALLOT_TRY(make_edits(editing, change));
    if (!change.is_trial()) draft.keep();
    transactions = std::move(editing.transactions);
    return std::move(editing.report);
  }

  Result<pb::RegistryChanged> make(Edit::Verb verb, std::string_view line, bool is_trial = false) {
    const auto pieces = split(line, ' ');
    ALLOT_ASSIGN(auto change,
                 cli::sacctmgr::read_change(verb, std::vector<std::string>(pieces.begin(), pieces.end())));
    change.set_is_trial(is_trial);
    return make(change);
  }

  Result<pb::RegistryChanged> load(std::string_view text, const cli::sacctmgr::LoadOptions& options = {}) {
    ALLOT_ASSIGN(const auto change, cli::sacctmgr::read_dump(text, options));
    return make(change);
  }

  std::string dump() const { return cli::sacctmgr::write_dump(registry, settings.cluster_name); }
  pb::RegistryPage list(const pb::RegistryQuery& query) const {
    return list_records({registry, actor, settings, query}).value();
  }

  model::Settings settings;
  model::Registry registry;
  std::vector<pb::Transaction> transactions;  // Of the last change.
  Caller caller;
  Actor actor{caller, Standing::administrator, &registry, &settings.cluster_name};

 private:
  Draft::LastIds last_ids_;
};

}  // namespace allot::core
