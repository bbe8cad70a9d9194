#include "api/accounts/values.h"

#include <algorithm>

#include "api/accounts/limited.h"
#include "base/text.h"
#include "model/accounts/keys.h"

namespace allot::api::accounts::spell {
namespace {

// gres/gpu=2
Result<std::string> tres_item(const In& item) {
  ALLOT_ASSIGN(const auto fields, match_fields(kTres, item));
  std::map<std::string_view, std::string> parts;
  for (const auto& [index, value] : fields) {
    ALLOT_ASSIGN(parts[kTres.rows[index].path], value.text());
  }
  if (parts["type"].empty() || parts["count"].empty()) return fail("each resource needs a type and a count");
  return fmt::format("{}{}{}={}", parts["type"], parts["name"].empty() ? "" : "/", parts["name"],
                     parts["count"]);
}

}  // namespace

Spelling as_it_is(const In& value) { return value.text(); }

Spelling unless_blank(const In& value) { return value.is_blank() ? Spelling() : as_it_is(value); }

Spelling one_name(const In& value) {
  ALLOT_ASSIGN(const std::string name, value.text());
  if (value.is_list() || value.is_object() || name.find(',') != std::string::npos || trim(name) != name)
    return fail("expected one name");
  return name.empty() ? Spelling() : Spelling(name);
}

Spelling or_cleared(const In& value) {
  return value.is_blank() || value.is_infinite() ? Spelling("-1") : as_it_is(value);
}

Spelling factor(const In& value) { return value.is_infinite() ? Spelling("-1") : as_it_is(value); }

Spelling seconds(const In& value) {
  if (value.is_infinite()) return "-1";
  ALLOT_ASSIGN(const std::int64_t count, value.integer());
  return count < 0 ? "-1" : format_long_duration(std::chrono::seconds{count});
}

Spelling limit(const In& value) {
  if (!value.is_list()) return as_it_is(value);
  std::vector<std::string> items;
  for (const In& item : value.items()) {
    ALLOT_ASSIGN(items.emplace_back(), tres_item(item));
  }
  return items.empty() ? Spelling() : Spelling(join(items));
}

Spelling shares(const In& value) {
  return value.integer() == kParentsShares ? Spelling("parent") : as_it_is(value);
}

Spelling level(const In& value) { return value.text() == "Not Set" ? Spelling() : unless_blank(value); }

// ADD or REMOVE among them makes them an edit of the present flags.
Spelling qos_flags(const In& value) {
  ALLOT_ASSIGN(const std::vector<std::string> words, value.texts());
  if (std::ranges::count(words, "NOT_SET") > 0) return std::nullopt;
  const char* sign = std::ranges::count(words, "ADD") > 0      ? "+"
                     : std::ranges::count(words, "REMOVE") > 0 ? "-"
                                                               : "";
  const std::vector<std::string_view> known = split(kQosFlags.choices, '|');
  std::vector<std::string> items;
  for (const std::string& word : words) {
    if (word == "ADD" || word == "REMOVE") continue;
    const auto found = std::ranges::find(known, word);
    if (found == known.end()) return fail(Fault::not_supported, "the flag {:.60}", word);
    const auto flag = static_cast<pb::Qos::Flag>(1U << (found - known.begin()));
    items.push_back(
        sign + model::main_spelling(
                   std::ranges::find(model::qos_flag_names(), flag, &model::QosFlagName::flag)->spellings));
  }
  if (items.empty()) return *sign == '\0' ? Spelling("-1") : Spelling();
  return join(items);
}

Spelling preempt_mode(const In& value) {
  return value.text() == "DISABLED" ? Spelling("cluster") : unless_blank(value);
}

Spelling not_needed(const In& /*value*/) { return std::nullopt; }

}  // namespace allot::api::accounts::spell
