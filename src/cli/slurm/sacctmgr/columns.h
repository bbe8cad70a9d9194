#pragma once

#include <map>

#include "cli/slurm/sacctmgr/table.h"

// The columns of the registry's listings. As in Slurm, any may be asked of any entity.
namespace allot::cli::sacctmgr {

// What is known of a cluster that has a leader.
struct Controller {
  std::string host;
  std::string port = "0";
  std::vector<std::string> nodes;
  std::string tres;
};

// A record, an association, or a record joined with one of its associations.
struct Line {
  const pb::RegistryRow* record = &pb::RegistryRow::default_instance();
  const pb::RegistryRow* place = &pb::RegistryRow::default_instance();
  std::size_t indent = 0;
  const Controller* controller = nullptr;

  const pb::RegistryEntry& entry() const { return record->entry(); }
  const pb::Association& association() const { return place->entry().association(); }
  bool has_association() const { return place->entry().has_association(); }
};

using QosIds = std::map<std::string, std::uint32_t>;

// QOSRaw is empty without `qos_ids`, which must outlive the column.
std::optional<ChosenColumn<Line>> find_registry_column(std::string_view name, const Listing& listing,
                                                       const QosIds& qos_ids);

inline constexpr std::string_view kRawQosColumn = "QOSR.aw|QOS_RAW";
inline constexpr std::string_view kNodeColumns = "NodeC.ount|NodeN.ames|TRES";

}  // namespace allot::cli::sacctmgr
