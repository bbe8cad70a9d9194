// The requests of PMI-1.1 and PMI-2.0, and how PmiServer answers each.

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "mpi/message.h"
#include "mpi/pmi/server.h"

namespace allot::mpi {
namespace {

constexpr std::size_t kWorldNameBytes = 256;
constexpr std::size_t kAwaitedAttributes = 256;  // By one task, which has a thread for each.
constexpr std::size_t kQuotedBytes = 64;

}  // namespace

struct PmiServer::Row {
  std::string_view first_name;   // In PMI-1, if it is there...
  std::string_view first_reply;  // ...and that of its reply.
  std::string_view second_name;  // In PMI-2, where a reply is NAME-response.
  Result<> (PmiServer::*handle)(Call&);
};

const PmiServer::Row PmiServer::kRows[] = {
    {"init", "response_to_init", "", &PmiServer::init},
    {"", "", "fullinit", &PmiServer::describe},
    {"get_maxes", "maxes", "", &PmiServer::describe},
    {"get_appnum", "appnum", "", &PmiServer::describe},
    {"get_universe_size", "universe_size", "", &PmiServer::describe},
    {"get_my_kvsname", "my_kvsname", "job-getid", &PmiServer::describe},
    {"put", "put_result", "kvs-put", &PmiServer::put},
    {"get", "get_result", "kvs-get", &PmiServer::get},
    {"barrier_in", "barrier_out", "kvs-fence", &PmiServer::barrier},
    {"", "", "ring", &PmiServer::ring},
    {"", "", "info-getjobattr", &PmiServer::get_job_attribute},
    {"", "", "info-putnodeattr", &PmiServer::put_node_attribute},
    {"", "", "info-getnodeattr", &PmiServer::get_node_attribute},
    {"finalize", "finalize_ack", "finalize", &PmiServer::finalize},
    {"abort", "", "abort", &PmiServer::abort},
    {"spawn", "spawn_result", "spawn", &PmiServer::spawn},
    {"publish_name", "publish_result", "name-publish", &PmiServer::unsupported},
    {"unpublish_name", "unpublish_result", "name-unpublish", &PmiServer::unsupported},
    {"lookup_name", "lookup_result", "name-lookup", &PmiServer::unsupported},
    {"", "", "job-connect", &PmiServer::unsupported},
    {"", "", "job-disconnect", &PmiServer::unsupported},
};

Result<> PmiServer::dispatch(std::size_t task, PmiCommand request) {
  const Task& state = tasks_[task];
  Call call{task, state.version.value_or(PmiVersion::one), std::move(request)};
  const std::string& name = call.request.name;
  const bool is_first = call.version == PmiVersion::one;
  const Row* row = std::ranges::find(kRows, name, is_first ? &Row::first_name : &Row::second_name);
  if (name.empty() || row == std::end(kRows))
    return fail("there is no request '{}'", name.substr(0, kQuotedBytes));
  if (row->handle != &PmiServer::abort) {
    if (state.finalizing) return fail("'{}' came during finalize", name);
    if (!state.version && row->handle != &PmiServer::init) return fail("'{}' came before init", name);
  }

  call.reply.name = is_first ? std::string(row->first_reply) : name + "-response";
  if (const std::string_view thread = call.request["thrid"]; !thread.empty()) call.reply.add("thrid", thread);
  return (this->*row->handle)(call);
}

Result<> PmiServer::init(Call& call) {
  const std::string_view version = call.request["pmi_version"];
  const bool is_first = version == "1";
  call.reply.add("pmi_version", is_first ? "1" : "2").add("pmi_subversion", is_first ? "1" : "0");
  if (!is_first && version != "2") {
    refuse(call, "there is no such version");
    return {};
  }
  tasks_[call.task].version = is_first ? PmiVersion::one : PmiVersion::two;
  actions_.messages.emplace_back().mutable_joined()->set_rank(tasks_[call.task].rank);
  succeed(call);
  return {};
}

Result<> PmiServer::describe(Call& call) {
  const std::string& question = call.request.name;
  PmiCommand& reply = call.reply;
  if (question == "fullinit") {
    reply.add("pmi-version", "2").add("pmi-subversion", "0").add("rank", tasks_[call.task].rank);
    reply.add("debugged", "FALSE").add("pmiverbose", "FALSE");
  }
  if (question == "fullinit" || question == "get_universe_size") reply.add("size", size_);
  if (question == "fullinit" || question == "get_appnum") reply.add("appnum", part_);
  if (question == "get_maxes")
    reply.add("kvsname_max", kWorldNameBytes)
        .add("keylen_max", kPmiKeyBytes)
        .add("vallen_max", kPmiValueBytes);
  if (question == "get_my_kvsname") reply.add("kvsname", name_);
  if (question == "job-getid") reply.add("jobid", name_);
  succeed(call);
  return {};
}

// This node's ranks see it at once, and the others after the next barrier.
Result<> PmiServer::put(Call& call) {
  const std::string_view key = call.request["key"];
  const std::string_view value = call.request["value"];
  const std::size_t unsent = barrier_.share_bytes + PmiTable::cost(key, value);
  Result<> stored = check_world(call);
  if (unsent > kExchangeBytes) stored = fail("over {} MiB await a barrier", kExchangeBytes / limits::kMiB);
  if (stored) stored = shared_.put(key, value);
  if (!stored) {
    refuse(call, stored.error().message);
    return {};
  }
  barrier_.share_bytes = unsent;
  pb::PmiShare::Pair& pair = *barrier_.share.add_pairs();
  pair.set_key(std::string(key));
  pair.set_value(std::string(value));
  succeed(call);
  return {};
}

// PMI-1 has no attributes of their own.
Result<> PmiServer::get(Call& call) {
  const std::string_view key = call.request["key"];
  if (const Result<> ours = check_world(call); !ours) {
    refuse(call, ours.error().message);
  } else {
    const auto value = shared_.get(key);
    succeed_with(call, value ? value : job_attributes_.get(key));
  }
  return {};
}

Result<> PmiServer::check_world(const Call& call) const {
  const std::string_view named = call.request[call.version == PmiVersion::one ? "kvsname" : "jobid"];
  if (named.empty() || named == name_) return {};
  return fail("only this step's keys can be reached");
}

void PmiServer::succeed_with(Call& call, std::optional<std::string_view> value) {
  if (call.version == PmiVersion::two) {
    call.reply.add("found", value ? "TRUE" : "FALSE");
  } else if (!value) {
    refuse(call, "there is no such key");
    return;
  }
  if (value) call.reply.add("value", *value);
  succeed(call);
}

Result<> PmiServer::get_job_attribute(Call& call) {
  succeed_with(call, job_attributes_.get(call.request["key"]));
  return {};
}

Result<> PmiServer::put_node_attribute(Call& call) {
  const std::string_view key = call.request["key"];
  const std::string_view value = call.request["value"];
  if (const Result<> stored = node_attributes_.put(key, value); !stored) {
    refuse(call, stored.error().message);
    return {};
  }
  succeed(call);
  for (Task& task : tasks_) {
    for (Call& waiter : std::exchange(task.awaited_attributes, {})) {
      if (waiter.request["key"] == key) {
        succeed_with(waiter, value);
      } else {
        task.awaited_attributes.push_back(std::move(waiter));
      }
    }
  }
  return {};
}

Result<> PmiServer::get_node_attribute(Call& call) {
  const auto value = node_attributes_.get(call.request["key"]);
  std::vector<Call>& awaited = tasks_[call.task].awaited_attributes;
  if (value || !equals_any_case(call.request["wait"], "true")) {
    succeed_with(call, value);
  } else if (awaited.size() < kAwaitedAttributes) {
    awaited.push_back(std::move(call));
  } else {
    refuse(call, fmt::format("{} attributes are awaited already", kAwaitedAttributes));
  }
  return {};
}

// A client that leaves the socket open may be followed by another, which begins again with init.
Result<> PmiServer::finalize(Call& call) {
  Task& task = tasks_[call.task];
  task.version.reset();
  task.is_padded = false;
  task.awaited_attributes.clear();
  task.finalizing = std::move(call);
  actions_.messages.emplace_back().set_finalized(task.rank);
  return {};
}

// It has no reply. Clients differ in what they call the words.
Result<> PmiServer::abort(Call& call) {
  const std::string_view words = call.request["msg"].empty() ? call.request["message"] : call.request["msg"];
  abort_step(call.task, parse_number<std::int32_t>(call.request["exitcode"]).value_or(1), words);
  return {};
}

// In PMI-1 each program comes in a request of its own, and only the last is answered.
Result<> PmiServer::spawn(Call& call) {
  const std::string_view so_far = call.request["spawnssofar"];
  if (!so_far.empty() && so_far != call.request["totspawns"]) return {};
  return unsupported(call);
}

Result<> PmiServer::unsupported(Call& call) {
  refuse(call, call.request.name + " is not supported under srun");
  return {};
}

}  // namespace allot::mpi
