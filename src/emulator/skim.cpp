#include "emulator/skim.h"

#include "model/wire_fields.h"

namespace allot::emulator {
namespace {

bool skim_ref(std::string_view ref, StepId& id) {
  return model::visit_fields(ref, [&](const model::WireField& field) {
    const auto narrow = static_cast<std::uint32_t>(field.value);
    if (field.number == pb::StepRef::kJobKeyFieldNumber) id.job_key = field.value;
    if (field.number == pb::StepRef::kAttemptFieldNumber) id.attempt = narrow;
    if (field.number == pb::StepRef::kStepFieldNumber) id.step = narrow;
    return true;
  });
}

}  // namespace

bool skim_launch(std::string_view bytes, SkimmedLaunch& launch) {
  return model::visit_fields(bytes, [&](const model::WireField& field) {
    switch (field.number) {
      case pb::Launch::kRefFieldNumber: return skim_ref(field.bytes, launch.id);
      case pb::Launch::kNodeFieldNumber: launch.node = field.bytes; break;
      case pb::Launch::kBootIdFieldNumber: launch.boot_id = field.bytes; break;
      case pb::Launch::kEpochFieldNumber: launch.epoch = Epoch{field.value}; break;
      case pb::Launch::kJobIdFieldNumber: launch.job_id = field.value; break;
      case pb::Launch::kScriptFieldNumber: launch.script = field.bytes; break;
      case pb::Launch::kSameScriptFieldNumber: launch.same_script = field.value != 0; break;
      default: break;
    }
    return true;
  });
}

}  // namespace allot::emulator
