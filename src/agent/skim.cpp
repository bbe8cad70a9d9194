#include "agent/skim.h"

#include "model/wire_fields.h"
#include "task.pb.h"

namespace allot::agent {

using model::visit_fields;
using model::WireField;

bool is_safe_to_parse(std::string_view downward) {
  std::size_t count = 0;
  const auto in_program = [&](const WireField& /*field*/) { return ++count <= kMostOpeningFields; };
  const auto descend_at = [&](std::uint32_t number, auto inner) {
    return [&, number, inner](const WireField& field) {
      return ++count <= kMostOpeningFields && (field.number != number || visit_fields(field.bytes, inner));
    };
  };
  const auto in_spec = descend_at(pb::TaskSpec::kProgramsFieldNumber, in_program);
  const auto in_open = descend_at(pb::OpenRoute::kSpecsFieldNumber, in_spec);
  return visit_fields(downward, descend_at(pb::Downward::kOpenFieldNumber, in_open));
}

std::uint64_t skim_epoch(std::string_view grant) {
  std::uint64_t epoch = 0;
  visit_fields(grant, [&](const WireField& field) {
    if (field.number == pb::Grant::kEpochFieldNumber) epoch = field.value;
    return true;
  });
  return epoch;
}

}  // namespace allot::agent
