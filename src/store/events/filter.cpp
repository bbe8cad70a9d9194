#include "store/events/filter.h"

#include <algorithm>

#include "base/text.h"
#include "model/events/query.h"

namespace allot::store {

EventFilter::EventFilter(const pb::EventQuery& query)
    : query_(query),
      users_(query.users().begin(), query.users().end()),
      visible_accounts_(query.visibility().accounts().begin(), query.visibility().accounts().end()) {
  for (const int kind : query.kinds()) kinds_.insert(static_cast<pb::Event::Kind>(kind));
  for (const pb::JobSelector& job : query.jobs()) jobs_.emplace(job.id(), &job);
  for (const std::string& user : query.users()) {
    if (const auto uid = parse_number<std::uint32_t>(user)) uids_.insert(*uid);
  }
}

bool EventFilter::admits(const EventWindow::Entry& entry) const {
  if (!kinds_.empty() && !kinds_.contains(entry.kind)) return false;
  if (entry.kind != pb::Event::JOB) return true;
  return admits_owner(entry.owner) &&
         (jobs_.empty() || admits_job(entry, entry.job_id) || admits_job(entry, entry.group_id));
}

bool EventFilter::admits_owner(const EventWindow::Owner* owner) const {
  if (owner == nullptr) return users_.empty() && !query_.has_visibility();
  if (!users_.empty() && !users_.contains(owner->user) && !uids_.contains(owner->uid)) return false;
  const pb::Visibility& visibility = query_.visibility();
  return !query_.has_visibility() || (visibility.has_uid() && visibility.uid() == owner->uid) ||
         visible_accounts_.contains(owner->account);
}

bool EventFilter::admits_job(const EventWindow::Entry& entry, std::uint32_t id) const {
  if (id == 0) return false;
  pb::EventPage page;
  const auto [first, last] = jobs_.equal_range(id);
  return std::any_of(first, last, [&](const auto& each) {
    const pb::JobSelector& selector = *each.second;
    if (!selector.has_tasks() && !selector.has_component()) return true;
    return (!page.events().empty() || page.ParseFromString(entry.page)) &&
           !model::selected_parts(selector, page.events(0).job()).empty();
  });
}

}  // namespace allot::store
