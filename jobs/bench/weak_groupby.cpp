// weak_groupby FOLDER: the group-by of the weak-scaling study in docs/scaling.md. It reads the tables that
// `fanin generate table` makes, and groups by file and id, so its groups grow with the input. It prints their
// number and their totals.

#include <fanin/fanin.hpp>
#include <iostream>

// It does without `fanin::run`, whose signal handlers simulated ranks would have to share.
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    if (argc != 2) throw fanin::Error("usage: weak_groupby FOLDER");
    const fanin::Context ctx(MPI_COMM_WORLD);
    const fanin::CollectedTable totals =
        ctx.read_table({argv[1]})
            .group_by({"file()", "id3"}, {"rows=count", "v1=sum:v1", "v3=mean:v3"})
            .group_by({}, {"groups=count", "rows=sum:rows", "v1=sum:v1", "v3=sum:v3"})
            .collect();
    if (ctx.rank() == 0) {
      for (const char* name : {"groups", "rows", "v1"})
        std::cout << totals.column<std::int64_t>(name).at(0) << ' ';
      std::cout << totals.column<double>("v3").at(0) << '\n';
    }
    ctx.write_metrics();
  } catch (const std::exception& error) {
    std::cerr << "weak_groupby: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
