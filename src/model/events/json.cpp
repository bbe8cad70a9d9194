// A key whose value is unknown, or does not apply, is left out.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/events/event.h"

namespace allot::model {
namespace {

using Json = nlohmann::ordered_json;

void put_if(Json& object, bool is_known, const char* key, Json value) {
  if (is_known) object[key] = std::move(value);
}

void put_job(Json& json, const pb::Event::Job& job) {
  json["job"] = job.label();
  json["job_id"] = job.id();
  put_if(json, job.has_array_id(), "array_job_id", job.array_id());
  put_if(json, job.has_tasks(), "array_tasks", job.tasks());
  put_if(json, job.has_het_id(), "het_job_id", job.het_id());
  put_if(json, job.has_component(), "het_job_offset", job.component());
  json["attempt"] = job.attempt();
  json["final"] = job.is_final();
  put_if(json, job.has_reason(), "reason", job.reason());
  put_if(json, job.has_exit_code(), "exit_code", job.exit_code());
  put_if(json, job.has_signal(), "signal", job.signal());
  put_if(json, job.has_user(), "user", job.user());
  put_if(json, job.has_uid(), "uid", job.uid());
  put_if(json, job.has_name(), "name", job.name());
  put_if(json, job.has_account(), "account", job.account());
  put_if(json, job.has_partition(), "partition", job.partition());
  put_if(json, job.has_nodes(), "nodes", job.nodes());
  json["submit_ms"] = job.submit_ms();
  put_if(json, job.has_start_ms(), "start_ms", job.start_ms());
  put_if(json, job.has_end_ms(), "end_ms", job.end_ms());
}

void put_node(Json& json, const pb::Event::Node& node) {
  json["node"] = node.name();
  put_if(json, node.has_reason(), "reason", node.reason());
  put_if(json, node.has_reason_user(), "user", node.reason_user());
}

void put_reservation(Json& json, const pb::Event::Reservation& reservation) {
  put_if(json, reservation.has_name(), "reservation", reservation.name());
  put_if(json, reservation.has_start_ms(), "start_ms", reservation.start_ms());
  put_if(json, reservation.has_end_ms(), "end_ms", reservation.end_ms());
  put_if(json, reservation.has_nodes(), "nodes", reservation.nodes());
  put_if(json, reservation.has_licenses(), "licenses", reservation.licenses());
  put_if(json, reservation.has_flags(), "flags", reservation.flags());
  put_if(json, !reservation.users().empty(), "users", join(reservation.users()));
  put_if(json, !reservation.accounts().empty(), "accounts", join(reservation.accounts()));
}

}  // namespace

std::string event_json(const pb::Event& event) {
  Json json;
  json["cursor"] = event.cursor();
  json["time_ms"] = event.time_ms();
  json["kind"] = event_kind_name(kind_of(event));
  json["state"] = state_of(event);
  if (event.has_job()) put_job(json, event.job());
  if (event.has_node()) put_node(json, event.node());
  if (event.has_reservation()) put_reservation(json, event.reservation());
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace allot::model
