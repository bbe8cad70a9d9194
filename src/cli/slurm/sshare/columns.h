#pragma once

#include <span>
#include <string>

#include "cli/slurm/view/share_view.h"

namespace allot::cli::sshare {

using Line = view::ShareLine;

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
