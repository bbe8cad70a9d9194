#pragma once

#include <optional>

#include "base/text.h"
#include "filter/job_fields.h"

// The ways in which a field of job_desc stands for one of a request. job_fields.cpp says which is which.
namespace allot::filter {

struct Field {
  std::string_view name;
  Value (*read)(const Draft&);
  Result<> (*write)(Draft&, const Value&) = nullptr;
};

// Lua takes a number for a text, and the reverse. Nothing stands for nil.
inline Result<std::optional<std::string>> as_text(const Value& value) {
  if (std::holds_alternative<Nil>(value)) return std::nullopt;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || text->find('\0') != std::string::npos) return fail("expected a string, with no NUL");
  return *text;
}

// Nothing stands for nil, `unset` or one of the NO_VALs that are wider. A fraction is cut off.
inline Result<std::optional<std::int64_t>> as_count(const Value& value, std::int64_t unset,
                                                    std::int64_t most = kNoValue - 1) {
  if (std::holds_alternative<Nil>(value)) return std::nullopt;
  const auto text = as_text(value);
  const double count = text ? parse_number<double>(trim(**text)).value_or(-1) : -1;
  if (count == static_cast<double>(unset) || count == kNoValue || count == kNoValue64) return std::nullopt;
  if (!(count >= 0 && count <= static_cast<double>(most)))
    return fail("expected a number from 0 to {}", most);
  return static_cast<std::int64_t>(count);
}

template <typename Message>
const Message& part_of(const Draft& draft) {
  if constexpr (std::is_same_v<Message, pb::Resources>) return draft.request.resources();
  if constexpr (std::is_same_v<Message, pb::Invocation>) return draft.request.invocation();
  if constexpr (std::is_same_v<Message, pb::JobRequest>) return draft.request;
}

template <typename Message>
Message& part_to_change(Draft& draft) {
  if constexpr (std::is_same_v<Message, pb::Resources>) return *draft.request.mutable_resources();
  if constexpr (std::is_same_v<Message, pb::Invocation>) return *draft.request.mutable_invocation();
  if constexpr (std::is_same_v<Message, pb::JobRequest>) return draft.request;
}

// In an update an empty text is there, and clears the job's.
template <typename Member>
constexpr Field text_field(std::string_view name, Member /*member*/) {
  return {name,
          [](const Draft& draft) {
            const auto text = Member::get(draft);
            return text && (!text->empty() || draft.update != nullptr) ? Value{*text} : Value{};
          },
          [](Draft& draft, const Value& value) {
            return as_text(value).map([&](const std::optional<std::string>& text) {
              text && (!text->empty() || draft.update != nullptr) ? Member::set(draft, *text)
                                                                  : Member::clear(draft);
            });
          }};
}

// The script sees the member plus kOffset, in units of kUnit.
template <std::int64_t kUnset, std::int64_t kMost = kNoValue - 1, std::int64_t kOffset = 0,
          std::int64_t kUnit = 1, typename Member>
constexpr Field count_field(std::string_view name, Member /*member*/) {
  return {name,
          [](const Draft& draft) {
            const auto count = Member::get(draft);
            return number(count ? (static_cast<std::int64_t>(*count) / kUnit) + kOffset : kUnset);
          },
          [](Draft& draft, const Value& value) {
            using Stored = typename decltype(Member::get(draft))::value_type;
            return as_count(value, kUnset, kMost).map([&](std::optional<std::int64_t> count) {
              count ? Member::set(draft, static_cast<Stored>((*count - kOffset) * kUnit))
                    : Member::clear(draft);
            });
          }};
}

// One of Slurm's that no job here can have.
template <std::int64_t kValue>
constexpr Field fixed_field(std::string_view name) {
  return {name, [](const Draft&) { return number(kValue); }};
}

}  // namespace allot::filter

// An empty value whose type reads, sets and clears one member of a request's message.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ALLOT_MEMBER(Message, member)                                                          \
  [] {                                                                                         \
    using Type = std::decay_t<decltype(pb::Message().member())>;                               \
    struct Member {                                                                            \
      static std::optional<Type> get(const Draft& draft) {                                     \
        const auto& part = part_of<pb::Message>(draft);                                        \
        return part.has_##member() ? std::optional<Type>(part.member()) : std::nullopt;        \
      }                                                                                        \
      static void set(Draft& draft, const Type& value) {                                       \
        part_to_change<pb::Message>(draft).set_##member(value);                                \
      }                                                                                        \
      static void clear(Draft& draft) { part_to_change<pb::Message>(draft).clear_##member(); } \
    };                                                                                         \
    return Member{};                                                                           \
  }()
// NOLINTEND(bugprone-macro-parentheses)
