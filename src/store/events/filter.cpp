#include "store/events/filter.h"

#include "base/text.h"
#include "model/events/query.h"

namespace allot::store {

EventFilter::EventFilter(const pb::EventQuery& query)
    : users_(query.users().begin(), query.users().end()),
      hides_jobs_(query.has_visibility()),
      visible_accounts_(query.visibility().accounts().begin(), query.visibility().accounts().end()) {
  if (query.visibility().has_uid()) visible_uid_ = query.visibility().uid();
  for (const int kind : query.kinds()) kinds_.insert(static_cast<pb::Event::Kind>(kind));
  for (const std::string& user : query.users()) {
    if (const auto uid = parse_number<std::uint32_t>(user)) uids_.insert(*uid);
  }
  std::map<std::uint32_t, std::vector<std::string_view>> tasks;
  for (const pb::JobSelector& job : query.jobs()) {
    Parts& parts = jobs_[job.id()];
    parts.is_whole |= !job.has_tasks() && !job.has_component();
    if (job.has_tasks()) tasks[job.id()].emplace_back(job.tasks());
    if (job.has_component()) parts.components.insert(job.component());
  }
  for (const auto& [id, lists] : tasks) jobs_[id].tasks = TaskSet::parse(join(lists)).value_or(TaskSet());
}

bool EventFilter::admits(const EventWindow::Entry& entry) const {
  if (!kinds_.empty() && !kinds_.contains(entry.kind)) return false;
  if (entry.kind != pb::Event::JOB) return true;
  return admits_owner(entry.owner) &&
         (jobs_.empty() || admits_job(entry, entry.job_id) || admits_job(entry, entry.group_id));
}

bool EventFilter::admits_owner(const EventWindow::Owner* owner) const {
  if (owner == nullptr) return users_.empty() && !hides_jobs_;
  if (!users_.empty() && !users_.contains(owner->user) && !uids_.contains(owner->uid)) return false;
  return !hides_jobs_ || visible_uid_ == owner->uid || visible_accounts_.contains(owner->account);
}

bool EventFilter::admits_job(const EventWindow::Entry& entry, std::uint32_t id) const {
  const auto found = jobs_.find(id);
  if (id == 0 || found == jobs_.end()) return false;
  const Parts& parts = found->second;
  if (parts.is_whole) return true;
  pb::EventPage page;
  if (id != entry.group_id || !page.ParseFromString(entry.page)) return false;
  const pb::Event::Job& job = page.events(0).job();
  return job.has_array_id() ? !model::tasks_among(parts.tasks, job).empty()
                            : parts.components.contains(job.component());
}

}  // namespace allot::store
