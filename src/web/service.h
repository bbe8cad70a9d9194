#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "http/handler.h"
#include "web/backend.h"
#include "web/memo.h"
#include "web/route.h"
#include "web/trend.h"

namespace allot::web {

// Finds each request's route, and lets it through if it may pass.
class Service final : public http::Handler {
 public:
  Service(Backend& backend, const std::vector<Routes>& groups);

  void serve(http::Request& request, http::Call& call) override;
  void refuse(unsigned status, const Error& cause, http::Response& response) override;

  Backend& backend() { return backend_; }
  Memo& memo() { return memo_; }
  Trend& trend() { return trend_; }
  std::span<const Route* const> routes() const { return routes_; }

 private:
  struct Refusal {
    unsigned status = 0;
    Error cause;
  };
  template <typename T = void>
  using Verdict = tl::expected<T, Refusal>;

  Verdict<> answer(http::Request& request, http::Call& call, const Route*& route);
  Verdict<const Route*> find_route(const http::Request& request, http::Response& response) const;
  Verdict<Admission> admit(const http::Request& request, Access access);
  Verdict<> answer_visitor(const Route& route, http::Request& request, http::Call& call, Admission admission);
  Verdict<> run(const Route& route, const http::Request& request, http::Call& call, Admission* admission);
  bool is_from_this_machine(const http::Request& request) const;
  bool take_seats(Uid user, int count);

  Backend& backend_;
  std::vector<const Route*> routes_;
  Memo memo_;
  Trend trend_;
  std::mutex seats_mutex_;
  std::map<Uid, int> seats_;
};

}  // namespace allot::web
