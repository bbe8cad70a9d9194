#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "api/shape.h"
#include "model/asker.h"

// Reservations, licences and controllers.
namespace allot::api::slurm {

struct Named {
  model::Asker& controller;
  std::optional<std::string> name;  // Which must exist. Absent: all of them.
};

extern const Shape<Named> kReservationsReply;
extern const Shape<Named> kLicensesReply;

struct Pings {
  std::string cluster;
  std::vector<pb::ControllerView> controllers;
  std::chrono::microseconds latency{};
};

Result<Pings> ping(model::Asker& controller);

extern const Shape<Pings> kPingsReply;

}  // namespace allot::api::slurm
