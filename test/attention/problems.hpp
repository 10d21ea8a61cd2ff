// Attention's seeded problems, and their calls on a golden::platform of the host or the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/attention.hpp>

#include "matmul/stored.hpp"
#include "reference/attention.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace attention_test {

namespace sb = samebits;

template <class T>
using problem = reference::attention_problem<T>;

/// From 1/8 to below 2 in size, with `digits` significant bits. Every format holds 8.
template <class T>
std::vector<T> values(std::size_t n, std::uint64_t seed, int digits = 53) {
  using format = test::special<T>;
  const int dropped = digits > format::fraction_bits ? 0 : format::fraction_bits + 1 - digits;
  std::vector<T> all = test::with_exponents<T>(n, seed, format::bias - 3, format::bias);
  for (T& x : all) x = test::from_bits<T>(test::bits_of(x).bits >> dropped << dropped);
  return all;
}

template <class T>
std::size_t rows_of(const problem<T>& p) {
  return p.batches * p.heads * p.queries;
}

/// `p`, which has its sizes and options, with queries, keys and values.
template <class T>
problem<T> filled(problem<T> p, std::uint64_t seed = 1, int digits = 53) {
  const std::size_t keys = p.batches * p.key_heads * p.keys;
  p.q = values<T>(rows_of(p) * p.width, 3 * seed, digits);
  p.k = values<T>(keys * p.width, 3 * seed + 1, digits);
  p.v = values<T>(keys * p.value_width, 3 * seed + 2, digits);
  for (std::size_t b = p.seeds.size(); b < p.batches; ++b) p.seeds.push_back(seed + b);
  return p;
}

/// How a problem's tensors lie in memory.
struct storage {
  /// The axes from the outermost in, of the queries' tensors and of the keys'.
  sb::per_axis<> query_order{0, 1, 2, 3};
  sb::per_axis<> key_order{0, 1, 2, 3};
  sb::per_axis<> score_order{0, 1, 2, 3};
  std::size_t step = 1;       ///< of the innermost axis
  std::size_t page_size = 0;  ///< or no pages
};

/// A tensor on the platform, with NaN in its gaps.
template <class Stored, class Platform>
class placed {
  using T = sb::arithmetic_t<Stored>;

 public:
  /// Without `elements`, it is all gaps.
  [[gnu::noinline]] placed(const Platform& on, const std::vector<T>& elements,
                           const sb::per_axis<>& shape, const sb::per_axis<>& order,
                           std::size_t step)
      : shape_(shape), strides_(shape) {
    for (std::size_t i = 4; i-- > 0; step *= shape[order[i]]) strides_[order[i]] = step;
    std::vector<Stored> spread(step, test::with_bits<Stored>(~std::uint64_t{0}));
    for (std::size_t i = 0; i < elements.size(); ++i) spread[place_of(i)] = Stored(elements[i]);
    array_ = on.array(spread);
  }

  [[gnu::noinline]] sb::tensor_view<Stored> view() { return {array_.data(), shape_, strides_}; }

  [[nodiscard]] std::vector<T> read(const Platform& on) const {
    const std::vector<Stored> spread = on.read(array_);
    std::vector<T> elements(shape_[0] * shape_[1] * shape_[2] * shape_[3]);
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = T(spread[place_of(i)]);
    return elements;
  }

 private:
  [[nodiscard]] std::size_t place_of(std::size_t index) const {
    std::size_t place = 0;
    for (std::size_t i = 4; i-- > 0; index /= shape_[i]) place += index % shape_[i] * strides_[i];
    return place;
  }

  sb::per_axis<> shape_;
  sb::per_axis<> strides_;
  decltype(Platform::array(std::vector<Stored>{})) array_;
};

/// A problem on the platform. The keys and values are stored as `Cache`, and the rest as `Stored`.
/// Its members stay out of line, which keeps the tests quick to compile.
template <class Stored, class Cache, class Platform>
class call {
  using T = sb::arithmetic_t<Stored>;
  template <class Element>
  using array = decltype(Platform::array(std::vector<Element>{}));

 public:
  [[gnu::noinline]] call(const Platform& on, const problem<T>& p, const storage& how = {})
      : on_(on),
        p_(p),
        how_(how),
        table_(how.page_size == 0 ? 0 : (p.keys + how.page_size - 1) / how.page_size),
        q_(by_query(p.q, p.width)),
        k_(by_key(p.k, p.width)),
        v_(by_key(p.v, p.value_width)),
        bias_(by_score(p.bias, !p.bias.empty())),
        mask_(on.array(p.mask)),
        query_lengths_(on.array(p.query_lengths)),
        streams_(on.array(std::vector<sb::rng<>>(p.seeds.begin(), p.seeds.end()))) {
    std::vector<std::int64_t> lengths(p.key_lengths.begin(), p.key_lengths.end());
    if (how.page_size != 0) lengths.resize(p.batches, static_cast<std::int64_t>(p.keys));
    key_lengths_ = on.array(lengths);
    std::vector<std::int32_t> pages(p.batches * table_);
    for (std::size_t i = 0; i < pages.size(); ++i) {
      const bool is_used = i % table_ * how.page_size < std::size_t(lengths[i / table_]);
      pages[i] = is_used ? static_cast<std::int32_t>(page_of(i)) : -1;
    }
    pages_ = on.array(pages);
  }

  [[gnu::noinline]] ~call() = default;

  call(const call&) = delete;
  call& operator=(const call&) = delete;

  /// A mask or a bias needs pages that the keys fill.
  [[gnu::noinline]] sb::attention_options options() {
    sb::attention_options o{p_.causal, p_.offset, p_.window, p_.scale};
    const sb::per_axis<> scores{p_.batches, p_.heads, p_.queries, p_.keys};
    if (!p_.mask.empty()) o.mask = sb::tensor_view{mask_, scores};
    if (!p_.bias.empty()) o.bias = bias_.view();
    if (!query_lengths_.empty()) o.query_lengths = query_lengths_;
    if (!key_lengths_.empty()) o.key_lengths = key_lengths_;
    if (how_.page_size != 0) o.pages = sb::tensor_view{pages_, {p_.batches, table_}};
    o.dropout = p_.dropout;
    o.streams = streams_;
    return o;
  }

  std::vector<T> forward() { return forward(options()); }

  [[gnu::noinline]] std::vector<T> forward(const sb::attention_options& with) {
    auto out = by_query({}, p_.value_width);
    sb::attention(on_.context(), q_.view(), k_.view(), v_.view(), out.view(), with);
    return out.read(on_);
  }

  /// The bias's gradient is there if the problem has a bias.
  reference::attention_gradients<T> backward(const std::vector<T>& out,
                                             const std::vector<T>& out_gradient) {
    auto y = by_query(out, p_.value_width);
    auto dy = by_query(out_gradient, p_.value_width);
    auto dq = by_query({}, p_.width);
    auto dk = by_key({}, p_.width);
    auto dv = by_key({}, p_.value_width);
    auto dbias = by_score({}, !p_.bias.empty());
    if (p_.bias.empty()) {
      sb::attention_gradient(on_.context(), q_.view(), k_.view(), v_.view(), y.view(), dy.view(),
                             dq.view(), dk.view(), dv.view(), options());
    } else {
      sb::attention_gradient(on_.context(), q_.view(), k_.view(), v_.view(), y.view(), dy.view(),
                             dq.view(), dk.view(), dv.view(), dbias.view(), options());
    }
    return {dq.read(on_), dk.read(on_), dv.read(on_), dbias.read(on_)};
  }

 private:
  /// The sequences' pages take turns, from the last one down.
  [[nodiscard]] std::size_t page_of(std::size_t entry) const {
    return p_.batches * table_ - 1 - (entry % table_ * p_.batches + entry / table_);
  }

  [[nodiscard, gnu::noinline]] placed<Stored, Platform> by_query(const std::vector<T>& x,
                                                                 std::size_t width) const {
    return {on_, x, {p_.batches, p_.heads, p_.queries, width}, how_.query_order, how_.step};
  }

  [[nodiscard, gnu::noinline]] placed<Stored, Platform> by_score(const std::vector<T>& x,
                                                                 bool is_there) const {
    const sb::per_axis<> shape{is_there ? p_.batches : 0, p_.heads, p_.queries, p_.keys};
    return {on_, x, shape, how_.score_order, how_.step};
  }

  [[nodiscard, gnu::noinline]] placed<Cache, Platform> by_key(const std::vector<T>& x,
                                                              std::size_t width) const {
    const std::size_t size = how_.page_size;
    const std::size_t heads = p_.key_heads;
    if (size == 0) return {on_, x, {p_.batches, heads, p_.keys, width}, how_.key_order, how_.step};
    std::vector<T> paged(p_.batches * table_ * heads * size * width,
                         test::from_bits<T>(test::special<T>::nan));
    for (std::size_t i = 0; i < x.size(); ++i) {
      const std::size_t j = i / width % p_.keys;
      const std::size_t head = i / width / p_.keys;
      const std::size_t page = page_of(head / heads * table_ + j / size);
      paged[((page * heads + head % heads) * size + j % size) * width + i % width] = x[i];
    }
    return {on_, paged, {p_.batches * table_, heads, size, width}, how_.key_order, how_.step};
  }

  const Platform& on_;
  problem<T> p_;
  storage how_;
  std::size_t table_;
  placed<Stored, Platform> q_;
  placed<Cache, Platform> k_;
  placed<Cache, Platform> v_;
  placed<Stored, Platform> bias_;
  array<std::uint8_t> mask_;
  array<std::int32_t> query_lengths_;
  array<sb::rng<>> streams_;
  array<std::int64_t> key_lengths_;
  array<std::int32_t> pages_;
};

}  // namespace attention_test
