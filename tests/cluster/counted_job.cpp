// The job whose calls test_growth.py counts. It works in the folder job/, and prints its answers.
//   counted_job PARTITIONS

#include <iostream>

#include "fanin/fanin.hpp"
#include "io/hdf5_module.hpp"

namespace {

void run(int partitions) {
  const fanin::Context ctx(MPI_COMM_WORLD, {.metrics = "job/metrics.json", .checkpoint_seconds = 0});
  // A variance keeps ranks from stealing splits, so the counts do not depend on timing.
  const std::uint64_t groups = ctx.read_table({"job/in"}, {.partitions = partitions})
                                   .group_by({"key"}, {"count", "var:value"})
                                   .save("job/out.csv/", {.overwrite = true, .checkpoint = "job/saved"});
  // Each partition takes several blocks.
  const auto stored = ctx.range(0, std::int64_t{20'000} * ctx.size(), ctx.size()).checkpoint("job/stored.h5");
  const auto elements = stored.count();
  ctx.write_metrics();
  if (ctx.rank() == 0) std::cout << groups << ' ' << elements << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  // Checkpoints use HDF5 for their headers alone. If it starts before MPI, it never calls MPI.
  fanin::io::hdf5_module().read_header("");
  MPI_Init(&argc, &argv);
  run(std::stoi(argv[1]));
  MPI_Finalize();
}
