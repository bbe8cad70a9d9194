#include "cli/slurm/sinfo/roster.h"

#include "cli/slurm/view/read_ahead.h"

namespace allot::cli::sinfo {

Result<> Roster::load(Client& client, const pb::NodeQuery& query) {
  pb::Request request;
  *request.mutable_node_query() = query;
  return view::read_ahead(client, std::move(request),
                          [&](pb::Reply& reply) { return add_page(std::move(*reply.mutable_node_page())); });
}

Result<> Roster::add_page(pb::NodePage page) {
  auto& [nodes, first_kind, names] = pages_.emplace_back(Page{std::move(page), kinds_.size()});
  const bool is_by_kind = !nodes.names().empty();
  for (const pb::NodeView& node : nodes.nodes()) {
    if (!is_by_kind) {
      nodes.add_kinds(static_cast<std::uint32_t>(names.size()));
      names.push_back(NameRun::of(node.spec().name()));
    }
    kinds_.push_back({&node, kinds_.size()});
  }
  for (const pb::NameRun& run : nodes.names())
    names.push_back({run.prefix(), run.first(), run.digits(), run.count()});

  std::int64_t unnamed = nodes.kinds_size();
  for (const NameRun& run : names) unnamed -= run.count;
  if (unnamed != 0) return fail("unreadable reply");
  for (const std::uint32_t kind : nodes.kinds()) {
    if (first_kind + kind >= kinds_.size()) return fail("unreadable reply");
    ++kinds_[first_kind + kind].count;
  }
  return {};
}

}  // namespace allot::cli::sinfo
