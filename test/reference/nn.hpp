// The tape and the operations of docs/specification.md, an element at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <vector>

#include "reference/math.hpp"
#include "reference/matmul.hpp"
#include "reference/tree.hpp"

namespace reference::nn {

using sizes = std::vector<std::size_t>;

inline std::size_t count(const sizes& shape, std::size_t first = 0) {
  return first >= shape.size() ? 1 : shape[first] * count(shape, first + 1);
}

template <class T>
struct tape;

template <class T>
struct value {
  using back = std::function<void(const std::vector<T>& y, const std::vector<T>& dy)>;

  tape<T>* on;
  sizes shape;
  std::vector<T> data;
  std::vector<value*> inputs;
  back step;
  std::vector<T> gradient = std::vector<T>(data.size());
  bool found = false;

  void gain(const std::vector<T>& part) {
    for (std::size_t i = 0; i < part.size(); ++i) gradient[i] = canonical(gradient[i] + part[i]);
  }
};

template <class T>
struct var {
  value<T>* to;

  value<T>* operator->() const { return to; }
  [[nodiscard]] const sizes& shape() const { return to->shape; }
  [[nodiscard]] std::size_t size() const { return to->data.size(); }
  [[nodiscard]] T item() const { return to->data[0]; }
};

template <class T>
struct tape {
  T (*sum)(const std::vector<T>&);
  std::deque<value<T>> values;

  var<T> make(const sizes& shape, const std::vector<T>& data,
              const std::vector<value<T>*>& inputs = {},
              const typename value<T>::back& step = nullptr) {
    values.push_back({this, shape, data, inputs, step});
    return {&values.back()};
  }

  static void visit(value<T>* x, std::vector<value<T>*>& order) {
    if (x->found) return;
    x->found = true;
    for (value<T>* const input : x->inputs) visit(input, order);
    if (x->step) order.push_back(x);
  }

  static void backward(var<T> loss) {
    std::vector<value<T>*> order;
    visit(loss.to, order);
    loss->gain({1});
    for (; !order.empty(); order.pop_back())
      order.back()->step(order.back()->data, order.back()->gradient);
  }

  /// Sum j has the parts whose target is j, in order.
  [[nodiscard]] std::vector<T> sums(const std::vector<T>& parts, const sizes& target,
                                    std::size_t n) const {
    std::vector<std::vector<T>> terms(n);
    for (std::size_t i = 0; i < parts.size(); ++i) terms[target[i]].push_back(parts[i]);
    std::vector<T> result;
    result.reserve(n);
    for (const std::vector<T>& some : terms) result.push_back(sum(some));
    return result;
  }
};

template <class T>
std::vector<T> listed(std::size_t n, const std::function<T(std::size_t)>& element) {
  std::vector<T> result(n);
  for (std::size_t i = 0; i < n; ++i) result[i] = canonical(element(i));
  return result;
}

/// Element i is x[source(i)]. All operations that move or repeat elements are of this kind.
template <class T>
var<T> picked(var<T> x, const sizes& shape, const std::function<std::size_t(std::size_t)>& source) {
  const sizes from = listed(count(shape), source);
  return x->on->make(shape, listed<T>(from.size(), [&](std::size_t i) { return x->data[from[i]]; }),
                     {x.to}, [=](auto&, auto& dy) { x->gain(x->on->sums(dy, from, x.size())); });
}

/// For each element of `whole`, that of `part` which is repeated there.
inline sizes repeated(const sizes& part, const sizes& whole) {
  return listed<std::size_t>(count(whole), [&](std::size_t i) {
    std::size_t at = 0;
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
      const std::size_t same = whole.size() - part.size() + axis;
      at = at * part[axis] + i / count(whole, same + 1) % whole[same] % part[axis];
    }
    return at;
  });
}

/// The shape that two others broadcast to.
inline sizes common(sizes a, sizes b) {
  while (a.size() < b.size()) a.insert(a.begin(), 1);
  while (b.size() < a.size()) b.insert(b.begin(), 1);
  return listed<std::size_t>(a.size(), [&](std::size_t i) { return a[i] == 1 ? b[i] : a[i]; });
}

template <class T>
var<T> combine(char op, var<T> a, var<T> b) {
  const sizes shape = common(a.shape(), b.shape());
  const sizes left = repeated(a.shape(), shape);
  const sizes right = repeated(b.shape(), shape);
  const auto forward = [&](std::size_t i) {
    const T p = a->data[left[i]];
    const T q = b->data[right[i]];
    return op == '+' ? p + q : op == '-' ? p - q : op == '*' ? p * q : p / q;
  };
  return a->on->make(shape, listed<T>(left.size(), forward), {a.to, b.to}, [=](auto& y, auto& dy) {
    const auto da = listed<T>(y.size(), [&](std::size_t i) {
      return op == '*' ? dy[i] * b->data[right[i]] : op == '/' ? dy[i] / b->data[right[i]] : dy[i];
    });
    const auto db = listed<T>(y.size(), [&](std::size_t i) {
      return op == '*'   ? dy[i] * a->data[left[i]]
             : op == '/' ? -(da[i] * y[i])
             : op == '-' ? -dy[i]
                         : dy[i];
    });
    a->gain(a->on->sums(da, left, a.size()));
    b->gain(b->on->sums(db, right, b.size()));
  });
}

template <class T>
var<T> number(var<T> beside, double n) {
  return beside->on->make({}, {static_cast<T>(n)});
}

// clang-format off
template <class T> var<T> operator+(var<T> a, var<T> b) { return combine('+', a, b); }
template <class T> var<T> operator-(var<T> a, var<T> b) { return combine('-', a, b); }
template <class T> var<T> operator*(var<T> a, var<T> b) { return combine('*', a, b); }
template <class T> var<T> operator/(var<T> a, var<T> b) { return combine('/', a, b); }
template <class T> var<T> operator+(var<T> a, double b) { return a + number(a, b); }
template <class T> var<T> operator*(var<T> a, double b) { return a * number(a, b); }
template <class T> var<T> operator/(var<T> a, double b) { return a / number(a, b); }
template <class T> var<T> operator-(double a, var<T> b) { return number(b, a) - b; }
template <class T> var<T> operator/(double a, var<T> b) { return number(b, a) / b; }
template <class T> var<T> operator-(var<T> a) { return a * -1.0; }
// clang-format on

/// A float function is taken as the double one, rounded. That misses one argument in 10^8.
template <class T>
T elementary(double (*f)(double), T x) {
  return static_cast<T>(math::call(f, static_cast<double>(x)));
}

template <class T>
var<T> each(var<T> x, double (*f)(double), T (*slope)(T dy, T in, T y)) {
  return x->on->make(
      x.shape(), listed<T>(x.size(), [&](std::size_t i) { return elementary(f, x->data[i]); }),
      {x.to}, [=](auto& y, auto& dy) {
        x->gain(listed<T>(y.size(), [&](std::size_t i) { return slope(dy[i], x->data[i], y[i]); }));
      });
}

template <class T>
var<T> tanh(var<T> x) {
  return each<T>(x, math::tanh, [](T dy, T, T y) { return dy * (1 - y * y); });
}

template <class T>
var<T> sigmoid(var<T> x) {
  return each<T>(x, math::sigmoid, [](T dy, T, T y) { return dy * (y * (1 - y)); });
}

template <class T>
var<T> exp(var<T> x) {
  return each<T>(x, math::exp, [](T dy, T, T y) { return dy * y; });
}

template <class T>
var<T> log(var<T> x) {
  return each<T>(x, math::log, [](T dy, T in, T) { return dy / in; });
}

template <class T>
var<T> sqrt(var<T> x) {
  return each<T>(x, math::sqrt, [](T dy, T, T y) { return dy / (y + y); });
}

template <class T>
var<T> relu(var<T> x) {
  return each<T>(
      x, [](double v) { return v > 0 ? v : 0.0; }, [](T dy, T, T y) { return y == 0 ? 0 : dy; });
}

inline sizes without(sizes shape, std::size_t axis) {
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  return shape;
}

template <class T>
var<T> reshape(var<T> x, const sizes& shape) {
  return picked(x, shape, [](std::size_t i) { return i; });
}

template <class T>
var<T> detach(var<T> x) {
  return x->on->make(x.shape(), x->data);
}

template <class T>
var<T> sum(var<T> x, std::size_t axis) {
  const sizes shape = without(x.shape(), axis);
  const std::size_t inner = count(x.shape(), axis + 1);
  const sizes target = listed<std::size_t>(
      x.size(), [&](std::size_t i) { return i / count(x.shape(), axis) * inner + i % inner; });
  return x->on->make(shape, x->on->sums(x->data, target, count(shape)), {x.to},
                     [=](auto&, auto& dy) {
                       x->gain(listed<T>(x.size(), [&](std::size_t i) { return dy[target[i]]; }));
                     });
}

template <class T>
var<T> sum(var<T> x) {
  return sum(reshape(x, {x.size()}), 0);
}

/// Replaces the means that are not finite. `scaled(s)` has the sums of their n terms times s.
template <class T, class Scaled>
var<T> in_range(var<T> means, T n, bool of_elements, const Scaled& scaled) {
  if (n == 0) return means;
  const T s = std::ldexp(T{1}, -2 - std::ilogb(n));
  const std::vector<T> totals = scaled(s);
  using limits = std::numeric_limits<T>;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const T most = of_elements && std::isfinite(totals[i]) ? limits::max() : limits::infinity();
    T& value = means->data[i];
    if (!std::isfinite(value)) value = canonical(std::clamp(totals[i] / n / s, -most, most));
  }
  return means;
}

template <class T>
var<T> mean(var<T> x, std::size_t axis) {
  const auto n = static_cast<T>(x.shape()[axis]);
  return in_range(sum(x, axis) / n, n, true, [&](T s) { return sum(x * s, axis)->data; });
}

template <class T>
var<T> mean(var<T> x) {
  return mean(reshape(x, {x.size()}), 0);
}

template <class T>
var<T> slice(var<T> x, std::size_t first, std::size_t n, std::size_t axis = 0) {
  sizes shape = x.shape();
  shape[axis] = n;
  const std::size_t block = count(shape, axis);
  return picked(x, shape, [&](std::size_t i) {
    return i / block * count(x.shape(), axis) + first * count(shape, axis + 1) + i % block;
  });
}

template <class T>
var<T> select(var<T> x, std::size_t index, std::size_t axis = 0) {
  return reshape(slice(x, index, 1, axis), without(x.shape(), axis));
}

template <class T>
var<T> transpose(var<T> x) {
  const std::size_t m = x.shape()[0];
  const std::size_t n = x.shape()[1];
  return picked(x, {n, m}, [&](std::size_t i) { return i % m * n + i / m; });
}

template <class T>
var<T> gather(var<T> x, const std::vector<int>& index) {
  sizes shape = x.shape();
  shape[0] = index.size();
  const std::size_t width = count(shape, 1);
  return picked(x, shape, [&](std::size_t i) {
    return static_cast<std::size_t>(index[i / width]) * width + i % width;
  });
}

template <class T>
var<T> concatenate(var<T> a, var<T> b, std::size_t axis = 0) {
  sizes shape = a.shape();
  shape[axis] += b.shape()[axis];
  const std::size_t left = count(a.shape(), axis);
  const std::size_t right = count(b.shape(), axis);
  const auto element = [&](std::size_t i) {
    const std::size_t row = i / (left + right);
    const std::size_t j = i % (left + right);
    return j < left ? a->data[row * left + j] : b->data[row * right + j - left];
  };
  return a->on->make(shape, listed<T>(count(shape), element), {a.to, b.to}, [=](auto&, auto& dy) {
    a->gain(listed<T>(a.size(), [&](std::size_t i) { return dy[i + i / left * right]; }));
    b->gain(listed<T>(b.size(), [&](std::size_t i) { return dy[i + (i / right + 1) * left]; }));
  });
}

template <class T>
std::vector<T> turned(const std::vector<T>& x, std::size_t m, std::size_t n) {
  return listed<T>(m * n, [&](std::size_t i) { return x[i % m * n + i / m]; });
}

template <class T>
var<T> matmul(var<T> a, var<T> b) {
  const std::size_t k = b.shape()[0];
  const std::size_t n = count(b.shape(), 1);
  sizes shape = without(a.shape(), a.shape().size() - 1);
  const std::size_t m = count(shape);
  if (b.shape().size() == 2) shape.push_back(n);
  return a->on->make(shape, reference::matmul(a->data, b->data, m, k, n), {a.to, b.to},
                     [=](auto&, auto& dy) {
                       a->gain(reference::matmul(dy, turned(b->data, k, n), m, n, k));
                       b->gain(reference::matmul(turned(a->data, m, k), dy, k, m, n));
                     });
}

template <class T>
var<T> linear(var<T> x, var<T> weight) {
  return matmul(x, transpose(weight));
}

template <class T>
var<T> linear(var<T> x, var<T> weight, var<T> bias) {
  return linear(x, weight) + bias;
}

/// For each element, the sum of its row of `width`.
template <class T>
std::vector<T> row_totals(const tape<T>& on, const std::vector<T>& x, std::size_t width) {
  const std::vector<T> sums = on.sums(
      x, listed<std::size_t>(x.size(), [&](std::size_t i) { return i / width; }), x.size() / width);
  return listed<T>(x.size(), [&](std::size_t i) { return sums[i / width]; });
}

template <class T>
var<T> softmax(var<T> x, bool logarithm = false) {
  const std::size_t n = x.size();
  const std::size_t width = x.shape().back();
  const auto d = listed<T>(n, [&](std::size_t i) {
    return x->data[i] - tree<T>({&x->data[i / width * width], width}, maximum{});
  });
  const auto e = listed<T>(n, [&](std::size_t i) { return elementary(math::exp, d[i]); });
  const auto s = row_totals(*x->on, e, width);
  const auto element = [&](std::size_t i) {
    return logarithm ? d[i] - elementary(math::log, s[i]) : e[i] / s[i];
  };
  return x->on->make(x.shape(), listed<T>(n, element), {x.to}, [=](auto& y, auto& dy) {
    const auto total = row_totals(
        *x->on, logarithm ? dy : listed<T>(n, [&](std::size_t i) { return dy[i] * y[i]; }), width);
    x->gain(listed<T>(n, [&](std::size_t i) {
      return logarithm ? dy[i] - elementary(math::exp, y[i]) * total[i] : (dy[i] - total[i]) * y[i];
    }));
  });
}

template <class T>
var<T> log_softmax(var<T> x) {
  return softmax(x, true);
}

template <class T>
var<T> mse(var<T> prediction, var<T> target) {
  const var<T> d = prediction - target;
  const auto n = static_cast<T>(d.size());
  return in_range(sum(d * d) / n, n, false, [&](T s) { return sum(d * s * d)->data; });
}

template <class T>
var<T> softmax_cross_entropy(var<T> x, const std::vector<int>& labels) {
  const std::size_t width = x.shape().back();
  const std::vector<T> logs = log_softmax(detach(x))->data;
  const auto label = [=](std::size_t row) { return static_cast<std::size_t>(labels[row]); };
  const auto total = [&](T s) {
    return std::vector{x->on->sum(listed<T>(labels.size(), [&](std::size_t row) {
      const std::size_t place = row * width + label(row);
      if (!std::isinf(logs[place])) return logs[place] * s;
      const T* const logits = &x->data[row * width];
      return x->data[place] * s - *std::max_element(logits, logits + width) * s;
    }))};
  };
  const auto rows = static_cast<T>(labels.size());
  const var<T> loss =
      x->on->make({}, {canonical(total(1)[0] / -rows)}, {x.to}, [=](auto&, auto& dy) {
        x->gain(listed<T>(x.size(), [&](std::size_t i) {
          const T p = elementary(math::exp, logs[i]);
          return (i % width == label(i / width) ? p - 1 : p) * (dy[0] / rows);
        }));
      });
  return in_range(loss, -rows, false, total);
}

}  // namespace reference::nn
