#include "config/gres.h"

#include "base/units.h"
#include "config/values.h"

namespace allot::config {
namespace {

Result<pb::GresSpec> read_gres_item(std::string_view item) {
  std::vector<std::string_view> fields = split(item, ':');
  pb::GresSpec gres;
  ALLOT_ASSIGN(*gres.mutable_name(), read_gres_name(fields[0]));
  const std::optional<std::uint64_t> count = fields.size() > 1 ? parse_count(fields.back()) : std::nullopt;
  if (count) fields.pop_back();
  gres.set_count(count.value_or(1));
  for (const std::string_view field : std::span(fields).subspan(1)) {
    if (equals_any_case(field, "no_consume")) {
      gres.set_no_consume(true);
    } else if (!gres.has_type() && check_name(field, "._-+")) {
      gres.set_type(std::string(field));
    } else {
      return fail("expected NAME[:TYPE][:no_consume]:COUNT");
    }
  }
  return gres;
}

}  // namespace

Result<std::string> read_gres_name(std::string_view name) {
  ALLOT_TRY(check_name(name, "._-"));
  return equals_any_case(name, "gpu") ? "gpu" : std::string(name);
}

Result<Verdict> read_node_gres(pb::NodeSpec& node, std::string_view value) {
  node.clear_gres();
  if (value == "(null)") return {};
  Verdict verdict;
  for (const std::string_view item : split_list(value)) {
    ALLOT_ASSIGN(pb::GresSpec gres, read_gres_item(item));
    if (gres.name() == "mps" || gres.name() == "shard") {
      verdict = lacking("mps and shard are counted on their own, not as parts of a GPU");
    }
    for (pb::GresSpec& earlier : *node.mutable_gres()) {
      if (earlier.name() != gres.name()) continue;
      if (earlier.has_type() != gres.has_type())
        return fail("{} is given with and without a type", gres.name());
      if (earlier.type() != gres.type()) continue;
      earlier.set_count(earlier.count() + gres.count());
      gres.set_count(0);
    }
    if (gres.count() != 0) *node.add_gres() = std::move(gres);
  }
  return verdict;
}

}  // namespace allot::config
