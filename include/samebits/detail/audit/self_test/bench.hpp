// Where the self test's cases run: a schedule, memory that it can reach, and the answer sheet.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/detail/audit/self_test/answers.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

/// Owns copies of host data, where the schedule can reach them. device.cuh has the GPU's.
template <class Schedule>
class memory {
 public:
  explicit memory(const Schedule& /*how*/) {}

  void* copy_in(std::span<const std::byte> bytes) {
    return blocks_.emplace_back(bytes.begin(), bytes.end()).data();
  }

  static void copy_out(std::span<const std::byte> from, void* to) {
    std::memcpy(to, from.data(), from.size());
  }

 private:
  std::vector<std::vector<std::byte>> blocks_;
};

template <class Schedule>
class bench {
 public:
  bench(const Schedule& how, answer_sheet& sheet)
      : tree(42, how), exactly(42, how), memory_(how), sheet_(sheet) {}

  context<philox4x32, fixed_tree, Schedule> tree;
  context<philox4x32, exact, Schedule> exactly;

  template <class Values, class T = typename Values::value_type>
  std::span<const T> input(const Values& values) {
    return {static_cast<const T*>(memory_.copy_in(std::as_bytes(std::span{values}))),
            values.size()};
  }

  template <class T>
  std::span<T> zeros(std::size_t size) {
    return {static_cast<T*>(zero_bytes(size * sizeof(T))), size};
  }

  /// Waits for `results`, which came from `zeros`.
  template <class T>
  void read(std::span<T> results, void* to) {
    memory_.copy_out(std::as_bytes(results), to);
  }

  template <class T>
  void answer(std::string_view name, std::span<T> results) {
    answer_bytes(name, std::as_bytes(results));
  }

  /// For a value on the host.
  template <class T>
  void answer_with(std::string_view name, const T& value) {
    sheet_.write(name, std::as_bytes(std::span{&value, 1}));
  }

 private:
  [[gnu::noinline]] void* zero_bytes(std::size_t size) {
    return memory_.copy_in(std::vector<std::byte>(size));
  }

  [[gnu::noinline]] void answer_bytes(std::string_view name, std::span<const std::byte> results) {
    std::vector<std::byte> bytes(results.size());
    memory_.copy_out(results, bytes.data());
    sheet_.write(name, bytes);
  }

  memory<Schedule> memory_;
  answer_sheet& sheet_;
};

}  // namespace samebits::SAMEBITS_DETAIL::self_test
