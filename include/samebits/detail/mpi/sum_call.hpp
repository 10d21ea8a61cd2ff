// One call of `sum`, `dot` or `sums` over a layout, from its arguments to its result.
#pragma once

#include <cstddef>
#include <cstring>
#include <iterator>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/sums.hpp>
#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/layout.hpp>
#include <samebits/detail/mpi/own_rows.hpp>
#include <samebits/detail/mpi/signature.hpp>
#include <samebits/detail/mpi/sum_table.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The elements before the ghosts, which a range may leave out. `name` is words and numbers.
template <class Iterator, class... Name>
range_view<Iterator> before_ghosts(const char* call, const layout_data& layout,
                                   const range_view<Iterator>& x, Name... name) {
  const std::size_t count = layout.sums.count;
  if (x.size() != count && x.size() != layout.size) {
    if (count == layout.size) {
      fail(call, name..., " has ", x.size(), " elements but the layout has ", count);
    }
    fail(call, name..., " has ", x.size(), " elements but the layout has ", count, ", or ",
         layout.size, " with its ghosts");
  }
  return x.subview(0, count);
}

// What a call adds up. Each kind has a `result` made of a `value` for each sum, enters its types in
// the signature, and fills the rank's own rows.

template <class Element>
struct field_total {
  static_assert(convertible_number<Element>,
                "samebits: across ranks, ranges hold real numbers or integers; for complex ones, "
                "give samebits::mpi::sums a callable");
  using type = total_t<Element>;
};

template <class X>
struct one_field {
  using total = typename field_total<element_t<X>>::type;
  using value = plain_t<total>;
  using result = total;
  X& x;

  static void describe(call_signature& signature) noexcept {
    signature.input_type = type_fact<element_t<X>>();
  }

  template <class Executor, class Part>
  void fill(const Executor& on, const layout_data& layout, Part* rows) const {
    const auto own = before_ghosts(on.call(), layout, on.view(x, "x"), "x");
    fill_rows(on, layout.sums, unwrapped(sum_job<total>(on, own).terms), rows, 1);
  }
};

template <class X, class Y>
struct two_factors {
  using total = typename field_total<element_t<X>>::type;
  using value = plain_t<total>;
  using result = total;
  X& x;
  Y& y;

  static void describe(call_signature& signature) noexcept {
    signature.input_type = type_fact<element_t<X>>();
    signature.other_type = type_fact<element_t<Y>>();
  }

  template <class Executor, class Part>
  void fill(const Executor& on, const layout_data& layout, Part* rows) const {
    const auto left = before_ghosts(on.call(), layout, on.view(x, "x"), "x");
    const auto right = before_ghosts(on.call(), layout, on.view(y, "y"), "y");
    fill_rows(on, layout.sums, unwrapped(dot_job<total>(on, left, right).terms), rows, 1);
  }
};

template <class Fields>
struct many_fields {
  using element = element_t<element_t<Fields>>;
  using total = typename field_total<element>::type;
  using value = plain_t<total>;
  using result = std::vector<total>;
  Fields& fields;

  static void describe(call_signature& signature) noexcept {
    signature.input_type = type_fact<element>();
  }

  [[nodiscard]] result blank() const { return result(executor{}.view(fields, "fields").size()); }

  template <class Executor, class Part>
  void fill(const Executor& on, const layout_data& layout, Part* rows) const {
    const auto all = executor{}.view(fields, "fields");
    for (std::size_t k = 0; k < all.size(); ++k) {
      auto&& field = all[k];
      const auto own =
          before_ghosts(on.call(), layout, on.view(field, "a field"), "fields[", k, "]");
      fill_rows(on, layout.sums, unwrapped(sum_job<total>(on, own).terms), rows + k, all.size());
    }
  }
};

template <class Context, class F>
struct called_fields {
  using terms = terms_of_calls<Context, F>;
  using number = typename makeup<call_result<Context, F>>::number;
  using value = plain_t<total_t<number>>;
  using result = typename makeup<call_result<Context, F>>::total;
  const F& f;

  static void describe(call_signature& signature) noexcept {
    signature.input_type = type_fact<number>();
  }

  template <class Executor, class Part>
  void fill(const Executor& on, const layout_data& layout, Part* rows) const {
    fill_columns(on, layout.sums, terms{f}, rows);
  }
};

template <class Context, class Fields>
auto fields_of(Fields& fields) {
  if constexpr (!indexed_range<Fields>) {
    return called_fields<Context, std::remove_const_t<Fields>>{fields};
  } else {
    static_assert(indexed_range<element_t<Fields>>,
                  "samebits: sums takes a range of ranges, or a callable; for one range, use "
                  "samebits::mpi::sum");
    return many_fields<Fields>{fields};
  }
}

/// The call behind a `request`.
template <class Result>
struct awaited {
  awaited() = default;
  awaited(const awaited&) = delete;
  awaited& operator=(const awaited&) = delete;
  virtual ~awaited() = default;

  [[nodiscard]] virtual bool test() = 0;
  [[nodiscard]] virtual Result wait() = 0;
};

template <class Reduction, number T, class Result>
class sum_call {
 public:
  sum_call(collective& team, const layout_data& layout) noexcept
      : team_(team), layout_(layout), table_(layout.sums) {}

  /// Does all the work on this rank's elements, so nothing refers to them afterwards.
  template <any_context Context, class Source>
  round_work& add_own(const Context& ctx, const Source& source) noexcept {
    static_assert(allowed_across_ranks<Reduction>());
    team_.attempt([&] {
      if constexpr (requires { source.blank(); }) result_ = source.blank();
      call_signature& signature = team_.signature();
      enter_context(signature, ctx);
      Source::describe(signature);
      signature.layout = {"number ", layout_.number};
      const std::size_t columns = totals().size() / sizeof(T);
      signature.sums = {"", columns};
      source.fill(executor_for<Context>{ctx.schedule(), team_.call()}, layout_,
                  table_.make_room(columns, signature.digest()));
    });
    return table_;
  }

  /// After the round.
  Result result() noexcept {
    if (!totals().empty()) std::memcpy(totals().data(), table_.totals(), totals().size());
    return std::move(result_);
  }

 private:
  std::span<std::byte> totals() noexcept {
    if constexpr (std::is_trivially_copyable_v<Result>) {
      return std::as_writable_bytes(std::span{&result_, 1});
    } else {
      return std::as_writable_bytes(std::span{result_});
    }
  }

  collective& team_;
  const layout_data& layout_;
  sum_table<T, typename partial_sum<Reduction, T>::type> table_;
  Result result_{};
};

template <class Context, class Source>
using sum_call_for =
    sum_call<typename Context::reduction_type, typename Source::value, typename Source::result>;

template <any_context Context, class Source>
typename Source::result sum_in_round(const Context& ctx, collective& team,
                                     const layout_data& layout, const Source& source) {
  sum_call_for<Context, Source> sums{team, layout};
  team.run(sums.add_own(ctx, source), layout.way);
  return sums.result();
}

template <any_context Context, class Source>
typename Source::result sum_over_layout(const Context& ctx, const char* call,
                                        const layout_data& layout, const Source& source) {
  check_running(call);
  collective team{call, *layout.via, layout.way};
  return sum_in_round(ctx, team, layout, source);
}

struct rank_order_memo {
  piece_place place;
  layout_data layout;
};

/// Without a layout, a first round makes one. `count_of(on)` checks the arguments.
template <any_context Context, class Source, class Count>
typename Source::result sum_in_rank_order(const Context& ctx, const char* call, MPI_Comm comm,
                                          const Source& source, const Count& count_of) {
  collective team{call, comm};
  std::size_t count = 0;
  team.attempt([&] {
    enter_context(team.signature(), ctx);
    Source::describe(team.signature());
    count = count_of(executor_for<Context>{ctx.schedule(), call});
  });
  const piece_place place = team.agree(count);
  std::shared_ptr<const rank_order_memo>& memo = team.via().memo;
  if (memo == nullptr || memo->place != place || memo->layout.size != count) {
    memo = team.prepare([&] {
      auto made =
          std::make_shared<rank_order_memo>(rank_order_memo{place, layout_data{team.way()}});
      made->layout.size = made->layout.sums.count = count;
      plan_in_rank_order(team, place, made->layout);
      return made;
    });
  }
  return sum_in_round(ctx, team, memo->layout, source);
}

template <class Call, class Result>
class started_sums final : public awaited<Result> {
 public:
  started_sums(const char* call, std::shared_ptr<const layout_data> layout)
      : layout_(std::move(layout)),
        team_{call, *layout_->via, layout_->way},
        sums_{team_, *layout_} {}

  /// The other ranks need this one's messages, whether or not it wants the result.
  ~started_sums() override {
    if (!is_mpi_over()) fault_log{team_.call(), 0}.attempt([this] { team_.complete(); });
  }

  template <class Context, class Source>
  void start(const Context& ctx, const Source& source) {
    team_.start(sums_.add_own(ctx, source));
  }

  bool test() override { return team_.test(); }

  Result wait() override {
    team_.wait();
    return sums_.result();
  }

 private:
  std::shared_ptr<const layout_data> layout_;
  collective team_;
  Call sums_;
};

template <any_context Context, class Source>
std::unique_ptr<awaited<typename Source::result>> start_over_layout(
    const Context& ctx, const char* call, const std::shared_ptr<const layout_data>& layout,
    const Source& source) {
  using started = started_sums<sum_call_for<Context, Source>, typename Source::result>;
  check_running(call);
  std::unique_ptr<started> made{new (std::nothrow) started{call, layout}};
  if (made == nullptr) {
    collective{call, *layout->via, layout->way}.prepare([] { detail::raise(std::bad_alloc{}); });
  }
  made->start(ctx, source);
  return made;
}

}  // namespace samebits::SAMEBITS_DETAIL
