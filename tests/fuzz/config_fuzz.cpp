// The input is a slurm.conf, then optionally a form feed and a gres.conf.

#include "base/hostlist.h"
#include "config/gres.h"
#include "config/load.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view text = fuzz::as_text(data, size);
  if (fuzz::may_expand_greatly(text)) return 0;
  const std::string_view slurm_conf = text.substr(0, text.find('\f'));
  auto loaded = config::load_text(slurm_conf);
  if (!loaded) {
    ALLOT_ASSERT(loaded.error().message.starts_with("slurm.conf"));
    return 0;
  }
  std::vector<pb::NodeSpec>& nodes = loaded->config.nodes;
  const config::NodeIndex index(nodes);
  config::Findings findings;
  const auto gres_conf =
      config::parse_lines(text.substr(slurm_conf.size()), findings.add_file("gres.conf"), findings);
  config::read_gres_conf(gres_conf, index, nodes, findings);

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
  return 0;
}
