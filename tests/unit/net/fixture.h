#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "net/connection.h"

namespace allot::net {

// One side of a connection, and all that it has heard.
struct End {
  std::unique_ptr<Connection> connection;
  std::vector<std::string> frames;
  std::optional<Error> closed;

  void take(std::unique_ptr<Connection> taken) {
    connection = std::move(taken);
    connection->start({[this](std::string_view frame) { frames.emplace_back(frame); },
                       [this](const Error& cause) {
                         EXPECT_FALSE(closed) << "closed twice";
                         closed = cause;
                       }});
  }
};

class NetTest : public testing::Test {
 protected:
  NetTest() { EXPECT_NE(mkdtemp(folder.data()), nullptr); }
  ~NetTest() override { std::filesystem::remove_all(folder); }

  void run_until(const std::function<bool()>& done) {
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes{1};
    Timer tick(loop);
    while (!done()) {
      ASSERT_LT(std::chrono::steady_clock::now(), give_up);
      tick.start(Duration{1}, [this] { loop.stop(); });
      loop.run();
    }
  }

  void run_turns(int count) {
    run_until([&] { return count-- == 0; });
  }

  EventLoop loop;
  std::string folder = testing::TempDir() + "allot-net.XXXXXX";
};

}  // namespace allot::net
