#include "mpi/pmix/host.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "mpi/message.h"

namespace allot::mpi {
namespace {

auto done_without_data(pmix_op_cbfunc_t callback, void* context) {
  return [=](pmix_status_t status, const std::string&) { callback(status, context); };
}

// The library reads the data later, on its own thread, and then releases it.
auto done_with_data(pmix_modex_cbfunc_t callback, void* context) {
  return [=](pmix_status_t status, std::string data) {
    auto* const kept = new std::string(std::move(data));
    callback(
        status, kept->empty() ? nullptr : kept->data(), kept->size(), context,
        [](void* released) { delete static_cast<std::string*>(released); }, kept);
  };
}

std::string copy_of(const char* data, std::size_t size) {
  return size == 0 ? std::string() : std::string(data, size);
}

}  // namespace

PmixHost::PmixHost(Link& link, const pb::MpiSetup& setup)
    : link_(link),
      name_(world_name(setup)),
      size_(world_size(setup)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  instance = this;
}

template <PmixHost::Purpose kPurpose>
pmix_status_t PmixHost::on_connection(const pmix_proc_t* members, std::size_t count, const pmix_info_t*,
                                      std::size_t, pmix_op_cbfunc_t callback, void* context) {
  return instance->post_fence(kPurpose, {members, count}, {"", done_without_data(callback, context)});
}

pmix_server_module_t PmixHost::callbacks() {
  pmix_server_module_t module{};
  module.client_connected = [](const pmix_proc_t* process, auto...) -> pmix_status_t {
    pb::MpiMessage message;
    message.mutable_joined()->set_rank(process->rank);
    message.mutable_joined()->set_hides_fences(true);
    instance->post_message(std::move(message));
    return PMIX_OPERATION_SUCCEEDED;
  };
  module.client_finalized = [](const pmix_proc_t* process, void*, pmix_op_cbfunc_t callback, void* context) {
    instance->post_finalized(process->rank, done_without_data(callback, context));
    return PMIX_SUCCESS;
  };
  // The caller is not released, so that it cannot exit with another status before srun has heard it.
  module.abort = [](const pmix_proc_t* process, void*, int code, const char* words,
                    auto...) -> pmix_status_t {
    pb::MpiMessage message;
    message.mutable_abort()->set_rank(process->rank);
    message.mutable_abort()->set_code(code);
    if (words != nullptr && std::string_view(words) != "N/A") message.mutable_abort()->set_words(words);
    instance->post_message(std::move(message));
    return PMIX_SUCCESS;
  };
  module.fence_nb = [](const pmix_proc_t* members, std::size_t count, const pmix_info_t*, std::size_t,
                       char* data, std::size_t size, pmix_modex_cbfunc_t callback, void* context) {
    const MallocText owned(data, std::free);  // Unlike every other argument, it becomes ours.
    return instance->post_fence(pb::MpiMessage::Fence::BARRIER, {members, count},
                                {copy_of(data, size), done_with_data(callback, context)});
  };
  module.direct_modex = [](const pmix_proc_t* process, const pmix_info_t*, std::size_t,
                           pmix_modex_cbfunc_t callback, void* context) {
    return instance->post_question(*process, done_with_data(callback, context));
  };
  module.connect = on_connection<pb::MpiMessage::Fence::CONNECT>;
  module.disconnect = on_connection<pb::MpiMessage::Fence::DISCONNECT>;
  // The library itself removes the files that a rank registers, but only for a host that has this callback.
  module.job_control = [](auto...) -> pmix_status_t { return PMIX_ERR_NOT_SUPPORTED; };
  return module;
}

void PmixHost::post(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  posted_.push_back(std::move(work));
  eventfd_write(wake_.get(), 1);
}

void PmixHost::post_message(pb::MpiMessage message, std::string data) {
  post([this, message = std::move(message), data = std::move(data)] { link_.send(message, data); });
}

pmix_status_t PmixHost::post_fence(Purpose purpose, std::span<const pmix_proc_t> members, Entry entry) {
  std::vector<std::uint32_t> ranks;
  for (const pmix_proc_t& member : members) {
    if (member.nspace != name_) return PMIX_ERR_NOT_SUPPORTED;
    if (member.rank >= size_ && member.rank != PMIX_RANK_WILDCARD) return PMIX_ERR_BAD_PARAM;
    ranks.push_back(member.rank);
  }
  std::ranges::sort(ranks);
  if (!ranks.empty() && ranks.back() == PMIX_RANK_WILDCARD) ranks.clear();
  pb::MpiMessage message;
  message.mutable_fence()->set_purpose(purpose);
  message.mutable_fence()->mutable_ranks()->Add(ranks.begin(), ranks.end());
  post([this, message = std::move(message), entry = std::move(entry)]() mutable {
    std::deque<Entry>& entries = fences_[fence_key(message.fence())];
    if (entries.empty()) link_.send(message, std::exchange(entry.data, {}));
    entries.push_back(std::move(entry));
  });
  return PMIX_SUCCESS;
}

pmix_status_t PmixHost::post_question(const pmix_proc_t& process, Done done) {
  if (process.nspace != name_ || process.rank >= size_) return PMIX_ERR_NOT_FOUND;
  post([this, rank = process.rank, done = std::move(done)] {
    std::vector<Done>& askers = questions_[rank];
    askers.push_back(done);
    pb::MpiMessage message;
    message.mutable_question()->set_rank(rank);
    if (askers.size() == 1) link_.send(message);
  });
  return PMIX_SUCCESS;
}

void PmixHost::post_finalized(std::uint32_t rank, Done done) {
  post([this, rank, done = std::move(done)] {
    finalizing_.emplace(rank, done);
    pb::MpiMessage message;
    message.set_finalized(rank);
    link_.send(message);
  });
}

Result<> PmixHost::serve() {
  if (!wake_) return fail("cannot make an eventfd");
  while (link_.is_open()) {
    pollfd awaited[] = {link_.awaits(), {wake_.get(), POLLIN, 0}};
    if (poll(awaited, std::size(awaited), -1) < 0 && errno != EINTR) return fail_errno("poll");
    std::vector<std::function<void()>> posted;
    {
      const std::scoped_lock lock(mutex_);
      eventfd_t count = 0;
      eventfd_read(wake_.get(), &count);
      posted.swap(posted_);
    }
    for (const auto& work : posted) work();
    ALLOT_ASSIGN(auto messages, link_.transfer());
    for (pb::MpiMessage& message : messages) ALLOT_TRY(take(std::move(message)));
  }
  return {};
}

Result<> PmixHost::take(pb::MpiMessage message) {
  if (message.has_fence()) return end_fence(std::move(message));
  if (message.has_question()) {
    look_up(message.question());
  } else if (message.has_answer()) {
    const auto askers = questions_.extract(message.answer().rank());
    if (!askers) return fail("srun answered what was not asked");
    const bool failed = message.answer().failed();
    for (const Done& done : askers.mapped())
      done(failed ? PMIX_ERR_NOT_FOUND : PMIX_SUCCESS, failed ? "" : message.data());
  } else if (message.has_finalized() && finalizing_.contains(message.finalized())) {
    finalizing_.extract(finalizing_.lower_bound(message.finalized())).mapped()(PMIX_SUCCESS, "");
  } else {
    return fail("a message from srun is of an unknown kind");
  }
  return {};
}

Result<> PmixHost::end_fence(pb::MpiMessage message) {
  const auto found = fences_.find(fence_key(message.fence()));
  if (found == fences_.end()) return fail("srun ended a fence that no rank here is in");
  std::deque<Entry>& entries = found->second;
  entries.front().done(PMIX_SUCCESS, std::move(*message.mutable_data()));
  entries.pop_front();
  message.clear_data();
  if (entries.empty()) {
    fences_.erase(found);
  } else {
    link_.send(message, std::exchange(entries.front().data, {}));
  }
  return {};
}

// The library answers once that rank has committed its data.
void PmixHost::look_up(const pb::MpiMessage::Fetch& question) {
  const auto answer = [](pmix_status_t status, char* data, std::size_t size, void* context) {
    const std::unique_ptr<pb::MpiMessage> message(static_cast<pb::MpiMessage*>(context));
    const bool failed = status != PMIX_SUCCESS || size > kExchangeBytes;
    message->mutable_answer()->set_failed(failed);
    instance->post_message(std::move(*message), copy_of(data, failed ? 0 : size));
  };
  auto* const message = new pb::MpiMessage;
  *message->mutable_answer() = question;
  const pmix_proc_t process = pmix_process(name_, question.rank());
  const pmix_status_t status = PMIx_server_dmodex_request(&process, answer, message);
  if (status != PMIX_SUCCESS) answer(status, nullptr, 0, message);
}

}  // namespace allot::mpi
