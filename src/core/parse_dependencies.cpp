#include "base/limits.h"
#include "base/text.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "model/selector.h"

namespace allot::core {
namespace {

using Term = pb::DependencyTerm;

std::optional<Term::Kind> find_kind(std::string_view name) {
  for (int kind = Term::Kind_MIN; kind <= Term::Kind_MAX; ++kind) {
    if (equals_any_case(name, model::dependency_kind_name(Term::Kind(kind)))) return Term::Kind(kind);
  }
  return std::nullopt;
}

// `12`, `12_3`, `12_*` or `12+30`, perhaps with the status that squeue prints after it.
Result<Term> parse_target(State& state, Term::Kind kind, std::string_view text) {
  const std::vector<std::string_view> parts = split(text.substr(0, text.find('(')), '+');
  const auto selector = model::parse_job_selector(parts[0]);
  const auto task = selector && selector->has_tasks() ? parse_number<std::uint32_t>(selector->tasks()) : 0;
  const auto delay = parts.size() == 2 ? parse_number<std::uint32_t>(parts[1]) : 0;
  if (!selector || !task || !delay || parts.size() > (kind == Term::AFTER ? 2 : 1)) {
    return fail(Fault::dependency_problem, "\"{:.40}\" is not a job id", text);
  }
  Term term;
  term.set_kind(kind);
  term.set_job_id(selector->id());
  if (*delay > 0) term.set_delay_minutes(*delay);

  const JobId id{selector->id()};
  const Array* array = state.find_array(id);
  bool is_known = array != nullptr || state.find_job(id) != nullptr;
  if (selector->has_tasks()) {
    term.set_task(*task);
    is_known = array != nullptr && !members_holding(state, *array, TaskSet(*task)).empty();
  } else if (array != nullptr) {
    term.set_whole_array(true);
  }
  if (is_known) return term;
  if (kind == Term::AFTER_OK || kind == Term::AFTER_NOT_OK || kind == Term::AFTER_CORRESPONDING) {
    return fail(Fault::dependency_problem, "job {} is unknown, or ended more than MinJobAge ago", parts[0]);
  }
  term.set_status(Term::FULFILLED);
  return term;
}

std::vector<const Job*> targets_of(State& state, const Term& term) {
  const Array* array = state.find_array(JobId{term.job_id()});
  if (array == nullptr) return {state.find_job(JobId{term.job_id()})};
  std::vector<const Job*> targets;
  if (term.has_task()) {
    for (const Job* job : members_holding(state, *array, TaskSet(term.task()))) targets.push_back(job);
  } else {
    for (const JobKey key : array->members) targets.push_back(state.find_job(key));
  }
  return targets;
}

bool leads_to(State& state, const pb::Dependencies& dependencies, const Job& dependent) {
  std::set<JobKey> seen;
  std::vector<const pb::Dependencies*> unexplored{&dependencies};
  while (!unexplored.empty()) {
    const pb::Dependencies& next = *unexplored.back();
    unexplored.pop_back();
    for (const Term& term : next.terms()) {
      if (term.status() != Term::UNFULFILLED || !term.has_job_id()) continue;
      for (const Job* target : targets_of(state, term)) {
        if (target == &dependent) return true;
        if (target != nullptr && seen.insert(target->key()).second)
          unexplored.push_back(&target->record().dependencies());
      }
    }
  }
  return false;
}

}  // namespace

Result<pb::Dependencies> parse_dependencies(State& state, std::string_view text, const Job* dependent) {
  pb::Dependencies dependencies;
  if (text.empty() || text == "0") return dependencies;
  const bool any_of = text.find('?') != std::string_view::npos;
  if (any_of && text.find(',') != std::string_view::npos) {
    return fail(Fault::dependency_problem, "`,` and `?` cannot be mixed");
  }
  if (any_of) dependencies.set_any_of(true);
  for (const std::string_view clause : split(text, any_of ? '?' : ',')) {
    std::vector<std::string_view> words = split(trim(clause), ':');
    const std::string_view name = words[0].substr(0, words[0].find('('));
    const auto kind = find_kind(name);
    if (kind == Term::SINGLETON && words.size() == 1) {
      dependencies.add_terms()->set_kind(Term::SINGLETON);
      continue;
    }
    const bool is_bare_id = words.size() == 1 && model::parse_job_selector(name);
    if (!is_bare_id && (!kind || kind == Term::SINGLETON || words.size() == 1)) {
      return fail(Fault::dependency_problem,
                  "\"{:.40}\" is not singleton or a type with job ids, as in afterok:12", clause);
    }
    for (const std::string_view target : std::span(words).subspan(is_bare_id ? 0 : 1)) {
      ALLOT_ASSIGN(*dependencies.add_terms(), parse_target(state, kind.value_or(Term::AFTER_ANY), target));
      if (std::cmp_greater(dependencies.terms_size(), limits::kDependencyTerms)) {
        return fail(Fault::dependency_problem, "the limit is {} jobs", limits::kDependencyTerms);
      }
    }
  }
  if (dependent != nullptr && leads_to(state, dependencies, *dependent))
    return fail(Fault::circular_dependency);
  return dependencies;
}

}  // namespace allot::core
