#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/asker.h"

// The fair-share tree as sshare presents it.
namespace allot::cli::view {

Result<std::vector<pb::SharePage>> load_shares(model::Asker& client, const pb::ShareQuery& query);

struct ShareLine {
  const pb::SharePage* page;
  const pb::ShareRow* row;
  std::size_t indent = 0;
};

// In the order of the tree: an account, its users, and then the accounts below it. A line is indented by one
// more than its parent's, if that is shown.
std::vector<ShareLine> arrange_shares(std::span<const pb::SharePage> pages);

// Counting up from the row's own.
std::string_view account_above(const pb::ShareRow& row, int levels);

}  // namespace allot::cli::view
