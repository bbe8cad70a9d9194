#include "web/slurmdb/conditions.h"

namespace allot::web::slurmdb {

api::accounts::Ask asker_of(Exchange& exchange) {
  return [&exchange](pb::Request request) { return exchange.controller().call(std::move(request)); };
}

Result<Listing> read_conditions(Exchange& exchange, std::span<const Condition> conditions) {
  using enum Condition::Use;
  Listing listing{{.ask = asker_of(exchange)}};
  api::accounts::Records& records = listing.records;
  for (const Condition& condition : conditions) {
    const std::optional<std::string> value = exchange.parameter(condition.name);
    if (!value || condition.use == not_needed) continue;
    if (condition.use == where) {
      api::accounts::add_condition(records.query, condition.key, *value);
      continue;
    }
    ALLOT_ASSIGN(const bool is_wanted, is_set(exchange, condition.name));
    if (!is_wanted) continue;
    if (condition.use == switch_) api::accounts::add_condition(records.query, condition.key, "");
    if (condition.use == option) records.*condition.option = true;
    if (condition.use == as_set) records.query.set_as_set(true);
    if (condition.use == with_deleted) listing.warnings.emplace_back(api::accounts::kNoDeletedRecords);
  }
  return listing;
}

Result<std::string> name_in(const Exchange& exchange, std::string_view part) {
  const std::string& name = exchange.part(part);
  if (name.find(',') != std::string::npos) return fail("this path takes one name, and not a list");
  return name;
}

}  // namespace allot::web::slurmdb
