// A product's arrays for the host's tests. Each ends at a page that faults.
#pragma once

#include <span>
#include <vector>

#include <samebits/core/matrix_batch.hpp>

#include "matmul/products.hpp"
#include "support/memory.hpp"

namespace test {

template <class A, class B, class C>
struct guarded_product {
  guarded_pages a_pages;
  guarded_pages b_pages;
  guarded_pages c_pages;
  samebits::matrix_batch<A> a;
  samebits::matrix_batch<B> b;
  std::vector<C> blank;

  explicit guarded_product(const product<A, B, C>& p)
      : a_pages{p.a.memory.size() * sizeof(A)},
        b_pages{p.b.memory.size() * sizeof(B)},
        c_pages{p.c.memory.size() * sizeof(C)},
        a{p.a.over(a_pages.place_last(p.a.memory).data(), p.sizes.batches)},
        b{p.b.over(b_pages.place_last(p.b.memory).data(), p.sizes.batches)},
        blank(p.blank()) {}

  std::span<C> blank_c() { return c_pages.place_last(blank); }
};

}  // namespace test
