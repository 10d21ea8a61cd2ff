"""Operators whose composite kernels only call other operators, each of which is judged in turn.

A kernel does not belong here if it reaches a device's loop without the dispatcher, computes on raw
memory, calls the C library's math or another library, or chooses by the threads or the processor.
So these are missing: `kaiser_window`, `range`, `mode`, `_batch_norm_no_update`, `convolution`,
`convolution_backward`, and those of oneDNN, NNPACK and FBGEMM.
"""

from samebits.torch._registry import composed

# Questions about a tensor, checks, and autograd's bookkeeping.
composed("""
    _add_batch_dim _assert_scalar _assert_tensor_metadata _backward _cufft_clear_plan_cache
    _cufft_get_plan_cache_max_size _cufft_get_plan_cache_size _cufft_set_plan_cache_max_size
    _debug_has_internal_overlap _dim_arange _functional_assert_scalar
    _functional_sym_constrain_range _functional_sym_constrain_range_for_size _fw_primal
    _has_compatible_shallow_copy_type _has_same_storage_numel _is_all_true _is_any_true
    _is_zerotensor _linalg_check_errors _make_dual _new_zeros_with_same_feature_meta
    _nnpack_available _print _propagate_xla_data _remove_batch_dim _shape_as_tensor _unpack_dual
    _use_cudnn_rnn_flatten_weight _version can_cast cudnn_is_acceptable data dense_dim dim
    get_device is_coalesced is_complex is_conj is_contiguous is_distributed is_floating_point
    is_inference is_leaf is_neg is_nonzero is_pinned is_same_size is_signed is_vulkan_available item
    numel output_nr promote_types requires_grad result_type retain_grad retains_grad set_data size
    sparse_dim storage_offset stride sym_constrain_range sym_constrain_range_for_size
    sym_is_contiguous sym_numel sym_size sym_storage_offset sym_stride
""")

# Views, and copies of views.
composed("""
    _conj _conj_copy _fw_primal_copy _make_dual_copy _neg_view _neg_view_copy _reshape_alias_copy
    _reshape_copy _reshape_from_tensor _unsafe_view adjoint alias alias_copy align_as align_tensors
    align_to as_strided_copy atleast_1d atleast_2d atleast_3d broadcast_tensors broadcast_to chunk
    conj detach detach_copy diagonal diagonal_copy dsplit expand expand_as expand_copy flatten
    hsplit imag lift lift_fresh lift_fresh_copy linalg_diagonal mH mT matrix_H meshgrid moveaxis
    movedim narrow numpy_T permute permute_copy positive ravel real refine_names rename reshape
    reshape_as resize_as select select_copy slice slice_copy slice_inverse split split_copy
    split_with_sizes split_with_sizes_copy squeeze squeeze_copy swapaxes swapdims t t_copy
    tensor_split transpose transpose_copy unbind unbind_copy unflatten unfold_copy unsafe_chunk
    unsafe_split unsafe_split_with_sizes unsqueeze unsqueeze_copy view_as view_as_complex_copy
    view_as_real_copy view_copy vsplit
""")

# Casts and moves, through `copy_`, `cat` and the indexed reads and writes.
composed("""
    _autocast_to_full_precision _autocast_to_reduced_precision _cast_Byte _cast_Char _cast_Double
    _cast_Float _cast_Half _cast_Int _cast_Long _cast_Short _chunk_cat _conj_physical _lazy_clone
    _pack_padded_sequence _pack_padded_sequence_backward _pad_circular _pad_enum
    _pad_packed_sequence _pin_memory _to_copy _to_cpu _unsafe_index _unsafe_index_put
    _unsafe_masked_index _unsafe_masked_index_put_accumulate argwhere as_strided_scatter block_diag
    cartesian_prod chalf clone column_stack combinations concat concatenate constant_pad_nd
    contiguous copy diag diag_embed diagflat diagonal_backward diagonal_scatter dstack embedding
    embedding_backward embedding_bag fft_fftshift fft_ifftshift fill_diagonal flatten_dense_tensors
    fliplr flipud gather_backward hstack index_put index_select_backward masked_scatter_backward
    masked_select_backward nonzero_numpy one_hot pad pad_sequence pin_memory put repeat resolve_conj
    resolve_neg rot90 row_stack select_backward select_scatter slice_backward slice_scatter stack
    take_along_dim tile to to_dense to_dense_backward trace_backward type_as unflatten_dense_tensors
    value_selecting_reduction_backward vstack
""")

# Factories and draws, which allocate and then fill.
composed("""
    arange bartlett_window bernoulli blackman_window empty_like empty_permuted fft_fftfreq
    fft_rfftfreq full full_like hamming_window hann_window linspace logspace new_empty
    new_empty_strided new_full new_ones new_zeros normal normal_functional ones ones_like rand
    rand_like randint randint_like randn randn_like randperm scalar_tensor zeros zeros_like
""")

# Other names, and forms that pass a number or a default on.
composed("""
    __and__ __iand__ __ior__ __ixor__ __or__ __xor__ abs absolute add addr arccos arccosh arcsin
    arcsinh arctan arctan2 arctanh argsort clip copysign cross cummax cummin det div divide fix
    floor_divide fmod frexp ger greater greater_equal huber_loss_backward inverse kthvalue less
    less_equal log_sigmoid log_softmax logcumsumexp matrix_exp matrix_power max mean median min
    msort mul multiply mvlgamma nan_to_num nanmedian negative norm not_equal orgqr pinverse polar
    polygamma qr remainder rsub slogdet smooth_l1_loss_backward softmax sort
    special_chebyshev_polynomial_t special_chebyshev_polynomial_u special_chebyshev_polynomial_v
    special_chebyshev_polynomial_w special_digamma special_erf special_erfc special_erfinv
    special_exp2 special_expit special_expm1 special_gammainc special_gammaincc special_gammaln
    special_hermite_polynomial_h special_hermite_polynomial_he special_i0
    special_laguerre_polynomial_l special_legendre_polynomial_p special_log1p special_log_softmax
    special_logit special_logsumexp special_multigammaln special_polygamma special_psi special_round
    special_shifted_chebyshev_polynomial_t special_shifted_chebyshev_polynomial_u
    special_shifted_chebyshev_polynomial_v special_shifted_chebyshev_polynomial_w special_sinc
    special_softmax special_xlog1py special_xlogy special_zeta std std_mean sub subtract sum svd
    true_divide var var_mean xlogy
""")

# Formulas. On numbers they use only operations that IEEE 754 rounds correctly.
composed("""
    allclose corrcoef cov cummaxmin_backward cumprod_backward cumulative_trapezoid deg2rad diff dist
    float_power gradient histogramdd isclose isfinite isinf isreal ldexp logsumexp nanmean
    nanquantile quantile rad2deg special_ndtr square sum_to_size trapezoid trapz vander
""")

# Layers and losses.
composed("""
    _batch_norm_impl_index _batch_norm_impl_index_backward _batch_norm_with_update_functional
    _convolution _convolution_double_backward _convolution_mode _fused_rms_norm
    _native_batch_norm_legit_no_training _safe_softmax _scaled_dot_product_attention_math
    _thnn_differentiable_gru_cell_backward _thnn_differentiable_lstm_cell_backward
    _upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_lanczos2d_aa _upsample_nearest_exact1d
    _upsample_nearest_exact2d _upsample_nearest_exact3d _weight_norm
    _weight_norm_differentiable_backward adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
    adaptive_max_pool1d affine_grid_generator affine_grid_generator_backward alpha_dropout
    avg_pool1d batch_norm binary_cross_entropy_with_logits celu conv1d conv2d conv3d conv_tbc
    conv_tbc_backward conv_transpose1d conv_transpose2d conv_transpose3d cosine_embedding_loss
    cosine_similarity cross_entropy_loss ctc_loss dropout feature_alpha_dropout feature_dropout
    grid_sampler group_norm gru gru_cell hinge_embedding_loss
    infinitely_differentiable_gelu_backward instance_norm kl_div l1_loss layer_norm lstm lstm_cell
    margin_ranking_loss max_pool1d_with_indices max_pool2d max_pool3d multilabel_margin_loss
    nll_loss nll_loss2d nll_loss_nd norm_except_dim poisson_nll_loss prelu relu6 rms_norm rnn_relu
    rnn_relu_cell rnn_tanh rnn_tanh_cell rrelu rrelu_with_noise_backward
    scaled_dot_product_attention selu slow_conv3d soft_margin_loss soft_margin_loss_backward
    thnn_conv2d triplet_margin_loss upsample_bicubic2d upsample_bilinear2d upsample_linear1d
    upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
""")

# Products, distances and linear algebra.
composed("""
    _euclidean_dist _grouped_mm _lu_with_info _trilinear bilinear cdist chain_matmul cholesky_solve
    einsum frobenius_norm inner kron linalg_cholesky linalg_cond linalg_det linalg_eigh
    linalg_eigvals linalg_eigvalsh linalg_inv linalg_ldl_factor linalg_lstsq linalg_lu_factor
    linalg_matmul linalg_matrix_norm linalg_matrix_power linalg_matrix_rank linalg_multi_dot
    linalg_norm linalg_pinv linalg_slogdet linalg_solve linalg_solve_ex linalg_svd linalg_svdvals
    linalg_tensorinv linalg_tensorsolve linalg_vander linalg_vecdot linear logdet lu_solve matmul
    matrix_exp_backward mv nuclear_norm outer pairwise_distance pdist tensordot
""")

# Fourier transforms, which end in `_fft_c2c`, `_fft_c2r` or `_fft_r2c`.
composed("""
    fft_fft fft_fft2 fft_fftn fft_hfft fft_hfft2 fft_hfftn fft_ifft fft_ifft2 fft_ifftn fft_ihfft
    fft_ihfft2 fft_ihfftn fft_irfft fft_irfft2 fft_irfftn fft_rfft fft_rfft2 fft_rfftn istft stft
""")

# Loops over lists of tensors.
composed("""
    _foreach_abs _foreach_acos _foreach_add _foreach_addcdiv _foreach_addcmul _foreach_asin
    _foreach_atan _foreach_ceil _foreach_clamp_max _foreach_clamp_min _foreach_clone _foreach_copy
    _foreach_cos _foreach_cosh _foreach_div _foreach_erf _foreach_erfc _foreach_exp _foreach_expm1
    _foreach_floor _foreach_frac _foreach_lerp _foreach_lgamma _foreach_log _foreach_log10
    _foreach_log1p _foreach_log2 _foreach_max _foreach_maximum _foreach_minimum _foreach_mm
    _foreach_mul _foreach_neg _foreach_norm _foreach_pow _foreach_powsum _foreach_reciprocal
    _foreach_round _foreach_rsqrt _foreach_sigmoid _foreach_sign _foreach_sin _foreach_sinh
    _foreach_sqrt _foreach_sub _foreach_tan _foreach_tanh _foreach_trunc _foreach_zero
""")

# PyTorch's own wrappers of `aten` and `c10d`.
composed("""
    _c10d_functional::* _c10d_functional_autograd::* _dtensor::* c10d_functional::* flex_lib::*
    prims::* rngprims::*
""")
