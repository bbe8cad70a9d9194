#pragma once

#include <functional>

#include "base/result.h"
#include "client.pb.h"

namespace allot::model {

// One user's line to the controller, with one request in progress at a time. A command has one through its
// agent, and an HTTP request has one within the controller, so what is written against this serves both.
class Asker {
 public:
  virtual ~Asker() = default;

  virtual void start(pb::Request request) = 0;  // Withdraws any that is in progress.
  virtual bool is_calling() const = 0;

  // Blocks. A reply that holds a failure is returned as that error.
  virtual Result<pb::Reply> await_outcome() = 0;

  Result<pb::Reply> call(pb::Request request);

  // Calls with a job, history or node query, and again for each further page.
  Result<> for_each_page(pb::Request request, const std::function<void(pb::Reply&)>& take);
};

}  // namespace allot::model
