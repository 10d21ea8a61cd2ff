// Writes one line of tab-separated counts for each launch.
#include <fcntl.h>
#include <unistd.h>

#include "machine.hpp"
#include "options.hpp"

namespace ptxsim {

void reportStats(const Launch& launch) {
  static int file = -1;
  std::string text;
  if (file < 0) {
    const std::string& path = options().stats;
    file = path == "-" ? STDERR_FILENO
                       : open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) die("cannot write to " + path);
    if (path == "-" || lseek(file, 0, SEEK_END) <= 0)
      text =
          "kernel\tgrid\tblock\twarp_instructions\tglobal_load_bytes\tglobal_store_bytes\tsectors\t"
          "shared_accesses\tshuffles\tglobal_atomics\tlocal_accesses\tapprox_instructions\n";
  }
  const Stats& s = launch.stats;
  text += launch.kernel->name;
  for (const Dim3& d : {launch.grid, launch.block}) text += format("\t%u,%u,%u", d[0], d[1], d[2]);
  for (u64 count : {s.instructions, s.loadBytes, s.storeBytes, s.sectors, s.sharedAccesses,
                    s.shuffles, s.globalAtomics, s.localAccesses, s.approximations})
    text += format("\t%lu", count);
  text += '\n';
  if (write(file, text.data(), text.size()) < 0) die("cannot write the statistics");
}

}  // namespace ptxsim
