#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "cli/about.h"
#include "cli/grid.h"
#include "cli/slurm/sacctmgr/language/command.h"
#include "client.pb.h"

namespace allot::cli::sacctmgr {

// What the options say, and some commands change.
struct Modes {
  Topic topic = Topic::none;
  Parsable parsable = Parsable::no;
  bool json = false;
  bool no_header = false;
  bool immediate = false;
  bool quiet = false;
  bool read_only = false;
  bool with_associations = false;
};

// A run of commands, and its ways to the controller and to the user.
struct Session {
  Modes modes;
  std::function<Result<pb::Reply>(pb::Request)> ask;
  std::function<void(std::string_view)> print;
  std::function<Result<bool>(std::string_view question)> confirm;
  int status = 0;
  bool has_ended = false;
  bool tracks_wckeys = false;  // As of the last fetch.

  Result<std::vector<pb::RegistryRow>> fetch(pb::RegistryQuery query);  // Every page.
  Result<pb::Reply> ask_about_cluster();                                // Its view, with the settings.
};

Result<> run_command(Session& session, Arguments words);

// Each takes the words after its verb.
Result<> archive(Session& session, Arguments words);
Result<> change(Session& session, pb::RegistryChange::Edit::Verb verb, Arguments words);
Result<> dump(Session& session, Arguments words);
Result<> load(Session& session, Arguments words);
Result<> show(Session& session, Arguments words);

std::vector<std::string> archive_dump_words();
std::vector<std::string> subject_names(bool are_supported);  // What `show` takes, besides the entities.

}  // namespace allot::cli::sacctmgr
