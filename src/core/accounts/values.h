#pragma once

#include <optional>
#include <string>

#include "model/accounts/keys.h"
#include "model/accounts/registry.h"
#include "model/accounts/spelling.h"
#include "model/config.h"

// The values of sacctmgr's keys. A number of -1 clears a setting, and is read as nothing.
namespace allot::core {

using NameList = google::protobuf::RepeatedPtrField<std::string>;

Result<> check_name(std::string_view what, std::string_view name);
Result<std::string> read_text(const model::Term& term);
Result<std::optional<std::uint32_t>> read_whole(const model::Term& term);
Result<std::optional<double>> read_factor(const model::Term& term);
Result<pb::Member::AdminLevel> read_level(const model::Term& term);
Result<std::string> read_qos_name(const model::Registry& registry, std::string_view name);

// Sets, changes or clears the limits that the clause names, and leaves the others.
Result<> edit_limits(model::Limits& limits, const model::Clause& clause, const model::Settings& settings);

// An item of `a,+b,-c`. One with no sign of its own has the term's.
struct ListItem {
  char change = 0;
  std::string_view name;
};
std::vector<ListItem> list_items(const model::Term& term);
bool replaces_list(const model::Term& term);  // Rather than adding to it and taking from it.

// For lists that are kept in order.
void insert_name(NameList& names, const std::string& name);
void erase_name(NameList& names, const std::string& name);

}  // namespace allot::core
