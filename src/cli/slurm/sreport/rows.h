#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/slurm/sreport/fields.h"

// The rows of each report about who used what, in the order in which they are shown.
namespace allot::cli::sreport {

using Row = pb::UsageReport::Row;

std::vector<Row> down_the_tree(const Inquiry& inquiry);
std::vector<Row> by_wckey_and_user(const Inquiry& inquiry);
std::vector<Row> most_used_first(const Inquiry& inquiry);
std::vector<Row> most_used_wckeys_first(const Inquiry& inquiry);
std::vector<Row> top_of_the_list(const Inquiry& inquiry);

class AccountTree {
 public:
  explicit AccountTree(const pb::UsageReport& report);

  // From the root down to the account. Jobs that have none are directly in the root.
  std::vector<std::string> path_to(const std::string& account) const;

 private:
  std::map<std::string, std::string> parents_;
};

}  // namespace allot::cli::sreport
