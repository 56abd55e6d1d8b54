#include <fanin/fanin.hpp>
#include <iostream>

// Reads snap/ and writes profile.nc, in the working directory.
int main(int argc, char** argv) {
  return fanin::run(argc, argv, [](fanin::Context& ctx) {
    fanin::Table gas = ctx.read_table({"snap/"}, {.table = "/PartType0"});
    gas.let("r", "hypot(Coordinates[0]-50,Coordinates[1]-50)")
        .where("r<5")
        .group_by({"ring=bin(r,0.1)"}, {"count", "T=mean:Temperatures@Masses"})
        .save("profile.nc");

    std::vector<int> cell{ctx.rank(), 0};
    std::vector<double> mass{1, 0.5};
    auto cells = ctx.from_arrays({{"cell", std::span(cell)}, {"m", std::span(mass)}})
                     .group_by({"cell"}, {"m=sum:m"})
                     .order_by({"cell"})
                     .collect();
    std::vector<double> masses = cells.column<double>("m");
    if (ctx.rank() == 0) std::cout << masses.size() << " cells, the first of mass " << masses.front() << "\n";
  });
}
