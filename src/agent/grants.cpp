#include "agent/grants.h"

#include <algorithm>
#include <vector>

#include "agent/skim.h"
#include "base/version.h"
#include "model/step.h"
#include "step/system.h"

namespace allot::agent {
namespace {

using SetBack = tl::unexpected<Setback>;

SetBack for_good(std::string cause) { return SetBack(Setback{std::move(cause), true}); }
SetBack for_now(std::string cause) { return SetBack(Setback{std::move(cause), false}); }

std::string invalid(std::string_view cause) {
  return fail_because(Fault::invalid_grant, cause).value().message;
}

tl::expected<pb::Grant, Setback> authenticate(const pb::SignedGrant& presented, const Verifier& verifier) {
  if (verifier.controller == nullptr) {
    return for_now(fmt::format("the agent of {} has not yet reached the controller", verifier.name));
  }
  const Epoch epoch{skim_epoch(presented.grant())};
  if (epoch < verifier.epoch) return for_now(invalid("it is from an earlier controller"));
  if (!verifier.controller->has_signed(presented.grant(), presented.signature())) {
    // A later controller, which this agent has yet to meet, may have another key.
    return SetBack(Setback{invalid("the controller did not sign it"), epoch == verifier.epoch});
  }
  pb::Grant grant;
  if (!step::parse_message(presented.grant(), grant)) return for_good(invalid("it cannot be read"));
  if (from_ms(grant.expires_ms()) <= verifier.now) return for_now(invalid("it has expired"));
  return grant;
}

Result<> check_shape(const pb::OpenRoute& open, const pb::Grant& grant) {
  if (open.ends().empty()) return fail("the route leads to no slot");
  if (!open.specs().empty() && open.specs_size() != grant.parts_size()) {
    return fail("the step has {} parts, and the route describes {}", grant.parts_size(), open.specs_size());
  }
  std::vector<bool> is_named(static_cast<std::size_t>(grant.slots_size()));
  for (const pb::OpenRoute::End& end : open.ends()) {
    if (end.slot() >= is_named.size()) return fail("the step has no slot {}", end.slot());
    if (is_named[end.slot()]) return fail("the route names slot {} twice", end.slot());
    is_named[end.slot()] = true;
  }
  return {};
}

Result<> check_presenter(const pb::OpenRoute& open, const pb::Grant& grant, const Presenter& presenter,
                         std::string_view name) {
  if (presenter.user) {
    if (!grant.has_holder_uid() || Uid{grant.holder_uid()} != *presenter.user)
      return fail("it is another user's");
    if (grant.via() != name) return fail("it is for use at {}, and this is {}", grant.via(), name);
    return {};
  }
  const auto is_on_presenter = [&](const pb::Grant::Slot& slot) {
    return slot.share().node() == presenter.agent;
  };
  if (grant.via() != presenter.agent && std::ranges::none_of(grant.slots(), is_on_presenter)) {
    return fail("{} has no part in its step", presenter.agent);
  }
  const auto is_here = [&](const pb::OpenRoute::End& end) {
    return grant.slots(static_cast<int>(end.slot())).share().node() == name;
  };
  if (std::ranges::none_of(open.ends(), is_here)) return fail("the route leads to nothing on {}", name);
  return {};
}

pb::Launch launch_for(const pb::Grant& grant, const pb::Grant::Slot& slot, const pb::TaskSpec& spec) {
  const pb::Grant::Part& part = grant.parts(static_cast<int>(slot.part()));
  pb::Launch launch;
  *launch.mutable_ref() = slot.ref();
  launch.set_node(slot.share().node());
  launch.set_epoch(grant.epoch());
  launch.set_boot_id(slot.boot_id());
  launch.set_job_id(part.job_id());
  *launch.mutable_user() = grant.user();
  *launch.mutable_variables() = part.variables();
  launch.mutable_variables()->MergeFrom(slot.variables());
  launch.set_kill_wait_seconds(grant.kill_wait_seconds());
  *launch.mutable_job_share() = slot.job_share();
  *launch.mutable_step_share() = slot.share();

  launch.set_environment(spec.environment());
  launch.set_login_environment(spec.login_environment());
  launch.set_work_dir(spec.work_dir());
  launch.set_append_output(spec.append_output());
  launch.set_umask(spec.umask());
  *launch.mutable_limits() = spec.limits();
  return launch;
}

}  // namespace

tl::expected<pb::Grant, Setback> check_route(const pb::OpenRoute& open, const Presenter& presenter,
                                             const Verifier& verifier) {
  if (open.version() > kRouteVersion) {
    return for_good(fail(Fault::incompatible_version, "the route has version {}, and the agent of {} has {}",
                         open.version(), verifier.name, kRouteVersion)
                        .value()
                        .message);
  }
  auto grant = authenticate(open.grant(), verifier);
  if (!grant) return grant;
  if (const auto fits = check_shape(open, *grant); !fits) return for_good(fits.error().message);
  if (const auto held = check_presenter(open, *grant, presenter, verifier.name); !held) {
    return for_good(invalid(held.error().message));
  }
  return grant;
}

tl::expected<pb::StepOrder, Setback> order_for(const pb::OpenRoute& open, const pb::Grant& grant,
                                               std::uint32_t slot, std::string_view boot_id,
                                               std::uint64_t generation) {
  const pb::Grant::Slot& granted = grant.slots(static_cast<int>(slot));
  const std::string& node = granted.share().node();
  if (granted.has_ended()) return for_good(fmt::format("the step has ended on {}", node));
  if (grant.right() != pb::Grant::RUN || granted.part() >= static_cast<std::uint32_t>(open.specs_size())) {
    return for_now(fmt::format("the step has not been started on {}", node));
  }
  // An earlier agent may have run it and been told to forget it, which this one would not know.
  if (granted.boot_id() != boot_id || granted.generation() != generation) {
    return for_now(invalid(fmt::format("it is for an earlier agent of {}", node)));
  }
  const pb::TaskSpec& spec = open.specs(static_cast<int>(granted.part()));
  const std::uint32_t number = granted.ref().step();
  if (number >= model::kFirstTransferStep && number < model::kInteractiveStep && !spec.has_transfer())
    return for_good(invalid("it is for copying a file"));  // Such a step is neither shown nor recorded.
  pb::StepOrder order;
  *order.mutable_launch() = launch_for(grant, granted, spec);
  pb::TaskLaunch& tasks = *order.mutable_tasks();
  *tasks.mutable_grant() = grant;
  tasks.set_slot(slot);
  *tasks.mutable_spec() = spec;
  if (open.has_window_bytes()) tasks.set_window_bytes(open.window_bytes());
  return order;
}

}  // namespace allot::agent
