// The round of any number of sums, as a `sum_plan` lays it out.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/mpi/round.hpp>
#include <samebits/detail/mpi/sum_plan.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What stands for some elements of a sum. There is no race to win between ranks, so fast_atomic
/// takes the tree. Integers are exact in it.
template <class Reduction, class T>
struct partial_sum : std::type_identity<T> {};
template <real T>
struct partial_sum<exact, T> : std::type_identity<wide_sum<T>> {};

/// A part is rows and then the signature's digest, which the rows that come next overwrite.
template <number T, class Part>
class sum_table final : public round_work {
  static constexpr bool is_tree = std::same_as<Part, T>;

 public:
  explicit sum_table(const sum_plan& plan) noexcept
      : joins_(is_tree ? plan.in_order : plan.in_any_order) {}

  /// Within `attempt`. Returns the table, whose first rows are for this rank to fill.
  Part* make_room(std::size_t columns, std::uint64_t digest) {
    constexpr std::size_t spare = divide_up(sizeof digest, sizeof(Part));
    const std::size_t table = joins_.rows * columns + spare;
    const std::size_t outbox = joins_.sent.size() * columns + spare;
    const std::size_t totals = divide_up(columns * sizeof(T), sizeof(Part)) + spare;
    table_ = memory_.emplace(executor{}, table + outbox + totals).data();
    outbox_ = table_ + table;
    totals_ = reinterpret_cast<std::byte*>(outbox_ + outbox);
    columns_ = columns;
    digest_ = digest;
    return table_;
  }

  /// After the round: a `T` for each column.
  [[nodiscard]] const std::byte* totals() const noexcept { return totals_; }

  void* room(std::size_t link, std::size_t size) noexcept override {
    if (table_ == nullptr) return nullptr;
    if (link == route::above) return size == answer_size() ? totals_ : nullptr;
    const join_plan::block& block = joins_.received[link];
    return size == bytes_of(block.rows) + sizeof digest_ ? row(block.first) : nullptr;
  }

  bool take(std::size_t link, std::size_t /*size*/) override {
    if (link == route::above) return true;
    const void* const end = row(joins_.received[link].first + joins_.received[link].rows);
    return std::memcmp(end, &digest_, sizeof digest_) == 0;
  }

  std::span<const std::byte> part() override {
    join(joins_.before_sending);
    Part* to = outbox_;
    if (columns_ == 1) {
      for (const local_index sent : joins_.sent) *to++ = table_[sent];
    } else {
      for (const local_index sent : joins_.sent) {
        std::memcpy(to, row(sent), bytes_of(1));
        to += columns_;
      }
    }
    std::memcpy(static_cast<void*>(to), &digest_, sizeof digest_);
    return {reinterpret_cast<const std::byte*>(outbox_),
            bytes_of(joins_.sent.size()) + sizeof digest_};
  }

  void conclude() override {
    join(joins_.on_a_root);
    std::memset(totals_, 0, answer_size());
    for (std::size_t column = 0; joins_.total && column < columns_; ++column) {
      const T value = finish(row(*joins_.total)[column]);
      std::memcpy(totals_ + column * sizeof(T), &value, sizeof(T));
    }
  }

  std::span<const std::byte> answer_for(std::size_t /*child*/) override {
    return {totals_, answer_size()};
  }

 private:
  [[nodiscard]] Part* row(std::size_t number) const noexcept { return table_ + number * columns_; }
  [[nodiscard]] std::size_t bytes_of(std::size_t rows) const noexcept {
    return rows * columns_ * sizeof(Part);
  }
  [[nodiscard]] std::size_t answer_size() const noexcept {
    return larger<std::size_t>(columns_, 1) * sizeof(T);
  }

  SAMEBITS_INLINE static void add(Part& left, const Part& right) noexcept {
    if constexpr (is_tree) {
      left = plus::apply(left, right);
    } else {
      left.merge(right);
    }
  }

  static T finish(Part& all) noexcept {
    if constexpr (is_tree) {
      return canonical(all);
    } else {
      return all.round_and_discard();
    }
  }

  void join(const std::vector<join_plan::join>& joins) const noexcept {
    Part* const table = table_;
    const std::size_t columns = columns_;
    if (columns == 1) {
      for (const auto [left, right] : joins) add(table[left], table[right]);
      return;
    }
    for (const auto [left, right] : joins) {
      for (std::size_t k = 0; k < columns; ++k) {
        add(table[left * columns + k], table[right * columns + k]);
      }
    }
  }

  const join_plan& joins_;
  std::optional<scratch<Part>> memory_;
  Part* table_ = nullptr;
  Part* outbox_ = nullptr;
  std::byte* totals_ = nullptr;
  std::size_t columns_ = 0;
  std::uint64_t digest_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
