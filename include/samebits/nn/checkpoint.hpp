// The state of a run, saved as an .npz file. docs/specification.md defines the format.
//
// `save` and `load` hold a copy of the whole state. A file of another version is refused. Only
// PyTorch's momentum=None uses `num_batches_tracked`, and has no equivalent here; `save_weights`
// does not write it, and `load_state_dict` does not need it.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/io/checkpoint/arrays.hpp>
#include <samebits/detail/io/checkpoint/parts.hpp>
#include <samebits/detail/prim/xxh64.hpp>
#include <samebits/nn/npz.hpp>
#include <samebits/nn/parameters.hpp>

namespace samebits::nn {

/// Parameters, an optimiser, a pipeline, a tensor, a number, a `std::vector` of numbers, a
/// `std::string` or an `npy_array`.
template <class T>
concept checkpoint_part =
    requires(T& part, detail::npz::saved_arrays& file, detail::npz::changes& pending) {
      detail::npz::prepare_part(file, "", part, pending);
    } && !std::is_const_v<T>;

/// Names the variables that make up the state of a run, and saves or loads them all at once. They
/// must outlive it.
///
/// Bits:        loading restores every bit, and equal states give equal files.
/// Same across: schedule, thread count, compiler and device.
class checkpoint {
 public:
  static constexpr std::int64_t version = detail::npz::checkpoint_version;

  SAMEBITS_API checkpoint() = default;
  SAMEBITS_SPECIAL_MEMBERS(checkpoint);

  /// `name` is new, is not empty and has no slash.
  template <checkpoint_part Part>
  SAMEBITS_API checkpoint& track(const std::string& name, Part& part) {
    check_name("nn::checkpoint::track", name);
    parts_.push_back(
        {name, [name, &part](npz_arrays& out) { detail::npz::save_part(out, name, part); },
         [name, &part](detail::npz::saved_arrays& file, detail::npz::changes& pending) {
           detail::npz::prepare_part(file, name, part, pending);
         }});
    return *this;
  }

  /// Saves a setting, such as a seed or the digest of the data. A file with another is refused.
  SAMEBITS_API checkpoint& require(const std::string& name, npy_array value) {
    check_name("nn::checkpoint::require", name);
    settings_.emplace_back(name, std::move(value));
    return *this;
  }

  /// Replaces the file as `save_npz` does: whole or not at all. It waits for the GPU.
  SAMEBITS_API void save(const std::string& path) const {
    detail::npz::replace_npz("nn::checkpoint::save", path, arrays());
  }

  /// The `samebits::digest` of the file that `save` would write.
  [[nodiscard]] SAMEBITS_API std::uint64_t digest() const {
    return detail::xxh64::of(to_npz_bytes(arrays()));
  }

  /// The file must have every tracked part, with its type and shape, and no other. If it raises
  /// `file_error` or `format_error`, no variable has changed.
  SAMEBITS_API void load(const std::string& path, npz_limits limits = {}) const {
    detail::npz::saved_arrays file{"nn::checkpoint::load", path, limits};
    if (!file.take_version()) {
      file.where().refuse("is not a checkpoint: it has no ", detail::npz::version_name,
                          "; nn::load_weights reads plain arrays");
    }
    for (const auto& [name, value] : settings_) file.take_equal(name, value);
    detail::npz::changes pending;
    for (const tracked& part : parts_) part.prepare(file, pending);
    file.expect_no_more("");
    pending.apply();
  }

 private:
  using tracked = detail::npz::tracked_part;

  [[nodiscard]] SAMEBITS_API npz_arrays arrays() const {
    npz_arrays all;
    all[std::string{detail::npz::version_name}] = version;
    for (const auto& [name, value] : settings_) all[name] = value;
    for (const tracked& part : parts_) part.save(all);
    return all;
  }

  SAMEBITS_API void check_name(const char* call, const std::string& name) const {
    if (name.empty() || name.find('/') != std::string::npos) {
      detail::fail(call, "the name ", detail::npz::in_quotes(name), " is empty or has a slash");
    }
    bool taken = name == detail::npz::version_name;
    for (const tracked& part : parts_) taken = taken || part.name == name;
    for (const auto& setting : settings_) taken = taken || setting.first == name;
    if (taken) detail::fail(call, "the name ", detail::npz::in_quotes(name), " is taken");
  }

  std::vector<std::pair<std::string, npy_array>> settings_;
  std::vector<tracked> parts_;
};

/// Saves each parameter under its own name, and nothing else, as `numpy.savez` would.
template <real T>
SAMEBITS_API void save_weights(const std::string& path, const parameters<T>& weights) {
  npz_arrays arrays;
  for (const parameter<T>& p : weights) arrays[p.name()] = detail::npz::array_of(p.value());
  if (arrays.contains(detail::npz::version_name)) {
    detail::fail("nn::save_weights", "the name ", detail::npz::version_name,
                 " marks a checkpoint; give the parameter another");
  }
  detail::npz::replace_npz("nn::save_weights", path, arrays);
}

/// Loads parameters alone: from a file with an array for each name and no other, or from the `part`
/// of a checkpoint. An error changes nothing. It skips PyTorch's `num_batches_tracked` beside a
/// buffer `running_mean`.
///
/// Bits: the arrays may have floats of any width. Wider ones are rounded to nearest even.
template <real T>
SAMEBITS_API void load_weights(const std::string& path, parameters<T>& weights,
                               const std::string& part = "model", npz_limits limits = {}) {
  detail::npz::saved_arrays file{"nn::load_weights", path, limits};
  const std::string prefix = file.take_version() ? part + '/' : "";
  detail::npz::changes pending;
  for (parameter<T>& p : weights) {
    pending.assign(p.value(),
                   file.take_converted<T>(prefix + p.name(), detail::npz::shape_of(p.value())));
  }
  for (const parameter<T>& p : weights) {
    constexpr std::string_view mean = "running_mean";
    if (!p.is_buffer() || !p.name().ends_with(mean)) continue;
    const std::string count =
        prefix + p.name().substr(0, p.name().size() - mean.size()) + "num_batches_tracked";
    if (file.has(count)) file.take(count);
  }
  file.expect_no_more(prefix);
  pending.apply();
}

}  // namespace samebits::nn
