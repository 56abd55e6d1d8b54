// tables: joins a list of jobs to their projects, and reports on it in several ways.

#include <fanin/fanin.hpp>

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    if (argc != 5) throw fanin::Error("usage: tables JOBS PROJECTS FACULTIES.csv WORDS.csv");

    fanin::Table jobs = ctx.read_table(argv[1])
                            .join(ctx.read_table(argv[2]), {.on = "project"})
                            .let("hours", "cores*seconds(elapsed)/3600")
                            .where("hours>0")
                            .select({"user", "faculty", "title", "hours"})
                            .cache();

    jobs.group_by({"faculty"}, {"jobs=count", "hours=sum:hours"}).order_by({"faculty"}).save(argv[3]);

    fanin::CollectedTable best = jobs.group_by({"user"}, {"hours=sum:hours"})
                                     .transform({}, {"all=sum:hours"})
                                     .select({"user", "share=hours/all"})
                                     .order_by({"share:desc"})
                                     .limit(2)
                                     .collect();
    const auto users = best.column<std::string>("user");
    const auto shares = best.column<double>("share");
    for (std::size_t i = 0; ctx.rank() == 0 && i < best.size(); ++i)
      std::cout << users[i] << ' ' << shares[i] << '\n';

    jobs.rows<std::string, double>({"title", "hours"})
        .flat_map<std::pair<std::string, double>>([](const auto& job, auto& emit) {
          const auto& [title, hours] = job;
          for (std::string_view word : fanin::words(title)) emit.emplace(word, hours);
        })
        .to_table({"word", "hours"})
        .group_by({"word"}, {"hours=sum:hours"}, {.sort = true})
        .save(argv[4]);
  });
}
