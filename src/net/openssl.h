#pragma once

#include <cerrno>
#include <memory>
#include <string_view>

#include <openssl/err.h>

#include "base/result.h"

// Ownership and errors for OpenSSL's objects.
namespace allot::net {

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};

template <typename T, auto kFree>
using Owned = std::unique_ptr<T, FreeWith<kFree>>;

// "what: " and the first cause in this thread's error queue, which is emptied.
inline Failed fail_openssl(std::string_view what) {
  const unsigned long code = ERR_peek_error();
  const char* reason = ERR_reason_error_string(code);
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) {
    errno = ERR_GET_REASON(code);
    return fail_errno(what);
  }
  return fail("{}: {}", what, reason != nullptr ? reason : "unknown cause");
}

}  // namespace allot::net
