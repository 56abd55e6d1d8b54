// kmers K FILE.fasta...: how many k-mers occur once, twice, and so on. It shows `generate` as the source
// for a file format that fanin does not know.

#include <fanin/fanin.hpp>
#include <fstream>

/// Emits each run of `k` bases, two bits to a base. A run may cross lines, but not records or unknown bases.
void read_kmers(const std::string& path, int k, fanin::Emitter<std::pair<std::uint64_t, long>>& emit) {
  std::ifstream file(path);
  if (!file) throw fanin::Error("cannot open " + path);
  std::uint64_t kmer = 0;
  int length = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('>')) line = "N";
    for (const char letter : line) {
      if (letter == '\r') continue;
      const std::size_t base = std::string_view("ACGTacgt").find(letter);
      length = base == std::string_view::npos ? 0 : std::min(length + 1, k);
      kmer = (kmer << 2 | base % 4) & ~std::uint64_t{0} >> (64 - 2 * k);
      if (length == k) emit({kmer, 1});
    }
  }
  if (file.bad()) throw fanin::Error("cannot read " + path);
}

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    const int k = argc > 2 ? std::atoi(argv[1]) : 0;
    if (k < 1 || k > 32) throw fanin::Error("usage: kmers K FILE.fasta..., with K from 1 to 32");
    auto kmers = ctx.generate<std::pair<std::uint64_t, long>>(
        argc - 2, [&](int index, auto& emit) { read_kmers(argv[2 + index], k, emit); });

    auto spectrum = kmers.reduce_by_key(std::plus{})
                        .map([](const auto& counted) { return std::pair(counted.second, 1L); })
                        .reduce_by_key(std::plus{})
                        .collect();
    std::sort(spectrum.begin(), spectrum.end());
    if (ctx.rank() != 0) return;
    for (const auto& [times, count] : spectrum) std::cout << times << ' ' << count << '\n';
  });
}
