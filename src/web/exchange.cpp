#include "web/exchange.h"

#include <algorithm>

#include "base/text.h"
#include "web/service.h"

namespace allot::web {
namespace {

std::vector<std::string_view> segments_of(const Route& route) {
  std::vector<std::string_view> segments = split(route.path, '/');
  std::erase(segments, "");
  return segments;
}

}  // namespace

bool fits(const Route& route, const http::Request& request) {
  return std::ranges::equal(segments_of(route), request.path, [](std::string_view wanted, const auto& given) {
    return wanted.starts_with('{') || wanted == given;
  });
}

Exchange::Exchange(Service& service, const Route& route, const http::Request& request,
                   http::Response& response, Admission* admission)
    : service_(service), route_(route), request_(request), response_(response), admission_(admission) {}

const Admission& Exchange::admission() const {
  ALLOT_ASSERT(admission_ != nullptr);
  return *admission_;
}

const Visitor& Exchange::visitor() const { return admission().visitor; }

model::Asker& Exchange::controller() { return *admission().line; }

const std::string& Exchange::part(std::string_view name) const {
  const std::vector<std::string_view> segments = segments_of(route_);
  const auto found = std::ranges::find(segments, fmt::format("{{{}}}", name));
  return request_.path.at(static_cast<std::size_t>(found - segments.begin()));
}

std::optional<std::string> Exchange::parameter(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const auto& [key, value] : request_.query) {
    if (key == name) values.emplace_back(value);
  }
  return values.empty() ? std::nullopt : std::optional(join(values));
}

Result<> Exchange::send(std::string_view content_type, std::string_view body) {
  response_.set_header("Content-Type", content_type);
  return response_.write(body);
}

Result<> Exchange::send_shared(const std::string& key, const std::function<Result<std::string>()>& make) {
  const Visitor& asker = visitor();
  std::string audience = fmt::format("{} {}", asker.is_operator, asker.is_administrator);
  if (!asker.sees_all)
    audience +=
        fmt::format(" {} {} {}", raw(asker.uid), raw(asker.gid), admission().token.is_of_admin_agent());
  ALLOT_ASSIGN(const Memo::Text text,
               service_.memo().recall(fmt::format("{}\n{}\n{}", route_.path, audience, key), make));
  return send(kJsonType, *text);
}

std::span<const Route* const> Exchange::all_routes() const { return service_.routes(); }

}  // namespace allot::web
