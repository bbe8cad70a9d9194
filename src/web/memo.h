#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/result.h"

namespace allot::web {

// Keeps answers that are dear to make. Each lasts fifty times as long as it took, up to a minute, so making
// it again and again takes a fiftieth of the time however many ask, and a cheap one is always fresh.
class Memo {
 public:
  using Text = std::shared_ptr<const std::string>;
  using Make = std::function<Result<std::string>()>;
  enum class Maker { asker, anyone };  // `anyone`: `make` owns all that it uses, and may outlive the call.

  // One thread makes it. Meanwhile the others get the last one, if that is not long out of date, or wait
  // for a while. If it is slow to make and anyone may, so does the first asker.
  Result<Text> recall(const std::string& key, const Make& make, Maker maker = Maker::asker);

  void forget_all();

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    Text text;
    Clock::time_point fresh_until;
    Clock::time_point bearable_until;
    Clock::duration took = Clock::duration::max();
    bool is_being_made = false;
    bool is_void = false;  // What is being made was begun before forget_all().
  };

  Result<Text> make_and_keep(const std::string& key, const Make& make);
  bool make_in_background(const std::string& key, const Make& make);
  void keep(const std::string& key, Text text, Clock::duration took);
  std::size_t drop_stale(Clock::time_point now);  // Returns the bytes that remain.

  std::mutex mutex_;
  std::condition_variable made_;
  std::map<std::string, Entry> entries_;
};

}  // namespace allot::web
