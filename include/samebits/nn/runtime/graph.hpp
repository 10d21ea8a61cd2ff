// What a tape records: values, and the steps that send their gradients back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/nn/runtime/executor.hpp>
#include <samebits/nn/runtime/memory.hpp>
#include <samebits/nn/shape.hpp>

namespace samebits::detail::net {

/// A value, which never changes once its operation has written it.
template <real T>
struct node {
  nn::shape sizes;
  T* value;
  /// Whether a variable or parameter went into it.
  bool needs_gradient;
  /// Null until something is added to it. Variables and parameters have theirs from the start.
  T* gradient = nullptr;
  bool is_leaf = false;
  /// Whether it is a concatenation, and how many elements may yet be put behind it.
  bool grows = false;
  std::size_t room = 0;

  [[nodiscard]] std::size_t count() const noexcept { return sizes.count(); }
};

template <real T>
matrix_view<T> flat(T* data, std::size_t count) {
  return {data, 1, count};
}

template <real T>
class graph {
 public:
  explicit graph(std::unique_ptr<const executor<T>> on) noexcept
      : on_(std::move(on)), values_(on_->memory()), scratch_(on_->memory()) {}

  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  ~graph() { clear(); }

  [[nodiscard]] const executor<T>& on() const noexcept { return *on_; }

  /// Changes with each `clear`.
  [[nodiscard]] std::uint64_t generation() const noexcept { return generation_; }

  /// Memory that lasts until `clear`: where the context runs, and on the host.
  [[nodiscard]] arena& values() noexcept { return values_; }
  [[nodiscard]] arena& records() noexcept { return records_; }

  /// Memory that lasts for an `arena::scope`. Each backward step has one around it.
  [[nodiscard]] arena& scratch() noexcept { return scratch_; }

  [[nodiscard]] std::size_t capacity() const noexcept {
    return values_.capacity() + scratch_.capacity() + records_.capacity();
  }

  [[nodiscard]] T* keep(std::size_t count) { return values_.take<T>(count); }
  [[nodiscard]] T* borrow(std::size_t count) { return scratch_.take<T>(count); }

  [[nodiscard]] node<T>* make(const nn::shape& sizes, bool needs_gradient) {
    return make_at(keep(sizes.count()), sizes, needs_gradient);
  }

  [[nodiscard]] node<T>* make_at(T* value, const nn::shape& sizes, bool needs_gradient) {
    return new (records_.take<node<T>>(1)) node<T>{sizes, value, needs_gradient};
  }

  /// `count` elements of `records()`, where the context runs.
  template <class Element>
  [[nodiscard]] Element* uploaded(Element* recorded, std::size_t count) {
    if (!on_->memory().on_device()) return recorded;
    auto* const copy = values_.take<std::remove_const_t<Element>>(count);
    on_->memory().copy(copy, recorded, count);
    return copy;
  }

  /// Where to add a contribution to the gradient of `x`. It starts as +0.
  [[nodiscard]] T* gradient_of(node<T>* x) {
    if (x->gradient == nullptr) {
      x->gradient = keep(x->count());
      on_->memory().clear(x->gradient, x->count());
    }
    return x->gradient;
  }

  /// Adds `part` to the gradient of `x`, if that is needed.
  void contribute(node<T>* x, const T* part) {
    if (x->needs_gradient) on_->add(gradient_of(x), part, x->count());
  }

  /// `contribute` for the start of a gradient that has served its purpose, and so can be taken
  /// over.
  void hand_over(node<T>* x, T* spent) {
    if (x->needs_gradient && x->gradient == nullptr) {
      x->gradient = spent;
    } else {
      contribute(x, spent);
    }
  }

  void contribute_product(node<T>* x, const matrix_view<const T>& a,
                          const matrix_view<const T>& b) {
    if (!x->needs_gradient) return;
    const arena::scope scope{scratch_};
    T* const product = borrow(x->count());
    on_->multiply(a, b, {product, a.rows(), b.columns()});
    contribute(x, product);
  }

  void contribute_column_sums(node<T>* x, const matrix_view<const T>& parts) {
    if (!x->needs_gradient) return;
    T* const sums = borrow(x->count());
    on_->sum_columns(parts, sums);
    contribute(x, sums);
  }

  /// Has `backward` call `body(*this)`, after the steps that are recorded later.
  template <class Body>
  void record(Body body) {
    struct holder : step {
      Body body;
    };
    const step head{last_, [](step& self, graph& g) { static_cast<holder&>(self).body(g); },
                    [](step& self) noexcept { static_cast<holder&>(self).~holder(); }};
    last_ = new (records_.take<holder>(1)) holder{head, std::move(body)};
  }

  /// The same for the operation that made `y`. It is left out if no gradient reaches that.
  template <class Body>
  void record(node<T>* y, Body body) {
    if (!y->needs_gradient) return;
    record([y, held = std::move(body)](graph& g) {
      if (y->gradient != nullptr) held(g);
    });
  }

  void backward(node<T>* loss) {
    if (spent_) {
      fail("nn::tape::backward",
           "this recording has been differentiated already; clear the tape and record again");
    }
    spent_ = true;
    in_default_mode([&] {
      on_->map(write::add, flat(gradient_of(loss), 1), formula::first, constant(T{1}));
      for (step* next = last_; next != nullptr; next = next->earlier) {
        const arena::scope scope{scratch_};
        next->run(*next, *this);
      }
    });
  }

  void clear() noexcept {
    while (last_ != nullptr) {
      step* const done = std::exchange(last_, last_->earlier);
      done->destroy(*done);
    }
    values_.clear();
    records_.clear();
    spent_ = false;
    ++generation_;
  }

 private:
  struct step {
    step* earlier;
    void (*run)(step&, graph&);
    void (*destroy)(step&) noexcept;
  };

  std::unique_ptr<const executor<T>> on_;
  arena values_;
  arena scratch_;
  arena records_;
  step* last_ = nullptr;
  std::uint64_t generation_ = 0;
  bool spent_ = false;
};

}  // namespace samebits::detail::net
