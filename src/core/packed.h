#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

// A decoded record takes ten times the room of an encoded one, and most jobs are left alone for hours. So a
// record is decoded when it is used, and encoded again once a few others have been. That is also faster,
// since decoding costs less than finding a record's many pieces outside the processor's cache.
namespace allot::core {

template <typename Message>
class Packed;

// The records of one kind that are decoded at present. It must outlive them all.
template <typename Message>
class Desk {
 public:
  // Packs all but the latest `most`. This voids every reference into those that it packs.
  void tidy(std::size_t most) {
    while (open_.size() > most) open_.front().owner->pack();
  }

 private:
  friend class Packed<Message>;
  struct Slot {
    Message message;
    const Packed<Message>* owner = nullptr;
  };
  using Slots = std::list<Slot>;

  // Decoding into a used message allocates nothing, but the message keeps all the room that it ever had.
  static constexpr std::size_t kMostSpares = 64;
  static constexpr std::size_t kMostBytesOfASpare = 1024;

  // A larger record would cost more to decode, time and again, than its room is worth.
  static constexpr std::size_t kMostPackedBytes = 8192;

  Slots open_;  // Oldest first.
  Slots large_;
  Slots spares_;
};

template <typename Message>
class Packed {
 public:
  Packed(Desk<Message>& desk, Message message) : desk_(desk) {
    Slot& slot = desk.open_.emplace_back();
    slot.message = std::move(message);
    take(std::prev(desk.open_.end()));
  }
  // Ask is_sound() before anything else.
  Packed(Desk<Message>& desk, std::string_view encoded) : desk_(desk) {
    std::ranges::copy(encoded, make_room(encoded.size()));
  }
  Packed(const Packed&) = delete;
  Packed& operator=(const Packed&) = delete;
  ~Packed() {
    if (is_open_) (is_large_ ? desk_.large_ : desk_.open_).erase(slot_);
  }

  bool is_sound() const { return is_open_ || unpack(); }

  const Message& get() const {
    if (!is_open_) [[unlikely]] {
      const bool was_decoded = unpack();
      ALLOT_ASSERT(was_decoded);
    }
    return slot_->message;
  }

  Message& edit() {
    get();
    bytes_.reset();
    return slot_->message;
  }

  std::string encoded() const {
    return bytes_ ? std::string(bytes_.get(), size_) : slot_->message.SerializeAsString();
  }

 private:
  friend class Desk<Message>;
  using Slot = typename Desk<Message>::Slot;
  using Slots = typename Desk<Message>::Slots;

  char* make_room(std::size_t size) const {
    size_ = static_cast<std::uint32_t>(size);
    bytes_ = std::make_unique_for_overwrite<char[]>(size);
    return bytes_.get();
  }

  void take(typename Slots::iterator slot) const {
    slot_ = slot;
    slot_->owner = this;
    is_open_ = true;
  }

  [[gnu::noinline]] bool unpack() const {
    if (desk_.spares_.empty()) desk_.spares_.emplace_back();
    desk_.open_.splice(desk_.open_.end(), desk_.spares_, desk_.spares_.begin());
    take(std::prev(desk_.open_.end()));
    return slot_->message.ParseFromArray(bytes_.get(), static_cast<int>(size_));
  }

  void pack() const {
    const std::size_t size = bytes_ ? size_ : slot_->message.ByteSizeLong();
    if (size > desk_.kMostPackedBytes) {
      is_large_ = true;
      bytes_.reset();
      return desk_.large_.splice(desk_.large_.end(), desk_.open_, slot_);
    }
    if (!bytes_)
      slot_->message.SerializeWithCachedSizesToArray(reinterpret_cast<std::uint8_t*>(make_room(size)));
    is_open_ = false;
    if (size_ <= desk_.kMostBytesOfASpare && desk_.spares_.size() < desk_.kMostSpares) {
      desk_.spares_.splice(desk_.spares_.begin(), desk_.open_, slot_);
    } else {
      desk_.open_.erase(slot_);
    }
  }

  Desk<Message>& desk_;
  mutable typename Slots::iterator slot_;
  mutable std::unique_ptr<char[]> bytes_;  // Null if the decoded message is newer.
  mutable std::uint32_t size_ = 0;
  mutable bool is_open_ = false;
  mutable bool is_large_ = false;
};

}  // namespace allot::core
