#include "unit/core/reservation_words.h"

#include "base/text.h"
#include "model/reservation.h"

namespace allot::core {

pb::Request reservation_request(const ModelCluster& cluster, std::span<const std::string_view> words) {
  pb::Request request;
  pb::ReservationChange& change = *request.mutable_reservation_change();
  pb::PartitionChange::Verb verb{};
  ALLOT_ASSERT(pb::PartitionChange::Verb_Parse(to_upper(words[1]), &verb));
  change.set_verb(verb);
  if (words[2] != "-") change.set_name(std::string(words[2]));
  for (const std::string_view word : words.subspan(3)) {
    const std::string_view key = word.substr(0, word.find('='));
    const std::string_view value = word.substr(std::min(key.size() + 1, word.size()));
    if (key == "in" || key == "until") {
      const bool is_past = value.starts_with('-');
      const std::int64_t ms =
          to_ms(cluster.now() + parse_duration(value.substr(is_past ? 1 : 0)).value() * (is_past ? -1 : 1));
      key == "in" ? change.set_start_ms(ms) : change.set_end_ms(ms);
    } else {
      pb::Setting& setting = *change.add_settings();
      setting.set_key(std::string(key));
      setting.set_value(std::string(value));
    }
  }
  return request;
}

std::string describe_reservations(ModelCluster& cluster, Uid uid) {
  pb::Request request;
  request.mutable_cluster_query()->set_with_reservations(true);
  const pb::Reply reply = cluster.ask(request, uid);
  const auto from_now = [&](std::int64_t ms) {
    const auto left = std::chrono::floor<std::chrono::seconds>(from_ms(ms) - cluster.now());
    return left.count() <= 0 ? "now" : format_short_duration(left);
  };
  std::string text;
  for (const pb::Reservation& each : reply.cluster_view().reservations()) {
    std::vector<std::string> words{each.name(),
                                   from_now(each.start_ms()) + ".." + from_now(each.end_ms()),
                                   each.nodes(),
                                   each.cores().empty() ? "" : fmt::format("cores={}", each.core_count()),
                                   each.licenses(),
                                   join(each.users()),
                                   model::describe_flags(each)};
    std::erase(words, "");
    text += join(words, " ") + "\n";
  }
  return text;
}

}  // namespace allot::core
