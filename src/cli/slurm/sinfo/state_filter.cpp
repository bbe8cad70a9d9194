#include "cli/slurm/sinfo/state_filter.h"

#include <algorithm>

#include "base/text.h"

namespace allot::cli::sinfo {
namespace {

using State = const view::NodeState&;
using Base = view::NodeState::Base;

struct StateTest {
  std::string_view names;  // Comma-separated.
  bool (*test)(State);
};

template <Base kBase>
bool has_base(State state) {
  return state.base == kBase;
}

constexpr StateTest kStateTests[] = {
    {"all", [](State) { return true; }},
    {"allocated,alloc", [](State s) { return s.base == Base::allocated || s.base == Base::mixed; }},
    {"completing,comp", [](State s) { return s.completing; }},
    {"down", has_base<Base::down>},
    {"drain", [](State s) { return s.drain; }},
    {"drained", [](State s) { return s.drain && !s.busy(); }},
    {"draining,drng", [](State s) { return s.drain && s.busy(); }},
    {"fail", [](State s) { return s.fail; }},
    {"failing,failg", [](State s) { return s.fail && s.busy(); }},
    {"future,futr", has_base<Base::future>},
    {"idle", has_base<Base::idle>},
    {"invalid_reg,inval", [](State s) { return s.invalid; }},
    {"maint,maintenance", [](State s) { return s.maintenance; }},
    {"mixed,mix", [](State s) { return s.base == Base::mixed && !s.drain; }},
    {"no_respond,not_responding", [](State s) { return s.not_responding; }},
    {"planned,plnd", [](State s) { return s.planned; }},
    {"reserved,resv", [](State s) { return s.reserved; }},
    {"unknown,unk", has_base<Base::unknown>},
    {"blocked,cloud,power_down,powered_down,powering_down,power_up,powering_up,reboot,"
     "reboot_issued,reboot_requested",
     [](State) { return false; }},
};

Result<const StateTest*> find_state_test(std::string_view word) {
  std::vector<std::string_view> known;
  for (const StateTest& state : kStateTests) {
    for (const std::string_view name : split(state.names, ',')) {
      if (equals_any_case(name, word)) return &state;
    }
    known.push_back(state.names);
  }
  return fail("Bad state string: \"{}\"\nsinfo: error: valid states: {}", word, join(known));
}

}  // namespace

Result<StateFilter> StateFilter::parse(std::string_view list) {
  std::string text(list);
  std::ranges::replace(text, '&', '+');  // The older spelling.
  StateFilter filter;
  for (const std::string_view alternative : split_list(text)) {
    std::vector<Term>& terms = filter.alternatives_.emplace_back();
    for (const std::string_view word : split(alternative, '+')) {
      const bool inverted = word.starts_with('~');
      ALLOT_ASSIGN(const StateTest* state, find_state_test(word.substr(inverted ? 1 : 0)));
      terms.push_back({state->test, inverted});
      filter.asks_for_future_ |= !inverted && state->test == has_base<Base::future>;
    }
  }
  return filter;
}

bool StateFilter::matches(State state) const {
  return std::ranges::any_of(alternatives_, [&](const std::vector<Term>& terms) {
    return std::ranges::all_of(terms, [&](const Term& term) { return term.test(state) != term.inverted; });
  });
}

}  // namespace allot::cli::sinfo
