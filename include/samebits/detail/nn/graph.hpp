// A recording: its memory, its steps, and the ways in which they add to gradients.
//
// By definition a gradient starts as +0. Writing its first contribution in place differs from that
// only by leaving a -0 as it is. Each step is linear in its gradient, so that changes only the
// signs of other zeros, which vanish when they are added to the gradient of a variable or
// parameter. The exceptions are a custom operation, and a parameter whose own gradient holds a -0.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/bias_gradient.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/nn/memory.hpp>
#include <samebits/detail/nn/node.hpp>
#include <samebits/detail/nn/runner.hpp>
#include <samebits/detail/nn/spares.hpp>
#include <samebits/detail/nn/uploads.hpp>
#include <samebits/nn/shape.hpp>
#include <samebits/nn/tensor.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

#define SAMEBITS_NN_ARITHMETIC(name) \
  SAMEBITS_NN_CALL(name, either<T>, either<T>, tensor_view<T>, write_options)

SAMEBITS_NN_ARITHMETIC(add);
SAMEBITS_NN_CALL(matmul, matrix_batch<const T>, matrix_batch<const T>, matrix_batch<T>);
SAMEBITS_NN_SUMMING_CALL(bias_gradient, matrix_view<const T>, std::span<T>);

/// Any of those calls.
template <real T>
using arithmetic = decltype(op::add<T>);

inline constexpr write_options adding{.accumulate = true};

template <class T>
[[gnu::noinline]] tensor_view<T> flat(T* data, std::size_t count) {
  return {data, {count}};
}

/// Elements in the shape of `x`: by default its value.
template <real T>
[[gnu::noinline]] tensor_view<T> tensor_at(const node<T>* x, T* data = nullptr) {
  return {data == nullptr ? x->value : data, x->sizes};
}

template <real T>
void add_to(const runner<T>& on, const tensor_view<T>& to,
            const std::type_identity_t<either<T>>& x) {
  op::add<T>(on, to, x, to, {});
}

template <real T>
[[gnu::noinline]] void write_product(const runner<T>& on,
                                     const std::type_identity_t<matrix_view<const T>>& a,
                                     const std::type_identity_t<matrix_view<const T>>& b,
                                     const std::type_identity_t<matrix_view<T>>& c) {
  op::matmul<T>(on, {a, 1, 0}, {b, 1, 0}, {c, 1, 0});
}

template <real T>
class graph {
 public:
  template <any_context Context, class Calls>
  graph(const Context& ctx, Calls calls)
      : on_(ctx, calls),
        values_(on_.memory()),
        scratch_(on_.memory()),
        copies_(on_.memory()),
        uploads_(on_.memory()) {}

  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  ~graph() { clear(); }

  [[nodiscard]] const runner<T>& on() const noexcept { return on_; }

  /// Changes with each `clear`.
  [[nodiscard]] std::uint64_t generation() const noexcept { return generation_; }

  /// Memory that lasts until `clear`: where the context runs, and on the host.
  [[nodiscard]] arena& values() noexcept { return values_; }
  [[nodiscard]] arena& records() noexcept { return records_; }

  /// Memory that lasts for an `arena::scope`. Each backward step has one around it.
  [[nodiscard]] arena& scratch() noexcept { return scratch_; }

  [[nodiscard]] std::size_t capacity() const noexcept {
    return values_.capacity() + scratch_.capacity() + copies_.capacity() + records_.capacity();
  }

  [[nodiscard]] T* keep(std::size_t count) { return values_.take<T>(count); }
  [[nodiscard]] T* borrow(std::size_t count) { return scratch_.take<T>(count); }

  [[nodiscard, gnu::noinline]] node<T>* make(const nn::shape& sizes, bool needs_gradient) {
    return make_at(keep(sizes.count()), sizes, needs_gradient);
  }

  [[nodiscard, gnu::noinline]] node<T>* make_at(T* value, const nn::shape& sizes,
                                                bool needs_gradient) {
    return new (records_.take<node<T>>(1)) node<T>{sizes, value, needs_gradient};
  }

  /// The elements of `x` from number `first` on, without a copy and without a gradient.
  [[nodiscard, gnu::noinline]] node<T>* alias(const node<T>* x, std::size_t first,
                                              const nn::shape& sizes) {
    node<T>* const y = make_at(x->value + first, sizes, false);
    y->source = x->source;
    return y;
  }

  /// The same with a gradient. While only parts of that are known, only they go on to `x`, so a
  /// view costs what is read through it. `whole` says that x may take the gradient over.
  [[nodiscard, gnu::noinline]] node<T>* view(node<T>* x, std::size_t first, const nn::shape& sizes,
                                             bool whole) {
    node<T>* const y = alias(x, first, sizes);
    if (!x->needs_gradient) return y;
    y->needs_gradient = true;
    y->defers = x->defers;
    y->maker = record(std::array{x}, [=](graph& g) {
      if (y->defers && y->gradient == nullptr) {
        g.pass_waiting(y, x, first);
      } else if (whole) {
        g.hand_over(x, g.gradient_of(y));
      } else {
        g.contribute_part(x, {first, y->count(), g.gradient_of(y)});
      }
    });
    return y;
  }

  /// `count` elements of `records()`, where the context runs. They must stay as they are.
  template <class Element>
  [[nodiscard]] Element* uploaded(Element* recorded, std::size_t count) {
    if (!on_.memory().on_device()) return recorded;
    auto* const copy = values_.take<std::remove_const_t<Element>>(count);
    uploads_.start(copy, recorded, count);
    return copy;
  }

  /// Where to add a contribution to the gradient of `x`. It starts as +0.
  [[nodiscard, gnu::noinline]] T* gradient_of(node<T>* x) {
    if (x->gradient == nullptr) {
      x->gradient = place_for(x);
      on_.memory().clear(x->gradient, x->count());
      add_waiting(x, x->gradient);
    }
    return x->gradient;
  }

  /// Where to write a whole contribution to `x`, for `contribute_placed`. It holds anything.
  [[nodiscard, gnu::noinline]] T* place_for(const node<T>* x) {
    if (!is_first_for(x)) return borrow(x->count());
    T* const spare = spares_.take(x->count());
    return spare != nullptr ? spare : keep(x->count());
  }

  /// `contribute` from `place_for(x)`, or from other memory that lasts and has served its purpose.
  [[gnu::noinline]] void contribute_placed(node<T>* x, T* place) {
    if (zero_signs_show_ && is_first_for(x)) add_to(on_, flat(place, x->count()), 0);
    hand_over(x, place);
  }

  /// Adds `part` to the gradient of `x`, if that is needed.
  [[gnu::noinline]] void contribute(node<T>* x, const T* part) {
    if (is_first_for(x)) {
      T* const place = place_for(x);
      op::add<T>(on_, flat(part, x->count()), 0, flat(place, x->count()), {});
      take_over(x, place);
    } else if (x->needs_gradient) {
      add_to(on_, flat(x->gradient, x->count()), flat(part, x->count()));
    }
  }

  /// Contributes `what(a, b)`, which has the shape `sizes`. It may overwrite `spent`.
  [[gnu::noinline]] void contribute(node<T>* x, const per_axis<>& sizes, arithmetic<T> what,
                                    const either<T>& a, const either<T>& b, T* spent = nullptr) {
    if (is_first_for(x)) {
      T* const place = spent != nullptr ? spent : place_for(x);
      what(on_, a, b, {place, sizes}, {});
      contribute_placed(x, place);
    } else if (x->needs_gradient) {
      what(on_, a, b, {x->gradient, sizes}, adding);
    }
  }

  /// `contribute` for the start of a gradient that has served its purpose, and so can be taken
  /// over.
  void hand_over(node<T>* x, T* spent) {
    if (is_first_for(x)) {
      take_over(x, spent);
    } else {
      contribute(x, spent);
    }
  }

  /// Whether `x` needs a gradient, and has none yet.
  [[nodiscard]] static bool is_first_for(const node<T>* x) noexcept {
    return x->needs_gradient && x->gradient == nullptr;
  }

  /// `contribute` to some elements, from values that last. A concatenation that has no gradient yet
  /// may be handed one, and its view may never need one, so their parts wait: clearing one for each
  /// link of a chain would be quadratic.
  void contribute_part(node<T>* x, const gradient_part<T>& part) {
    if (!x->defers || x->gradient != nullptr) {
      add_part(gradient_of(x), part);
      return;
    }
    auto* const kept = new (records_.take<gradient_part<T>>(1)) gradient_part<T>{part};
    (x->last_waiting == nullptr ? x->first_waiting : x->last_waiting->next) = kept;
    x->last_waiting = kept;
  }

  void contribute_product(node<T>* x, const matrix_view<const T>& a,
                          const matrix_view<const T>& b) {
    if (!x->needs_gradient) return;
    const arena::scope scope{scratch_};
    T* const product = place_for(x);
    write_product(on_, a, b, {product, a.rows(), b.columns()});
    contribute_placed(x, product);
  }

  void contribute_column_sums(node<T>* x, const matrix_view<const T>& parts) {
    if (!x->needs_gradient) return;
    T* const sums = place_for(x);
    op::bias_gradient<T>(on_, parts, {sums, x->count()});
    contribute_placed(x, sums);
  }

  /// An operation's step, which calls `body(*this)`. Its results are then to name it as their
  /// maker.
  template <std::size_t Count, class Body>
  [[nodiscard]] step<T>* record(const std::array<node<T>*, Count>& inputs, Body body) {
    struct holder : step<T> {
      std::array<node<T>*, Count> nodes;
      Body body;
    };
    const step<T> head{[](step<T>& self, graph& g) { static_cast<holder&>(self).body(g); },
                       [](step<T>& self) noexcept { static_cast<holder&>(self).~holder(); },
                       last_,
                       {}};
    auto* const made = new (records_.take<holder>(1)) holder{head, inputs, std::move(body)};
    made->inputs = made->nodes;
    return last_ = made;
  }

  /// The same for an operation whose one result is `y`, if that needs a gradient. The body may
  /// overwrite that gradient, whose memory then serves another.
  template <std::size_t Count, class Body>
  void record(node<T>* y, const std::array<node<T>*, Count>& inputs, Body body) {
    if (!y->needs_gradient) return;
    y->maker = record(inputs, [y, held = std::move(body)](graph& g) {
      g.in_use_ = g.gradient_of(y);
      held(g);
      if (g.in_use_ != nullptr) g.spares_.put(g.in_use_, y->count());
    });
  }

  /// Says that the step which made `y`, if any, reads the value of `x`. It must take the address
  /// from `x` when it runs, and may then find a copy.
  [[gnu::noinline]] void needs_value(const node<T>* y, node<T>* x) {
    if (y->maker == nullptr || x->source == nullptr) return;
    const nn::tensor<T>& value = x->source->value();
    const revision_mark mark = access::revision_of(value).rely_on(access::contents_of(value));
    T* const for_step = mark.needs_copy(on_.memory()) ? device_copy_of(x) : x->value;
    y->maker->needs = new (records_.take<needed_value<T>>(1))
        needed_value<T>{x, mark, x->value, for_step, y->maker->needs};
  }

  /// The same for a product, in which the gradient of each factor needs the other's value.
  void needs_factors(const node<T>* y, node<T>* a, node<T>* b) {
    if (b->needs_gradient) needs_value(y, a);
    if (a->needs_gradient) needs_value(y, b);
  }

  /// Before any gradient changes, it calls `check(x)` for the loss and the inputs of its steps,
  /// and `check_value` for what those need.
  template <class Check, class CheckValue>
  void backward(node<T>* loss, const Check& check, const CheckValue& check_value) {
    if (spent_) {
      fail("nn::tape::backward",
           "this recording has been differentiated already; clear the tape and record again");
    }
    spent_ = true;
    step<T>* const first = backward_order(loss->maker);
    zero_signs_show_ = false;
    check(*loss);
    for (const step<T>* next = first; next != nullptr; next = next->next) {
      for (const node<T>* const input : next->inputs) {
        if (input == nullptr) continue;
        check(*input);
        if (input->is_leaf && input->needs_gradient && input->source != nullptr) {
          zero_signs_show_ |= !access::revision_of(input->source->gradient()).started_as_zero();
        }
      }
      for (const auto* value = next->needs; value != nullptr; value = value->next)
        check_value(*value);
    }
    in_default_mode([&] {
      add_to(on_, flat(gradient_of(loss), 1), 1);
      for (step<T>* next = first; next != nullptr; next = next->next) {
        const arena::scope scope{scratch_};
        for (const auto* value = next->needs; value != nullptr; value = value->next)
          value->x->value = value->for_step;
        next->run(*next, *this);
        for (const auto* value = next->needs; value != nullptr; value = value->next)
          value->x->value = value->in_parameter;
      }
    });
  }

  void clear() noexcept {
    uploads_.finish();
    while (last_ != nullptr) {
      step<T>* const done = std::exchange(last_, last_->recorded_before);
      done->destroy(*done);
    }
    values_.clear();
    copies_.clear();
    records_.clear();
    spares_ = {};
    spent_ = false;
    ++generation_;
  }

 private:
  /// A hand-written optimiser takes its first pointer at the end of the first step. So the second
  /// is the first to need this memory, and may be a captured one.
  T* device_copy_of(const node<T>* x) {
    const relaxed_capture allowed{*on_.memory().device};
    T* const copy = copies_.take<T>(x->count());
    on_.memory().copy(copy, x->value, x->count());
    return copy;
  }

  void take_over(node<T>* x, T* gradient) {
    if (gradient == in_use_) in_use_ = nullptr;
    x->gradient = gradient;
    merge_waiting(x);
  }

  void add_part(T* to, const gradient_part<T>& part) {
    add_to(on_, flat(to + part.first, part.count), flat(part.values, part.count));
  }

  void add_waiting(const node<T>* x, T* to) {
    for (const auto* part = x->first_waiting; part != nullptr; part = part->next)
      add_part(to, *part);
  }

  /// Sums the waiting parts, and touches no other elements. `use` gets each sum once, in a part
  /// that lasts for the call; where parts overlap, the later ones have +0.
  template <class Use>
  void sum_waiting(const node<T>* x, const Use& use) {
    if (x->first_waiting == nullptr) return;
    T* const sums = borrow(x->count());
    for (const auto* part = x->first_waiting; part != nullptr; part = part->next) {
      on_.memory().clear(sums + part->first, part->count);
    }
    add_waiting(x, sums);
    for (const auto* part = x->first_waiting; part != nullptr; part = part->next) {
      use(gradient_part<T>{part->first, part->count, sums + part->first});
      on_.memory().clear(sums + part->first, part->count);
    }
  }

  /// Adds the parts as if they had been summed before the gradient came.
  void merge_waiting(node<T>* x) {
    sum_waiting(x, [&](const gradient_part<T>& part) { contribute_part(x, part); });
  }

  /// Contributes the parts of a view to `x`, in which it starts at `first`. Its other elements
  /// would add +0, which changes nothing in a sum that started as +0.
  void pass_waiting(const node<T>* from, node<T>* x, std::size_t first) {
    if (const auto* only = from->first_waiting; only != nullptr && only->next == nullptr) {
      contribute_part(x, {first + only->first, only->count, only->values});
      return;
    }
    sum_waiting(from, [&](const gradient_part<T>& part) {
      T* const kept = keep(part.count);
      on_.memory().copy(kept, part.values, part.count);
      contribute_part(x, {first + part.first, part.count, kept});
    });
  }

  runner<T> on_;
  arena values_;
  arena scratch_;
  arena copies_;
  arena records_;
  uploads uploads_;
  spares<T> spares_;
  T* in_use_ = nullptr;  ///< the gradient of the running step's result, until it is taken over
  step<T>* last_ = nullptr;
  std::uint64_t generation_ = 0;
  bool spent_ = false;
  bool zero_signs_show_ = false;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
