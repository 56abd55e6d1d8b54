#include <csignal>

#include "job.hpp"
#include "program.hpp"

int main(int argc, char** argv) {
  // With these signals ignored, a closed pipe or a file-size limit makes the write fail, so we can report it
  // and clean up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  using namespace fanin::jobs;
  return run_program(argc, argv, [](const Command& program) {
    add_groupby(program);
    add_transform(program);
    add_select(program);
    add_wordcount(program);
    add_stats(program);
    add_logreg(program);
    add_kmeans(program);
    add_schema(program);
    add_generate(program);
  });
}
