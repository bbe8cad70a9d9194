#include "api/shape.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace allot::api {

void Out::operator()(std::string_view text) const {
  if (type_.kind == Schema::Kind::list) {
    each(split_list(text));
    return;
  }
  ALLOT_ASSERT(type_.kind == Schema::Kind::text);
  begin();
  writer_.text(text);
}

void Out::operator()(bool value) const {
  ALLOT_ASSERT(type_.kind == Schema::Kind::boolean);
  begin();
  writer_.boolean(value);
}

void Out::operator()(double number) const {
  if (type_.kind == Schema::Kind::real) {
    if (!std::isfinite(number)) return;
    begin();
    writer_.real(number);
    return;
  }
  ALLOT_ASSERT(type_.kind == Schema::Kind::real_limit);
  begin_limit(std::isfinite(number), std::isinf(number));
  writer_.real(number);
  writer_.close('}');
}

void Out::operator()(Time time) const { integer(whole_seconds(time).count()); }

void Out::operator()(std::nullopt_t /*unknown*/) const {
  if (type_.kind == Schema::Kind::limit || type_.kind == Schema::Kind::real_limit)
    limit_without_number(false);
}

void Out::infinite() const {
  ALLOT_ASSERT(type_.kind == Schema::Kind::limit || type_.kind == Schema::Kind::real_limit);
  limit_without_number(true);
}

void Out::unless_zero(std::uint64_t number) const { number == 0 ? (*this)(std::nullopt) : (*this)(number); }

void Out::minutes(std::uint32_t limit) const { limit == kUnlimited ? infinite() : (*this)(limit); }

void Out::bits(std::uint64_t mask) const {
  Items items = list();
  for (std::string_view rest = type_.choices; mask != 0 && !rest.empty(); mask >>= 1U) {
    const std::string_view word = rest.substr(0, rest.find('|'));
    if ((mask & 1U) != 0) items.next()(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
}

Items Out::list() const {
  ALLOT_ASSERT(type_.kind == Schema::Kind::list);
  begin();
  return {writer_, *type_.item};
}

void Out::check(const Result<>& outcome) const {
  if (!outcome) writer_.fail(outcome.error());
}

void Out::begin() const {
  if (!key_.empty()) writer_.key(key_);
}

void Out::begin_object(const Schema& shape) const {
  ALLOT_ASSERT(&type_ == &shape);
  begin();
  writer_.open('{');
}

void Out::integer(std::int64_t number) const {
  if (type_.kind == Schema::Kind::integer) {
    begin();
    writer_.integer(number);
  } else if (type_.kind == Schema::Kind::limit) {
    begin_limit(true, false);
    writer_.integer(number);
    writer_.close('}');
  } else {
    (*this)(static_cast<double>(number));
  }
}

void Out::begin_limit(bool is_set, bool is_infinite) const {
  begin();
  writer_.open('{');
  writer_.key("set");
  writer_.boolean(is_set);
  writer_.key("infinite");
  writer_.boolean(is_infinite);
  writer_.key("number");
}

void Out::limit_without_number(bool is_infinite) const {
  begin_limit(false, is_infinite);
  type_.kind == Schema::Kind::limit ? writer_.integer(0) : writer_.real(0);
  writer_.close('}');
}

std::string_view Out::enter(std::string_view& group, std::string_view path) const {
  // A group ends with its slash.
  for (; !path.starts_with(group); writer_.close('}')) {
    group.remove_suffix(1);
    group = group.substr(0, group.rfind('/') + 1);
  }
  for (std::size_t slash = 0; (slash = path.find('/', group.size())) != std::string_view::npos;) {
    writer_.key(path.substr(group.size(), slash - group.size()));
    writer_.open('{');
    group = path.substr(0, slash + 1);
  }
  return path.substr(group.size());
}

void write_blank(Out out) {
  switch (out.type().kind) {
    case Schema::Kind::text: return out("");
    case Schema::Kind::integer:
    case Schema::Kind::real: return out(0);
    case Schema::Kind::boolean: return out(false);
    case Schema::Kind::list: out.list(); return;
    default: return out(std::nullopt);
  }
}

}  // namespace allot::api
