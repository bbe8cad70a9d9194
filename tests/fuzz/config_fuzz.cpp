// The input is a slurm.conf, then optionally gres.conf, topology.conf, cgroup.conf, job_container.conf,
// allot.conf and slurmdbd.conf, each after a form feed.

#include "base/hostlist.h"
#include "base/text.h"
#include "config/load.h"
#include "config/node_index.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view text = fuzz::as_text(data, size);
  if (fuzz::may_expand_greatly(text)) return 0;
  std::vector<std::string_view> files = split(text, '\f');
  files.resize(7);
  const auto loaded =
      config::load_text(files[0], files[1], files[2], {files[3], files[4], files[5], files[6]});
  if (!loaded) {
    const std::string& message = loaded.error().message;
    ALLOT_ASSERT(message.substr(0, message.find(':')).ends_with(".conf"));
    return 0;
  }
  const std::vector<pb::NodeSpec>& nodes = loaded->config.nodes;
  const config::NodeIndex index(nodes);
  ALLOT_ASSERT(std::ranges::is_sorted(nodes, natural_less, &pb::NodeSpec::name));
  for (const pb::NodeSpec& node : nodes) {
    ALLOT_ASSERT(node.cpus() > 0);
    ALLOT_ASSERT(node.sockets() * node.cores_per_socket() * node.threads_per_core() % node.cpus() == 0);
    for (const pb::GresSpec& gres : node.gres()) {
      ALLOT_ASSERT(gres.files().empty() || std::cmp_equal(gres.files_size(), gres.count()));
    }
  }
  for (const pb::Partition& partition : loaded->config.partitions)
    ALLOT_ASSERT(index.resolve(partition.nodes()));
  for (const pb::Topology::Switch& each : loaded->config.topology.switches())
    ALLOT_ASSERT(index.resolve(each.nodes()));
  return 0;
}
