#include "web/service.h"

#include <algorithm>

#include <absl/cleanup/cleanup.h>

#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "web/faults.h"

namespace allot::web {
namespace {

// A request takes one of its user's seats, and another for each so many bytes of its body.
constexpr int kSeatsOfAUser = 100;
constexpr std::size_t kBytesForASeat = limits::kMiB / 4;
constexpr std::size_t kMostBodyBytes = 8 * limits::kMiB;

constexpr std::pair<std::string_view, std::string_view> kGuardingHeaders[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

void guard(http::Response& response) {
  for (const auto& [name, value] : kGuardingHeaders) response.set_header(name, value);
}

void send_error(http::Response& response, unsigned status, const Error& cause, std::string_view source) {
  if (response.has_begun()) return response.abort();
  guard(response);
  response.set_status(status);
  response.set_header("Content-Type", kJsonType);
  if (status == 401) response.set_header("WWW-Authenticate", "Bearer");
  if (status == 429 || status == 503) response.set_header("Retry-After", "1");
  response.discard_body();
  if (!response.write(error_body(cause, source))) response.abort();
}

std::string_view method_of(const http::Request& request) {
  return request.method == "HEAD" ? "GET" : std::string_view(request.method);
}

std::string_view token_in(const http::Request& request) {
  constexpr std::string_view kScheme = "Bearer ";
  if (const auto token = request.header("X-SLURM-USER-TOKEN")) return *token;
  const std::string_view credentials = request.header("Authorization").value_or("");
  return starts_with_any_case(credentials, kScheme) ? trim(credentials.substr(kScheme.size())) : "";
}

// No credential is sent unasked, as a cookie would be, so this is a second line of defence.
bool is_cross_site(const http::Request& request) {
  if (const auto site = request.header("Sec-Fetch-Site")) return *site != "same-origin" && *site != "none";
  const auto origin = request.header("Origin");
  return origin && !origin->ends_with(fmt::format("://{}", request.header("Host").value_or("")));
}

Result<> check_parameters(const Route& route, const http::Request& request) {
  for (const auto& [name, value] : request.query) {
    if (std::ranges::count(route.parameters, name, &Parameter::name) == 0)
      return fail("{} takes no parameter '{:.80}'", route.path, name);
  }
  return {};
}

}  // namespace

Service::Service(Backend& backend, const std::vector<Routes>& groups) : backend_(backend) {
  for (const Routes group : groups) {
    for (const Route& route : group) routes_.push_back(&route);
  }
}

void Service::serve(http::Request& request, http::Call& call) {
  guard(call);
  const Route* route = nullptr;
  Verdict<> verdict;
  try {
    verdict = answer(request, call, route);
  } catch (const std::exception& error) {  // No request is worth the controller's life.
    log::error("HTTP {}: {}", route == nullptr ? "" : route->path, error.what());
    verdict = tl::unexpected(Refusal{500, fail("the controller could not answer; see its log").value()});
  }
  if (!verdict)
    send_error(call, verdict.error().status, verdict.error().cause, route == nullptr ? "" : route->path);
}

void Service::refuse(unsigned status, const Error& cause, http::Response& response) {
  send_error(response, status, cause, "");
}

Service::Verdict<> Service::answer(http::Request& request, http::Call& call, const Route*& route) {
  const Verdict<const Route*> found = find_route(request, call);
  if (!found) return tl::unexpected(found.error());
  route = *found;
  if (route->method != "GET" && is_cross_site(request))
    return tl::unexpected(Refusal{403, fail(Fault::access_denied, "another site sent this request").value()});
  if (route->access == Access::public_ ||
      (route->access == Access::local && token_in(request).empty() && is_from_this_machine(request)))
    return run(*route, request, call, nullptr);
  return admit(request, route->access).and_then([&](Admission admission) {
    return answer_visitor(*route, request, call, std::move(admission));
  });
}

Service::Verdict<const Route*> Service::find_route(const http::Request& request,
                                                   http::Response& response) const {
  std::vector<std::string_view> methods;
  for (const Route* route : routes_) {
    if (!fits(*route, request)) continue;
    if (route->method == method_of(request)) return route;
    methods.push_back(route->method);
  }
  if (methods.empty()) return tl::unexpected(Refusal{404, fail("nothing is served at this path").value()});
  response.set_header("Allow", join(methods, ", "));
  return tl::unexpected(Refusal{405, fail("this path takes only {}", join(methods, ", ")).value()});
}

Service::Verdict<Admission> Service::admit(const http::Request& request, Access access) {
  const auto unauthorised = [](std::string_view why) {
    return tl::unexpected(Refusal{401, fail_because(Fault::access_denied, why).value()});
  };
  const std::string_view token = token_in(request);
  if (token.empty()) return unauthorised("send a token from `scontrol token` in X-SLURM-USER-TOKEN");
  Result<Admission> admission = backend_.admit(token, request.header("X-SLURM-USER-NAME").value_or(""));
  if (!admission) {
    const Error& cause = admission.error();
    return tl::unexpected(
        Refusal{cause.fault == Fault::access_denied ? 401 : status_for(cause.fault), cause});
  }
  if ((admission->token.kind() == pb::Token::LINK) != (access == Access::link))
    return unauthorised("only a link from `allot web` begins a session, and it does nothing else");
  return std::move(*admission);
}

Service::Verdict<> Service::answer_visitor(const Route& route, http::Request& request, http::Call& call,
                                           Admission admission) {
  const std::size_t most_bytes = call.declared_bytes() ? kMostBodyBytes : kBytesForASeat;
  const Uid user = admission.visitor.uid;
  const int seats =
      1 + static_cast<int>(std::min<std::uint64_t>(call.declared_bytes().value_or(0), most_bytes) /
                           kBytesForASeat);
  if (!take_seats(user, seats))
    return tl::unexpected(Refusal{429, fail(Fault::busy, "you have too many requests in progress").value()});
  const absl::Cleanup leave = [&] { take_seats(user, -seats); };

  Result<std::string> body = call.read_body(most_bytes);
  if (!body) return tl::unexpected(Refusal{status_for(body.error().fault), body.error()});
  request.body = std::move(*body);
  return run(route, request, call, &admission);
}

Service::Verdict<> Service::run(const Route& route, const http::Request& request, http::Call& call,
                                Admission* admission) {
  Exchange exchange(*this, route, request, call, admission);
  return check_parameters(route, request)
      .and_then([&] { return route.serve(exchange); })
      .map_error([](Error cause) { return Refusal{status_for(cause.fault), std::move(cause)}; });
}

// Whoever can connect could run sinfo as well. A page that has pointed its own name at loopback could not.
bool Service::is_from_this_machine(const http::Request& request) const {
  const Backend::Facts facts = backend_.facts();
  const std::string_view host = request.header("Host").value_or("localhost");
  const std::string_view name = host.substr(0, host.find(':'));
  const bool is_literal = host.starts_with('[') || name.find_first_not_of("0123456789.") == name.npos;
  return facts.is_loopback && !hides_anything(facts.hidden) && (is_literal || name == "localhost");
}

bool Service::take_seats(Uid user, int count) {
  const std::scoped_lock lock(seats_mutex_);
  int& taken = seats_[user];
  if (taken + count > kSeatsOfAUser) return false;
  taken += count;
  if (taken == 0) seats_.erase(user);
  return true;
}

}  // namespace allot::web
