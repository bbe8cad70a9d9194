#include "cli/slurm/view/share_view.h"

#include <algorithm>
#include <unordered_map>

namespace allot::cli::view {
namespace {

bool precedes(const ShareLine& first, const ShareLine& second) {
  const pb::ShareRow& a = *first.row;
  const pb::ShareRow& b = *second.row;
  if (!std::ranges::equal(a.accounts(), b.accounts()))
    return std::ranges::lexicographical_compare(a.accounts(), b.accounts());
  return std::tie(a.user(), a.partition()) < std::tie(b.user(), b.partition());
}

}  // namespace

Result<std::vector<pb::SharePage>> load_shares(model::Asker& client, const pb::ShareQuery& query) {
  pb::Request request;
  *request.mutable_share_query() = query;
  std::vector<pb::SharePage> pages;
  do {
    ALLOT_ASSIGN(pb::Reply reply, client.call(request));
    pages.push_back(std::move(*reply.mutable_share_page()));
    request.mutable_share_query()->set_cursor(pages.back().cursor());
  } while (pages.back().has_cursor());
  return pages;
}

std::vector<ShareLine> arrange_shares(std::span<const pb::SharePage> pages) {
  std::vector<ShareLine> lines;
  for (const pb::SharePage& page : pages) {
    for (const pb::ShareRow& row : page.rows()) lines.push_back({&page, &row});
  }
  std::ranges::sort(lines, precedes);
  std::unordered_map<std::string_view, std::size_t> indents;
  for (ShareLine& line : lines) {
    const bool is_user = line.row->has_user();
    if (const auto parent = indents.find(account_above(*line.row, is_user ? 0 : 1)); parent != indents.end())
      line.indent = parent->second + 1;
    if (!is_user) indents.emplace(account_above(*line.row, 0), line.indent);
  }
  return lines;
}

std::string_view account_above(const pb::ShareRow& row, int levels) {
  const int place = row.accounts_size() - 1 - levels;
  return place < 0 ? std::string_view() : row.accounts(place);
}

}  // namespace allot::cli::view
