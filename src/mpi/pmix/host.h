#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "mpi/link/link.h"
#include "mpi/pmix/library.h"

namespace allot::mpi {

// Does for libpmix what reaches beyond this node, through srun. There is one in a process, and it must
// outlast the library. The library calls on a thread of its own, which only queues work for the thread in
// serve().
class PmixHost {
 public:
  PmixHost(Link& link, const pb::MpiSetup& setup);
  PmixHost(const PmixHost&) = delete;
  PmixHost& operator=(const PmixHost&) = delete;

  // What is not in it, such as spawning and publishing, the library refuses as unsupported.
  static pmix_server_module_t callbacks();

  // Returns when the link has closed.
  Result<> serve();

 private:
  using Done = std::function<void(pmix_status_t status, std::string data)>;
  using Purpose = pb::MpiMessage::Fence::Purpose;
  struct Entry {
    std::string data;
    Done done;
  };

  // For the library's thread.
  void post(std::function<void()> work);
  void post_message(pb::MpiMessage message, std::string data = {});
  pmix_status_t post_fence(Purpose purpose, std::span<const pmix_proc_t> members, Entry entry);
  pmix_status_t post_question(const pmix_proc_t& process, Done done);
  void post_finalized(std::uint32_t rank, Done done);
  template <Purpose kPurpose>
  static pmix_status_t on_connection(const pmix_proc_t* members, std::size_t count, const pmix_info_t*,
                                     std::size_t, pmix_op_cbfunc_t callback, void* context);

  Result<> take(pb::MpiMessage message);
  Result<> end_fence(pb::MpiMessage message);
  void look_up(const pb::MpiMessage::Fetch& question);

  static inline PmixHost* instance = nullptr;  // The library's callbacks carry no pointer of ours.

  Link& link_;
  const std::string name_;
  const std::uint32_t size_;
  const Fd wake_;
  std::mutex mutex_;  // Guards only posted_.
  std::vector<std::function<void()>> posted_;

  std::map<std::string, std::deque<Entry>> fences_;       // By key. Only the first of each has been sent.
  std::map<std::uint32_t, std::vector<Done>> questions_;  // By rank.
  std::multimap<std::uint32_t, Done> finalizing_;
};

}  // namespace allot::mpi
