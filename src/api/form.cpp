#include "api/form.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace allot::api {
namespace {

using Json = nlohmann::json;
using Matches = std::vector<std::pair<std::size_t, In>>;

constexpr std::size_t kQuotedBytes = 200;  // Of a request, in a message about it.

// Reads a text without keeping any of it, so that nothing is built of one that is too deep or too large.
class Surveyor final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool key(string_t& /*name*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return descend(); }
  bool start_array(std::size_t /*size*/) override { return descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    complaint = fmt::format("the body is not JSON: see byte {}", position);
    return false;
  }

  std::string complaint;

 private:
  bool count() {
    if (++values_ > kJsonValues) complaint = fmt::format("the body has more than {} values", kJsonValues);
    return complaint.empty();
  }
  bool descend() {
    if (++depth_ > kJsonDepth) complaint = fmt::format("the body is nested more than {} deep", kJsonDepth);
    return count();
  }
  bool ascend() {
    --depth_;
    return true;
  }

  std::size_t values_ = 0;
  std::size_t depth_ = 0;
};

bool is_limit(const Json& value) {
  if (!value.is_object() || value.empty()) return false;
  return value.count("set") + value.count("infinite") + value.count("number") == value.size();
}

bool says(const Json& limit, const char* key, bool answer) {
  const auto found = limit.find(key);
  return found != limit.end() && *found == answer;
}

const Json& without_limit(const Json& value) {
  return is_limit(value) && value.contains("number") ? value.at("number") : value;
}

Result<> match_within(const Schema& form, const std::string& group, const In& object, Matches& matches) {
  for (const auto& [name, value] : object.members()) {
    const std::string path = group + std::string(name);
    const std::string subgroup = path + '/';
    std::size_t index = 0;
    while (index < form.size && form.at(form, index).path != path &&
           !form.at(form, index).path.starts_with(subgroup)) {
      ++index;
    }
    if (index == form.size) return fail("{} has no field \"{}\"", form.name, path.substr(0, kQuotedBytes));
    if (value.is_unset()) continue;
    const Property& property = form.at(form, index);
    if (property.path != path) {
      if (!value.is_object()) return fail("{}: expected an object", path);
      ALLOT_TRY(match_within(form, subgroup, value, matches));
    } else if (property.type != nullptr) {
      matches.emplace_back(index, value);
    } else if (!value.is_blank()) {
      return fail(Fault::not_supported, "the field \"{}\"", path);
    }
  }
  return {};
}

}  // namespace

Result<In> In::parse(std::string_view text) {
  Surveyor surveyor;
  if (!Json::sax_parse(text, &surveyor)) return fail("{}", surveyor.complaint);
  return In(std::make_shared<const Json>(Json::parse(text, nullptr, false)));
}

bool In::is_unset() const {
  if (value_->is_null()) return true;
  return is_limit(*value_) && !is_infinite() && (says(*value_, "set", false) || !value_->contains("number"));
}

bool In::is_blank() const {
  if (is_unset()) return true;
  if (is_infinite()) return false;
  const Json& value = without_limit(*value_);
  if (value.is_string()) return value.get_ref<const std::string&>().empty();
  if (value.is_boolean()) return !value.get<bool>();
  return value.is_number() ? value == 0 : value.empty();
}

bool In::is_infinite() const { return is_limit(*value_) && says(*value_, "infinite", true); }
bool In::is_list() const { return value_->is_array(); }
bool In::is_object() const { return value_->is_object(); }

Result<std::string> In::text() const {
  if (is_infinite()) return "UNLIMITED";
  if (is_list()) return texts().map([](const auto& words) { return join(words); });
  const Json& value = without_limit(*value_);
  if (value.is_number()) return integer() ? std::to_string(*integer()) : value.dump();
  if (!value.is_string()) return fail("expected a string or a number, not {}", value.type_name());
  const auto& text = value.get_ref<const std::string&>();
  if (text.find('\0') != std::string::npos) return fail("a string may not hold a NUL");
  return text;
}

Result<std::int64_t> In::integer() const {
  if (is_infinite()) return fail("cannot be infinite");
  const Json& value = without_limit(*value_);
  constexpr double kExact = 1ULL << 53U;
  std::optional<std::int64_t> number;
  if (value.is_string()) number = parse_number<std::int64_t>(value.get_ref<const std::string&>());
  if (value.is_number_integer()) number = parse_number<std::int64_t>(value.dump());
  if (value.is_number_float()) {
    const double real = value.get<double>();
    if (real == std::trunc(real) && std::abs(real) <= kExact) number = static_cast<std::int64_t>(real);
  }
  if (!number) return fail("expected a whole number");
  return *number;
}

Result<bool> In::boolean() const {
  if (value_->is_boolean()) return value_->get<bool>();
  const auto answer = parse_yes_no(text().value_or(""));
  if (!answer) return fail("expected true or false");
  return *answer;
}

Result<std::vector<std::string>> In::texts() const {
  std::vector<std::string> words;
  for (const In& item : items()) {
    if (item.is_list()) return fail("expected a string or a number, not array");
    ALLOT_ASSIGN(words.emplace_back(), item.text());
  }
  return words;
}

Result<std::uint64_t> In::bits(const Schema& flags) const {
  ALLOT_ASSIGN(const std::string words, text());
  const std::vector<std::string_view> choices = split(flags.choices, '|');
  std::uint64_t mask = 0;
  for (const std::string_view word : split_list(words)) {
    const auto choice = std::ranges::find_if(choices, [&](auto each) { return equals_any_case(each, word); });
    if (choice == choices.end())
      return fail(Fault::not_supported, "\"{:.60}\"; expected {}", word, join(choices, ", "));
    mask |= std::uint64_t{1} << (choice - choices.begin());
  }
  return mask;
}

std::vector<In> In::items() const {
  if (!is_list()) return {*this};
  std::vector<In> found;
  for (const Json& item : *value_) found.push_back(within(item));
  return found;
}

std::vector<std::pair<std::string_view, In>> In::members() const {
  std::vector<std::pair<std::string_view, In>> found;
  if (!is_object()) return found;
  for (const auto& [name, value] : value_->get_ref<const Json::object_t&>())
    found.emplace_back(name, within(value));
  return found;
}

Result<Matches> match_fields(const Schema& form, const In& object) {
  if (!object.is_object()) return fail("expected a {}, which is an object", form.name);
  Matches matches;
  ALLOT_TRY(match_within(form, "", object, matches));
  std::ranges::sort(matches, {}, &Matches::value_type::first);
  return matches;
}

Failed in_field(std::string_view path, const Error& error) {
  return Failed(Error{error.fault, fmt::format("{}: {}", path, error.message)});
}

}  // namespace allot::api
