// tf.random.uniform and its kin, which start from a global seed and an op seed.
//
// `eager` keeps about 80 bytes for each op seed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/shuffles.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/calls.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/maps.hpp>
#include <samebits/detail/ops/frameworks/twister.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// The `seed` and `seed2` attributes of a random op.
struct tf_seed_pair {
  std::uint32_t global;
  std::uint32_t op;

  [[nodiscard]] tf_stream stream() const noexcept { return {{global, 0}, {0, 0, op, 0}}; }
};

inline constexpr std::uint32_t tf_seed_modulus = 0x7fffffff;

/// Stands in for the global seed when there is none.
inline constexpr std::uint32_t tf_default_global_seed = 87654321;

/// The remainder is never negative, as in Python.
template <integer Seed>
constexpr std::uint32_t tf_reduced_seed(Seed seed) noexcept {
  const auto rest = static_cast<std::uint32_t>(magnitude_of(seed) % tf_seed_modulus);
  return is_negative(seed) && rest != 0 ? tf_seed_modulus - rest : rest;
}

/// TensorFlow keeps the pair (0, 0) to mean "unseeded".
template <integer Seed>
constexpr tf_seed_pair tf_seeds(std::optional<std::uint32_t> global, Seed op_seed) noexcept {
  const std::uint32_t op = tf_reduced_seed(op_seed);
  return {global.value_or(tf_default_global_seed), global == 0U && op == 0 ? tf_seed_modulus : op};
}

[[noreturn]] inline void tf_fail_unseeded(const char* call) {
  fail(call,
       "there is neither a global seed nor an op seed, so TensorFlow's numbers differ on every "
       "run; give one of them");
}

/// `tf.random.shuffle`. Returns how many blocks it used.
template <class X>
std::uint64_t tf_shuffle(const tf_stream& stream, X& x) {
  const auto view = host_view(x);
  checked_at_most("tensorflow::shuffle", "the size of x", view.size(), highest<std::uint32_t>);
  shuffle_forward(tf_words<std::uint32_t>{stream}, view);
  return (view.size() + 2) / 4;
}

/// The calls of `tf_calls`, and `shuffle`.
template <class Self>
class tf_op_calls : public tf_calls<tf_op_calls<Self>> {
 public:
  /// `tf.random.shuffle`, in place. Each swap depends on those before it, so it runs on the host.
  template <swappable_range X>
  void shuffle(X&& x) {
    run(tf_kernel::id<X>(tf_kernel::op::shuffle),
        [&](const tf_stream& stream) { return tf_shuffle(stream, x); });
  }

 private:
  friend Self;
  friend class tf_calls<tf_op_calls>;

  tf_op_calls() = default;

  template <class Use>
  void run(int kernel, const Use& use) {
    static_cast<Self&>(*this).run_kernel(kernel, use);
  }
};

}  // namespace SAMEBITS_DETAIL

namespace tensorflow {

/// One random op of a `graph`. Each call is one run of it, and continues its stream.
class random_op : public detail::tf_op_calls<random_op> {
 private:
  friend class graph;
  friend class detail::tf_op_calls<random_op>;

  SAMEBITS_API explicit random_op(detail::tf_seed_pair seeds) noexcept : stream_(seeds.stream()) {}

  template <class Use>
  SAMEBITS_API void run_kernel(int /*kernel*/, const Use& use) {
    stream_.skip_blocks(use(stream_));
  }

  detail::tf_stream stream_;
};

/// A `tf.function` as it is traced, or a `tf.Graph`. Make its ops in the order that Python did.
class graph {
 public:
  /// Without a global seed.
  SAMEBITS_API graph() = default;

  template <integer Seed>
  SAMEBITS_API explicit graph(Seed global_seed) noexcept
      : global_(detail::tf_reduced_seed(global_seed)) {}

  /// An op without `seed=`. Its op seed is the number of such ops before it.
  [[nodiscard]] SAMEBITS_API random_op op() {
    if (!global_) detail::tf_fail_unseeded("tensorflow::graph::op");
    return op(unseeded_ops_++);
  }

  template <integer Seed>
  [[nodiscard]] SAMEBITS_API random_op op(Seed seed) const noexcept {
    return random_op{detail::tf_seeds(global_, seed)};
  }

 private:
  std::optional<std::uint32_t> global_;
  std::uint64_t unseeded_ops_ = 0;
};

/// The order of `Dataset.shuffle`, from `eager::dataset_shuffle`.
class shuffled_dataset {
 public:
  /// Puts `x`, the dataset's elements, in the order of the given iteration, the first being 0.
  template <integer Epoch, detail::swappable_range X>
  SAMEBITS_API void shuffle(Epoch epoch, X&& x) const {
    const std::uint64_t e = detail::checked_size("tensorflow::shuffled_dataset", "epoch", epoch);
    detail::tf_seed_pair seeds = seeds_;
    if (reshuffle_) {
      const auto block = seeds_.stream().block(e / 2);
      seeds = {block[e % 2 * 2], block[e % 2 * 2 + 1]};
    }
    detail::shuffle_forward(detail::tf_words<std::uint32_t>{seeds.stream()}, detail::host_view(x),
                            buffer_size_);
  }

 private:
  friend class eager;

  template <integer Size>
  SAMEBITS_API shuffled_dataset(detail::tf_seed_pair seeds, Size buffer_size, bool reshuffle)
      : seeds_(seeds), buffer_size_(detail::to_uint64(buffer_size)), reshuffle_(reshuffle) {
    if (buffer_size < 1) {
      detail::fail("tensorflow::dataset_shuffle", "buffer_size is ", buffer_size,
                   "; it must be at least 1");
    }
  }

  detail::tf_seed_pair seeds_;
  std::size_t buffer_size_;
  bool reshuffle_;
};

/// Eager mode from `tf.random.set_seed` on. Its calls are those without `seed=`, each of which
/// takes a new op seed; `with_seed(s)` has the same calls with `seed=s`.
///
/// As in TensorFlow, calls with the same op, element type and op seed continue one stream, even
/// where op seeds agree by chance. So it keeps a small record for each, until `set_seed`.
class eager : public detail::tf_op_calls<eager> {
 public:
  /// Refers to the `eager` that made it.
  class seeded : public detail::tf_op_calls<seeded> {
   public:
    template <integer Size>
    [[nodiscard]] SAMEBITS_API shuffled_dataset
    dataset_shuffle(Size buffer_size, bool reshuffle_each_iteration = true) const {
      return {seeds(), buffer_size, reshuffle_each_iteration};
    }

   private:
    friend class eager;
    friend class detail::tf_op_calls<seeded>;

    SAMEBITS_API seeded(eager& owner, std::uint32_t seed) noexcept : owner_(&owner), seed_(seed) {}

    [[nodiscard]] SAMEBITS_API detail::tf_seed_pair seeds() const noexcept {
      return detail::tf_seeds(owner_->global_, seed_);
    }

    template <class Use>
    SAMEBITS_API void run_kernel(int kernel, const Use& use) {
      const detail::tf_seed_pair pair = seeds();
      const auto entry = owner_->kernels_.try_emplace({kernel, pair.op}, pair.stream()).first;
      entry->second.skip_blocks(use(entry->second));
    }

    eager* owner_;
    std::uint32_t seed_;
  };

  /// Without a global seed.
  SAMEBITS_API eager() = default;

  template <integer Seed>
  SAMEBITS_API explicit eager(Seed global_seed) {
    set_seed(global_seed);
  }

  /// Starts every stream again.
  template <integer Seed>
  SAMEBITS_API void set_seed(Seed global_seed) {
    global_ = detail::tf_reduced_seed(global_seed);
    op_seeds_ = detail::twister::seeded_as_python(detail::magnitude_of(global_seed));
    kernels_.clear();
    draw_op_seed();
  }

  template <integer Seed>
  [[nodiscard]] SAMEBITS_API seeded with_seed(Seed seed) & noexcept {
    return {*this, detail::tf_reduced_seed(seed)};
  }

  /// `Dataset.shuffle(buffer_size, reshuffle_each_iteration=...)`.
  template <integer Size>
  [[nodiscard]] SAMEBITS_API shuffled_dataset
  dataset_shuffle(Size buffer_size, bool reshuffle_each_iteration = true) {
    const shuffled_dataset order = next_op().dataset_shuffle(buffer_size, reshuffle_each_iteration);
    draw_op_seed();
    return order;
  }

 private:
  friend class detail::tf_op_calls<eager>;

  [[nodiscard]] SAMEBITS_API seeded next_op() {
    if (!global_) detail::tf_fail_unseeded("tensorflow::eager");
    return with_seed(next_op_seed_);
  }

  /// The seed is drawn one call ahead, so that a call that fails does not use it up.
  SAMEBITS_API void draw_op_seed() {
    do {
      next_op_seed_ = op_seeds_.next32();
    } while (next_op_seed_ > detail::tf_seed_modulus);
  }

  template <class Use>
  SAMEBITS_API void run_kernel(int kernel, const Use& use) {
    next_op().run_kernel(kernel, use);
    draw_op_seed();
  }

  std::optional<std::uint32_t> global_;
  detail::twister op_seeds_{0};
  std::uint32_t next_op_seed_ = 0;
  std::map<std::pair<int, std::uint32_t>, detail::tf_stream> kernels_;  // by kernel and op seed
};

}  // namespace tensorflow
}  // namespace samebits
