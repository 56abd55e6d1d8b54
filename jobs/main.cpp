#include <csignal>

#include "job.hpp"
#include "program.hpp"

int main(int argc, char** argv) {
  // A closed pipe and a file-size limit become errors of the write, which are reported and cleaned up after.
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
