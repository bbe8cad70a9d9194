#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "core/accounts/edits.h"
#include "core/accounts/tree.h"
#include "core/accounts/values.h"

namespace allot::core {
namespace {

Result<> set_qos_description(Editing& /*editing*/, pb::Qos& qos, const Clause& clause) {
  ALLOT_ASSIGN(const std::string text, read_text(clause));
  if (text != qos.description()) qos.set_description(to_lower(text));
  return {};
}

Result<> set_qos_flags(Editing& /*editing*/, pb::Qos& qos, const Clause& clause) {
  const auto known = model::qos_flag_names();
  std::uint32_t flags = replaces_list(clause) ? 0 : qos.flags();
  for (const ListItem& item : list_items(clause)) {
    const auto found = std::ranges::find_if(
        known, [&](const auto& each) { return model::spells(each.spellings, item.name); });
    if (found == known.end()) {
      pb::Qos all;
      all.set_flags(UINT32_MAX);
      return model::refuse_value(clause, "some of " + model::flags_text(all));
    }
    const auto bit = static_cast<std::uint32_t>(found->flag);
    flags = item.change == '-' ? flags & ~bit : flags | bit;
  }
  flags == 0 ? qos.clear_flags() : qos.set_flags(flags);
  return {};
}

Result<> set_preempts(Editing& editing, pb::Qos& qos, const Clause& clause) {
  if (replaces_list(clause)) qos.clear_preempts();
  for (const ListItem& item : list_items(clause)) {
    ALLOT_ASSIGN(const std::string name, read_qos_name(editing.registry(), item.name));
    (item.change == '-' ? erase_name : insert_name)(*qos.mutable_preempts(), name);
  }
  return {};
}

Result<> set_preempt_mode(Editing& /*editing*/, pb::Qos& qos, const Clause& clause) {
  qos.clear_preempt_mode();
  qos.clear_preempts_within();
  qos.clear_preempts_by_priority();
  for (const std::string_view word : split_list(clause.value)) {
    pb::PreemptMode mode{};
    if (equals_any_case(word, "within")) {
      qos.set_preempts_within(true);
    } else if (equals_any_case(word, "priority")) {
      qos.set_preempts_by_priority(true);
    } else if (model::spells("cluster|off|gang", word)) {
      continue;  // GANG is for the whole cluster to have or not.
    } else if (!qos.has_preempt_mode() && pb::PreemptMode_Parse("PREEMPT_" + to_upper(word), &mode)) {
      qos.set_preempt_mode(mode);
    } else {
      return model::refuse_value(
          clause, "one of cluster, cancel, requeue and suspend, and any of within and priority");
    }
  }
  return {};
}

Result<> set_exempt_time(Editing& /*editing*/, pb::Qos& qos, const Clause& clause) {
  qos.clear_preempt_exempt_seconds();
  if (clause.value == "-1") return {};
  const auto time = parse_duration(clause.value);
  if (!time || time->count() > INT32_MAX)
    return model::refuse_value(clause, "minutes, HH:MM:SS or DAYS-HH:MM:SS, or -1");
  qos.set_preempt_exempt_seconds(static_cast<std::uint32_t>(time->count()));
  return {};
}

Result<> set_qos_limits(Editing& editing, pb::Qos& qos, const Clause& clause) {
  return edit_limits(*qos.mutable_limits(), clause, editing.settings);
}

Result<> reset_qos_usage(Editing& editing, pb::Qos& qos, const Clause& clause) {
  ALLOT_TRY(editing.actor.require(Operation::reset_usage));
  ALLOT_ASSIGN(const auto usage, read_factor(clause));
  editing.resets.push_back({QosId{qos.id()}, usage.value_or(0)});
  return {};
}

template <auto kRead, auto kSet, auto kClear>
Result<> set_qos_number(Editing& /*editing*/, pb::Qos& qos, const Clause& clause) {
  ALLOT_ASSIGN(const auto number, kRead(clause));
  number ? (qos.*kSet)(*number) : (qos.*kClear)();
  return {};
}

struct QosSetter {
  Key key;
  Result<> (*set)(Editing&, pb::Qos&, const Clause&);
};

constexpr QosSetter kQosSetters[] = {
    {Key::description, set_qos_description},
    {Key::flags, set_qos_flags},
    {Key::grace_time, set_qos_number<read_whole, &pb::Qos::set_grace_seconds, &pb::Qos::clear_grace_seconds>},
    {Key::limit, set_qos_limits},
    {Key::limit_factor,
     set_qos_number<read_factor, &pb::Qos::set_limit_factor, &pb::Qos::clear_limit_factor>},
    {Key::preempt, set_preempts},
    {Key::preempt_exempt_time, set_exempt_time},
    {Key::preempt_mode, set_preempt_mode},
    {Key::priority, set_qos_number<read_whole, &pb::Qos::set_priority, &pb::Qos::clear_priority>},
    {Key::raw_usage, reset_qos_usage},
    {Key::usage_factor,
     set_qos_number<read_factor, &pb::Qos::set_usage_factor, &pb::Qos::clear_usage_factor>},
    {Key::usage_threshold,
     set_qos_number<read_factor, &pb::Qos::set_usage_threshold, &pb::Qos::clear_usage_threshold>},
};

Result<> write_qos(Editing& editing, pb::Qos qos, const Order& order) {
  for (const Clause& clause : order.set) {
    const auto* setter = std::ranges::find(kQosSetters, clause.meaning, &QosSetter::key);
    ALLOT_ASSERT(setter != std::end(kQosSetters));
    ALLOT_TRY(setter->set(editing, qos, clause));
  }
  editing.has_matched = true;
  editing.draft.put(std::move(qos));
  return {};
}

}  // namespace

pb::Qos fresh_qos(const std::string& name) {
  pb::Qos qos;
  qos.set_name(name);
  qos.set_description(name == model::kNormalQos ? "Normal QOS default" : name);
  return qos;
}

Result<> add_qos(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_qos));
  if (!order.where.has(Key::qos_name)) return fail("Need name of qos to add.");
  const auto& all = editing.registry().qos();
  for (const std::string& name : order.where.names(Key::qos_name)) {
    if (all.named({name}) == nullptr) {
      ALLOT_TRY(check_name("qos", name));
      ALLOT_TRY(check_room(all, "QOS", kMostQos));
      editing.draft.add(fresh_qos(name));
    } else if (order.verb != Edit::DECLARE) {
      continue;
    }
    ALLOT_TRY(write_qos(editing, *all.named({name}), order));
  }
  return {};
}

Result<> modify_qos(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_qos));
  const model::Registry& registry = editing.registry();
  for (pb::Qos& qos : select(registry, registry.qos(), order.where, Key::qos_name))
    ALLOT_TRY(write_qos(editing, std::move(qos), order));
  return {};
}

Result<> remove_qos(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_qos));
  const model::Registry& registry = editing.registry();
  for (const pb::Qos& qos : select(registry, registry.qos(), order.where, Key::qos_name))
    editing.draft.erase(qos);
  return {};
}

Result<> clear_qos(Editing& editing, const Order& order) {
  ALLOT_TRY(remove_qos(editing, order));
  const std::string normal(model::kNormalQos);
  if (editing.registry().qos().named({normal}) == nullptr) editing.draft.add(fresh_qos(normal));
  return {};
}

}  // namespace allot::core
