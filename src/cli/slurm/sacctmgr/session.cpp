#include "cli/slurm/sacctmgr/session.h"

namespace allot::cli::sacctmgr {

Result<std::vector<pb::RegistryRow>> Session::fetch(pb::RegistryQuery query) {
  std::vector<pb::RegistryRow> rows;
  pb::Request request;
  *request.mutable_registry_query() = std::move(query);
  for (;;) {
    ALLOT_ASSIGN(pb::Reply reply, ask(request));
    pb::RegistryPage& page = *reply.mutable_registry_page();
    for (pb::RegistryRow& row : *page.mutable_rows()) rows.push_back(std::move(row));
    tracks_wckeys = page.tracks_wckeys();
    if (!page.has_cursor()) return rows;
    request.mutable_registry_query()->set_cursor(page.cursor());
  }
}

Result<pb::Reply> Session::ask_about_cluster() {
  pb::Request request;
  request.mutable_cluster_query()->set_with_settings(true);
  return ask(std::move(request));
}

}  // namespace allot::cli::sacctmgr
