#pragma once

#include <algorithm>
#include <initializer_list>
#include <type_traits>

#include "cli/slurm/job_options/job_options.h"

// The makings of a row's `apply`.
namespace allot::cli::job_options {

// Marks a bad count, which Slurm reports in other words and with another exit status than other bad values.
inline constexpr Fault kBadCount = Fault::invalid_task_count;

Result<std::uint32_t> positive_count(std::string_view text);
Result<std::uint64_t> mebibytes(std::string_view text);
Result<std::uint32_t> minutes(std::string_view text);  // 0 is no limit.
Result<std::int64_t> future_time_ms(std::string_view text);
Result<bool> yes_or_no(std::string_view text);  // Left off, it is yes.

// A host list, or with a `/` in it the name of a file of them.
Result<std::string> hosts_or_file(std::string_view text);
Result<std::string> hosts_in_file(std::string_view path);

// Each piece of `text` between `separators` is one of `words`, or starts with one that ends in `:` or `=`.
Result<> expect_words(std::string_view text, std::string_view separators,
                      std::initializer_list<std::string_view> words);

// The sum of the counts in `a100:2,v100`; an item without one counts once.
std::uint32_t count_items(std::string_view list, std::string_view only_name = {});

// For a value that Slurm takes and we do not.
Failed unsupported_value(std::string_view why);

inline pb::Resources& resources(JobOptions& options) { return *options.request.mutable_resources(); }
inline pb::Invocation& invocation(JobOptions& options) { return *options.request.mutable_invocation(); }

// The part of the request that has this accessor.
template <typename Accessor, typename Message>
Message& owner(JobOptions& options, Accessor Message::* /*accessor*/) {
  if constexpr (std::is_same_v<Message, pb::Resources>) {
    return resources(options);
  } else if constexpr (std::is_same_v<Message, pb::Invocation>) {
    return invocation(options);
  } else {
    return options.request;
  }
}

// parsed<&pb::Resources::set_tasks, positive_count>
template <auto kSet, auto kParse>
Result<> parsed(JobOptions& options, std::string_view value) {
  ALLOT_ASSIGN(const auto result, kParse(value));
  (owner(options, kSet).*kSet)(result);
  return {};
}

// verbatim<&pb::JobRequest::mutable_name>
template <auto kMutable>
Result<> verbatim(JobOptions& options, std::string_view value) {
  *(owner(options, kMutable).*kMutable)() = value;
  return {};
}

template <std::size_t kSize>
struct Literal {
  constexpr Literal(const char (&text)[kSize]) { std::ranges::copy(text, characters); }
  char characters[kSize]{};
};

// For an option whose whole effect is a variable that the job's steps read.
template <Literal kVariable>
Result<> pass_on(JobOptions& options, std::string_view value) {
  options.variables[kVariable.characters] = value;
  return {};
}

// For a preference without which the job still gets all that it needs.
template <Literal kWarning>
Result<> warn(JobOptions& options, std::string_view /*value*/) {
  options.warnings.emplace_back(kWarning.characters);
  return {};
}

}  // namespace allot::cli::job_options
