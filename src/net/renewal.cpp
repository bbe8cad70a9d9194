#include "net/renewal.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/timestamp.h"
#include "net/tls_identity.h"

namespace allot::net {
namespace {

// The time is looked at often, and not slept until, because the clock may be set.
constexpr int kChecksInALife = 100;
constexpr Duration kShortestCheckPause = std::chrono::seconds{1};
constexpr Duration kLongestCheckPause = std::chrono::hours{1};
constexpr std::chrono::days kWarningPause{1};

bool is_time_to_warn(std::optional<Time>& last, Time now) {
  if (last && abs(now - *last) < kWarningPause) return false;
  last = now;
  return true;
}

LoadedIdentity& loaded(TlsIdentity& identity) { return dynamic_cast<LoadedIdentity&>(identity); }

}  // namespace

Renewal::Renewal(EventLoop& loop, std::shared_ptr<TlsIdentity> identity, Callback ask)
    : identity_(std::move(identity)),
      authority_(Certificate::read(loaded(*identity_).directory() + "/ca.pem")),
      ask_(std::move(ask)),
      timer_(loop) {
  check_later();
}

Certificate Renewal::current() const { return loaded(*identity_).certificate(); }

void Renewal::check_later() {
  timer_.start(std::clamp(current().life() / kChecksInALife, kShortestCheckPause, kLongestCheckPause),
               [this] { check(); });
}

void Renewal::check() {
  check_later();
  const Time now = wall_clock();
  warn_of_authority(now);
  // One that is not valid yet was made while the clock was wrong.
  if (now >= current().renewal_due() || now < current().begins()) ask_();
}

void Renewal::take(const Result<Certificate>& outcome) {
  LoadedIdentity& identity = loaded(*identity_);
  const Result<> taken = outcome.and_then([&](const Certificate& next) { return identity.replace(next); });
  const std::string until = format_iso_timestamp(current().expires());
  if (taken) {
    warned_of_failure_.reset();
    log::info("renewed the certificate in {}, until {}", identity.directory(), until);
  } else if (is_time_to_warn(warned_of_failure_, wall_clock())) {
    log::warning("the certificate in {} expires at {}, and cannot be renewed: {}", identity.directory(),
                 until, taken.error().message);
  }
}

// No renewal outlasts the authority, which only an administrator can replace.
void Renewal::warn_of_authority(Time now) {
  if (!authority_ || now < authority_->expires() - authority_->life() / 10) return;
  if (!is_time_to_warn(warned_of_authority_, now)) return;
  log::warning("the authority in {}/ca.pem expires at {}, and all of its certificates with it",
               loaded(*identity_).directory(), format_iso_timestamp(authority_->expires()));
}

}  // namespace allot::net
