#pragma once

#include <span>
#include <string>
#include <vector>

#include "shares.pb.h"

namespace allot::cli::sshare {

struct Line {
  const pb::SharePage* page;
  const pb::ShareRow* row;
  std::size_t indent = 0;
};

// In the order of the tree: an account, its users, and then the accounts below it. A line is indented by one
// more than its parent's, if that is shown.
std::vector<Line> arrange(std::span<const pb::SharePage> pages);

// A number is never cut short. Resources must be asked for.
enum class Content { number, name, tres };

struct Column {
  std::string_view name;
  int width;  // Negative: set to the left.
  std::string (*text)(const Line&);
  Content content = Content::number;
};

std::span<const Column> columns();

}  // namespace allot::cli::sshare
