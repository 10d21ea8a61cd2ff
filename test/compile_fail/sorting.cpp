// Mistakes with the sorts and sample_tokens that must not compile, each with the start of its
// message.
#include <vector>

#include <samebits/algorithm/sample_tokens.hpp>
#include <samebits/algorithm/sort.hpp>

namespace sb = samebits;

void sorting(std::vector<float>& x, std::vector<double>& y, std::vector<int>& ids) {
  const sb::context<> ctx;
  // error: the sorted values must be writable, and have the input's type
  sb::sort(ctx, x, y);
  // error: the positions must be writable integers
  sb::argsort(ctx, x, y);
  // error: streams must hold a samebits::rng for each row
  sb::sample_tokens(ctx, x, ids, ids, ids);
}
