#include "cli/why/remote_licenses.h"

#include "cli/terminal.h"
#include "cli/why/phrases.h"
#include "model/licenses/pool.h"

namespace allot::cli::why {

std::optional<std::string> licenses_lent_out(const pb::Explanation& present) {
  for (const pb::Prospect& prospect : present.prospects()) {
    for (const pb::LicenseFinding& license : prospect.licenses()) {
      if (license.wanted() <= license.total() &&
          license.wanted() + license.remote().deficit() > license.total())
        return fmt::format("too many {} licences are in use elsewhere", license.name());
    }
  }
  return std::nullopt;
}

std::string describe_deficit(const pb::RemoteLicense& remote) {
  return fmt::format("someone else: the server counts {} of its {} in use", remote.last_consumed(),
                     remote.count());
}

std::string tell_stale_licenses(const Story& story) {
  std::string text;
  for (const pb::RemoteLicense& remote : story.present.stale_licenses()) {
    const std::string kept =
        remote.has_counted_ms()
            ? fmt::format("Jobs are scheduled by the last count: {} in use, {} ago", remote.last_consumed(),
                          span(std::max(story.now - from_ms(remote.counted_ms()), Duration{})))
            : "It has never been counted, so jobs are scheduled by the share alone";
    text += fmt::format("The count of {} is stale, because its report is {}: {}\n{}.\n", remote.name(),
                        model::cause_name(remote.staleness()), printable(remote.staleness().detail()), kept);
  }
  return text;
}

}  // namespace allot::cli::why
