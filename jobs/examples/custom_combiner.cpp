// custom_combiner JOBS.csv RESULT.csv: each user's core-hours and number of different programs.

#include <fanin/fanin.hpp>
#include <set>

struct Usage {
  fanin::ExactSum hours;
  std::set<std::string> programs;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& hours;
    archive& programs;
  }
};

using Job = std::pair<std::string, double>;  // The program and its hours.

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    if (argc != 3) throw fanin::Error("usage: custom_combiner JOBS.csv RESULT.csv");
    auto jobs = ctx.read_csv<std::string, std::string, double>(argv[1], {"user", "program", "hours"})
                    .map([](const auto& row) {
                      const auto& [user, program, hours] = row;
                      return std::pair(user, Job(program, hours));
                    });

    auto add_job = [](Usage& usage, const Job& job) {
      usage.programs.insert(job.first);
      usage.hours += job.second;
    };
    auto add_usage = [](Usage& usage, Usage more) {
      usage.programs.merge(more.programs);
      usage.hours += more.hours;
    };
    jobs.aggregate_by_key(Usage(), add_job, add_usage)
        .map_values([](const Usage& usage) { return std::pair(usage.hours.value(), usage.programs.size()); })
        .sort_by_key()
        .save_csv(argv[2], {"user", "hours", "programs"});
  });
}
