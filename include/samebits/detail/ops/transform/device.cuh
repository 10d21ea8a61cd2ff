// `transform` of tensors on cuda_grid.
#pragma once

#include <cstddef>
#include <utility>

#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/lanewise/pieces.hpp>
#include <samebits/detail/prim/values.cuh>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <std::size_t Views, std::size_t... Inputs, class F, class Out, class... In>
__device__ SAMEBITS_INLINE void map_element(const typename walk<Views>::offsets& place,
                                            std::index_sequence<Inputs...> /*inputs*/, const F& f,
                                            Out* out, const In*... in) {
  out[place.of[0]] = device_cast<Out>(f(in[place.of[1 + Inputs]]...));
}

template <std::size_t Views, class F, class Out, class... In>
__global__ void __launch_bounds__(block_threads)
    map_kernel(const walk<Views> views, const F f, Out* out, const In*... in) {
  for (std::size_t i = grid_thread(); i < views.size(); i += grid_threads()) {
    map_element<Views>(views.at(i), std::index_sequence_for<In...>{}, f, out, in...);
  }
}

template <class Inputs, class F, class Out, class... In>
void map_elements(const cuda_executor& on, const element_job& job, Inputs /*inputs*/, const F& f,
                  Out* out, const In*... in) {
  const walk<most_operands>& views = job.views;
  if (views.size() == 0) return;
  on.launch(map_kernel<most_operands, F, Out, In...>, blocks_for(views.size()), views, f, out,
            in...);
}

}  // namespace samebits::SAMEBITS_DETAIL
