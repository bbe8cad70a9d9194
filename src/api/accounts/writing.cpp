#include "api/accounts/writing.h"

#include "model/accounts/limit_kinds.h"

namespace allot::api::accounts {

const Shape<Records>* reply_for(pb::Entity entity) {
  switch (entity) {
    case pb::ENTITY_ACCOUNT: return &kAccountsReply;
    case pb::ENTITY_ASSOCIATION: return &kAssociationsReply;
    case pb::ENTITY_CLUSTER: return &kClustersReply;
    case pb::ENTITY_QOS: return &kQosReply;
    case pb::ENTITY_USER: return &kUsersReply;
    case pb::ENTITY_WCKEY: return &kWckeysReply;
    default: return nullptr;
  }
}

Result<> visit_rows(const Ask& ask, pb::RegistryQuery query,
                    const std::function<Result<>(const pb::RegistryRow&)>& take) {
  pb::Request request;
  *request.mutable_registry_query() = std::move(query);
  for (;;) {
    ALLOT_ASSIGN(const pb::Reply reply, ask(request));
    for (const pb::RegistryRow& row : reply.registry_page().rows()) ALLOT_TRY(take(row));
    if (!reply.registry_page().has_cursor()) return {};
    request.mutable_registry_query()->set_cursor(reply.registry_page().cursor());
  }
}

Result<TresCatalog> ask_for_tres(const Ask& ask) {
  pb::Request request;
  request.mutable_cluster_query()->set_without_capacity(true);
  ALLOT_ASSIGN(const pb::Reply reply, ask(std::move(request)));
  const auto& tracked = reply.cluster_view().tracked_tres();
  return TresCatalog(std::vector(tracked.begin(), tracked.end()));
}

void add_condition(pb::RegistryQuery& query, std::string_view key, std::string_view value) {
  pb::Setting& condition = *query.add_where();
  condition.set_key(std::string(key));
  condition.set_value(std::string(value));
}

void Limited::write(pb::Limit::Kind kind, Out out) const {
  model::TresTotals found;
  for (const pb::Limit& limit : row.entry().has_qos() ? qos().limits() : association().limits()) {
    if (limit.kind() == kind) found[limit.tres()] = limit.value();
  }
  if (model::describe(kind).is_per_tres()) return tres.write(found, out);
  found.empty() ? out.infinite() : out(found.begin()->second);
}

void write_rows(const Records& records, pb::Entity entity, Out out,
                const std::function<void(const pb::RegistryRow&, Items&)>& write) {
  pb::RegistryQuery query = records.query;
  query.set_entity(entity);
  Items items = out.list();
  out.check(visit_rows(records.ask, std::move(query), [&](const pb::RegistryRow& row) -> Result<> {
    if (out.has_failed()) return fail("nobody reads the answer");
    write(row, items);
    return {};
  }));
}

void write_limited(const Records& records, pb::Entity entity, const Shape<Limited>& shape, Out out) {
  const Result<TresCatalog> tres = ask_for_tres(records.ask);
  if (!tres) return out.check(Failed(tres.error()));
  write_rows(records, entity, out, [&](const pb::RegistryRow& row, Items& items) {
    items.next()(shape, {row, *tres, records.without_parent});
  });
}

}  // namespace allot::api::accounts
