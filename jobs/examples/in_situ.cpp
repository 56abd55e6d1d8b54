// in_situ: a toy simulation that owns MPI, and after each step finds the mass and velocity in each cell.

#include <fanin/fanin.hpp>
#include <span>

struct Particle {
  double position;
  double velocity;
  double mass;
};

/// The mass in each of four cells. The particles are read where they lie.
std::vector<std::pair<int, double>> mass_by_cell(const fanin::Context& ctx, std::span<const Particle> own) {
  return ctx.from_local(own)
      .map([](const Particle& particle) { return std::pair(int(particle.position * 4), particle.mass); })
      .aggregate_by_key(fanin::ExactSum(), std::plus{}, std::plus{})
      .map_values([](const fanin::ExactSum& mass) { return mass.value(); })
      .collect();
}

/// The mass-weighted mean velocity in each cell, in the order of the cells.
std::vector<double> velocity_by_cell(const fanin::Context& ctx, std::span<const Particle> own) {
  return ctx
      .from_arrays({{"x", {own, &Particle::position}},
                    {"v", {own, &Particle::velocity}},
                    {"m", {own, &Particle::mass}}})
      .group_by({"cell=floor(x*4)"}, {"v=mean:v@m"}, {.sort = true})
      .collect()
      .column<double>("v");
}

void simulate(MPI_Comm comm) {
  const fanin::Context ctx(comm, {.memory = 64 << 20});
  std::vector<Particle> particles;
  for (int i = ctx.rank(); i < 1024; i += ctx.size()) particles.push_back({i / 4096.0, i % 2 * 0.25, 0.5});

  for (int step = 1; step <= 3; ++step) {
    for (Particle& particle : particles) particle.position += particle.velocity;
    auto cells = mass_by_cell(ctx, particles);
    std::sort(cells.begin(), cells.end());
    const std::vector<double> velocities = velocity_by_cell(ctx, particles);
    if (ctx.rank() != 0) continue;
    for (std::size_t i = 0; const auto& [cell, mass] : cells)
      std::cout << "step " << step << ", cell " << cell << ": " << mass << " at " << velocities[i++] << '\n';
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  simulate(MPI_COMM_WORLD);  // Any communicator will do.
  MPI_Finalize();
}
