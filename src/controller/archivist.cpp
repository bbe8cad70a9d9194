#include "controller/archivist.h"

#include <algorithm>

#include "base/log.h"
#include "model/retention.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostArchiveCommands = 8;

bool archives_anything(const pb::ArchivePolicy& policy) {
  return std::ranges::any_of(model::kRecordKinds, [&](const model::RecordKind& kind) {
    return (policy.*kind.rule)().has_age() && (policy.*kind.rule)().archive();
  });
}

void log_purge(const pb::ArchiveOutcome& outcome) {
  if (outcome.files() > 0) {
    log::info("purged {} records of history, and archived {} in {}", outcome.purged(), outcome.archived(),
              outcome.directory());
  } else if (outcome.purged() > 0) {
    log::info("purged {} records of history", outcome.purged());
  }
}

}  // namespace

Archivist::Archivist(net::EventLoop& loop, HistoryService& history)
    : history_(history), timer_(loop), worker_(loop, "archive") {}

store::ArchiveSite Archivist::site() const {
  return {location_, cluster_, history_.writer(), std::bind_front(&HistoryService::take_turn, &history_)};
}

void Archivist::work_at(store::Location location, const model::Settings& settings) {
  location_ = std::move(location);
  follow(settings);
}

void Archivist::rest() {
  timer_.cancel();
  is_due_again_ = false;
}

void Archivist::follow(const model::Settings& settings) {
  cluster_ = settings.cluster_name;
  policy_ = settings.archiving;
  timer_.start(Duration{0}, [this] { purge_what_is_due(); });
}

void Archivist::purge_what_is_due() {
  const Time now = wall_clock();
  timer_.start(model::next_local_hour(now) - now, [this] { purge_what_is_due(); });
  is_due_again_ = is_purging_;
  if (is_purging_) return;

  pb::ArchivePolicy due = policy_;
  std::map<std::string_view, Time> cutoffs;
  for (const model::RecordKind& kind : model::kRecordKinds) {
    pb::Retention& rule = *(due.*kind.mutable_rule)();
    if (!rule.has_age()) continue;
    cutoffs[kind.name] = model::purge_cutoff(rule, now);
    if (cutoffs[kind.name] == purged_to_[kind.name]) rule.clear_age();
  }
  is_purging_ = true;
  worker_.run([site = site(), due, now] { return store::purge_history(site, due, now); },
              [this, cutoffs](const Result<pb::ArchiveOutcome>& outcome) {
                is_purging_ = false;
                if (outcome) {
                  purged_to_ = cutoffs;
                  log_purge(*outcome);
                } else {
                  log::error("old history stays, until the next try within an hour: {}",
                             outcome.error().message);
                }
                if (is_due_again_) purge_what_is_due();
              });
}

void Archivist::obey(const pb::ArchiveCommand& command, const std::string& user,
                     HistoryService::Answer answer) {
  if (policy_.commands_disabled())
    return answer(fail(Fault::disabled, "slurmdbd.conf has DisableArchiveCommands"));
  if (worker_.backlog() >= kMostArchiveCommands)
    return answer(fail(Fault::busy, "too many archive commands"));
  pb::ArchivePolicy policy = policy_;
  policy.MergeFrom(command.dump());
  if (command.dump().has_directory() && !archives_anything(policy)) {
    return answer(
        fail("nothing that has an age is to be archived in {}, so nothing was purged; name the records, "
             "such as Jobs",
             policy.directory()));
  }
  if (command.has_load()) {
    log::info("{} loads the archive {}", user, command.load());
  } else {
    log::info("{} asks for old history to be purged", user);
  }
  worker_.run(
      [site = site(), command, policy] {
        return command.has_load() ? store::load_archive(site, command.load())
                                  : store::purge_history(site, policy, wall_clock());
      },
      [answer = std::move(answer)](Result<pb::ArchiveOutcome> outcome) {
        if (!outcome) return answer(Failed(outcome.error()));
        log_purge(*outcome);
        pb::Reply reply;
        *reply.mutable_archive_outcome() = std::move(*outcome);
        answer(std::move(reply));
      });
}

}  // namespace allot::controller
