#include "unit/core/sacctmgr_words.h"

#include "cli/slurm/sacctmgr/sacctmgr.h"
#include "cli/slurm/sacctmgr/session.h"
#include "cli/words.h"
#include "model/selector.h"

namespace allot::core {

std::string play_sacctmgr(ModelCluster& cluster, std::string_view line, Uid uid) {
  namespace sacctmgr = cli::sacctmgr;
  std::string printed;
  sacctmgr::Session session;
  session.modes = {.parsable = cli::Parsable::open, .no_header = true, .immediate = true, .quiet = true};
  session.print = [&](std::string_view text) { printed += text; };
  session.ask = [&](const pb::Request& request) -> Result<pb::Reply> {
    pb::Reply reply = cluster.ask(request, uid);
    if (reply.has_failure()) return Failed(model::to_error(reply.failure()));
    return reply;
  };
  std::vector<std::string> words;
  const auto typed = cli::split_words(line).value();
  for (const cli::Word& word : std::span(typed).subspan(1)) words.push_back(word.text);
  const Result<> outcome =
      sacctmgr::run_command(session, sacctmgr::read_options(words, session.modes).value());
  return printed + (outcome ? "" : outcome.error().message + "\n") + cluster.take_events();
}

}  // namespace allot::core
