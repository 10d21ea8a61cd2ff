// Written by docs/coefficients/math.sollya. Polynomials list the lowest power first.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>

// A table is a function, because the device cannot index an array at namespace scope.
#define SAMEBITS_TABLE(type, name, size, ...)                            \
  SAMEBITS_HOST_DEVICE inline const table<type, size>& name() noexcept { \
    alignas(64) static constexpr table<type, size> values{__VA_ARGS__};  \
    return values;                                                       \
  }                                                                      \
  static_assert(true)

namespace samebits::SAMEBITS_DETAIL::coefficients {

template <class T, std::size_t Size>
using table = T[Size];

// The double functions. These never change.

/// ln 2, to nearest and in two parts.
inline constexpr double ln2_high = 0x1.62e42fefa39efp-1;
inline constexpr double ln2_low = 0x1.abc9e3b39803fp-56;
inline constexpr double inverse_ln2 = 0x1.71547652b82fep0;

/// 2^(j/16).
SAMEBITS_TABLE(double, exp_high, 16, 0x1p0, 0x1.0b5586cf9890fp0, 0x1.172b83c7d517bp0,
               0x1.2387a6e756238p0, 0x1.306fe0a31b715p0, 0x1.3dea64c123422p0, 0x1.4bfdad5362a27p0,
               0x1.5ab07dd485429p0, 0x1.6a09e667f3bcdp0, 0x1.7a11473eb0187p0, 0x1.8ace5422aa0dbp0,
               0x1.9c49182a3f09p0, 0x1.ae89f995ad3adp0, 0x1.c199bdd85529cp0, 0x1.d5818dcfba487p0,
               0x1.ea4afa2a490dap0);
SAMEBITS_TABLE(double, exp_low, 16, 0, 0x1.8a62e4adc610bp-54, -0x1.19041b9d78a76p-55,
               0x1.9b07eb6c70573p-54, 0x1.6f46ad23182e4p-55, 0x1.ada0911f09ebcp-55,
               0x1.d4397afec42e2p-56, 0x1.6324c054647adp-54, -0x1.bdd3413b26456p-54,
               -0x1.41577ee04992fp-55, 0x1.6e9f156864b27p-54, 0x1.c7c46b071f2bep-56,
               0x1.7a1cd345dcc81p-54, 0x1.11065895048ddp-55, 0x1.2ed02d75b3707p-55,
               -0x1.e9c23179c2893p-54);

/// (e^r - 1 - r) / r^2 for |r| <= 0.02167, within 2^-52.
SAMEBITS_TABLE(double, exp_tail, 6, 0x1.0000000000001p-1, 0x1.5555555555557p-3,
               0x1.55555554e917bp-5, 0x1.11111110ab81ep-7, 0x1.6c17ed8da8854p-10,
               0x1.a01b65561e14fp-13);

/// ln 2, as a multiple of 2^-42 and the rest.
inline constexpr double ln2_coarse = 0x1.62e42fefa38p-1;
inline constexpr double ln2_rest = 0x1.ef35793c7673p-45;

/// c is near 1 / (1 + j/16), and -ln c is a multiple of 2^-42 and the rest.
SAMEBITS_TABLE(double, log_inverse, 16, 0x1p0, 0x1.ep-1, 0x1.cp-1, 0x1.bp-1, 0x1.ap-1, 0x1.8p-1,
               0x1.7p-1, 0x1.6p-1, 0x1.5p-1, 0x1.4p-1, 0x1.4p-1, 0x1.3p-1, 0x1.2p-1, 0x1.2p-1,
               0x1.1p-1, 0x1p-1);
SAMEBITS_TABLE(double, log_coarse, 16, 0, 0x1.08598b59e4p-4, 0x1.1178e8227ep-3, 0x1.5bf406b544p-3,
               0x1.a93ed3c8aep-3, 0x1.269621134ep-2, 0x1.522ae0738ap-2, 0x1.7fafa3bd81p-2,
               0x1.af5295248dp-2, 0x1.e148a1a272p-2, 0x1.e148a1a272p-2, 0x1.0ae76e2d058p-1,
               0x1.269621134d8p-1, 0x1.269621134d8p-1, 0x1.43d9ff2f92p-1, 0x1.62e42fefa38p-1);
SAMEBITS_TABLE(double, log_rest, 16, 0, -0x1.7e5dd7009902cp-46, 0x1.1ef78ce2d07f2p-45,
               -0x1.27023eb68981cp-46, -0x1.8724350562169p-45, -0x1.1b61f10522625p-44,
               0x1.ebe708164c759p-45, 0x1.46fb79bf6d4cbp-44, -0x1.17cc552774458p-45,
               0x1.b36537e3375b2p-44, 0x1.b36537e3375b2p-44, -0x1.82de51de06076p-44,
               0x1.c93c1df5bb3b6p-44, 0x1.c93c1df5bb3b6p-44, 0x1.e267b0b7efae1p-44,
               0x1.ef35793c7673p-45);

/// (ln(1 + r) - r) / r^2 for |r| <= 4.6875e-2, within 2^-55.
SAMEBITS_TABLE(double, log_tail, 10, -0x1p-1, 0x1.5555555555557p-2, -0x1.fffffffffe52cp-3,
               0x1.9999999994552p-3, -0x1.5555556d2cbf8p-3, 0x1.24924952626c1p-3,
               -0x1.ffff12c49e3fap-4, 0x1.c71b25ef1520dp-4, -0x1.9b7b1881a1cb7p-4,
               0x1.7672bac988bcbp-4);

/// Pi in three parts.
inline constexpr double pi_high = 0x1.921fb54442d18p1;
inline constexpr double pi_middle = 0x1.1a62633145c07p-53;
inline constexpr double pi_low = -0x1.f1976b7ed8fbcp-109;
inline constexpr double inverse_pi = 0x1.45f306dc9c883p-2;

/// The sine and cosine of j pi/16.
SAMEBITS_TABLE(double, sin_high, 16, 0, 0x1.8f8b83c69a60bp-3, 0x1.87de2a6aea963p-2,
               0x1.1c73b39ae68c8p-1, 0x1.6a09e667f3bcdp-1, 0x1.a9b66290ea1a3p-1,
               0x1.d906bcf328d46p-1, 0x1.f6297cff75cbp-1, 0x1p0, 0x1.f6297cff75cbp-1,
               0x1.d906bcf328d46p-1, 0x1.a9b66290ea1a3p-1, 0x1.6a09e667f3bcdp-1,
               0x1.1c73b39ae68c8p-1, 0x1.87de2a6aea963p-2, 0x1.8f8b83c69a60bp-3);
SAMEBITS_TABLE(double, sin_low, 16, 0, -0x1.26d19b9ff8d82p-57, -0x1.72cedd3d5a61p-57,
               0x1.b25dd267f66p-55, -0x1.bdd3413b26456p-55, 0x1.9f630e8b6dac8p-60,
               0x1.457e610231ac2p-56, 0x1.562172a361fd3p-56, 0, 0x1.562172a361fd3p-56,
               0x1.457e610231ac2p-56, 0x1.9f630e8b6dac8p-60, -0x1.bdd3413b26456p-55,
               0x1.b25dd267f66p-55, -0x1.72cedd3d5a61p-57, -0x1.26d19b9ff8d82p-57);
SAMEBITS_TABLE(double, cos_high, 16, 0x1p0, 0x1.f6297cff75cbp-1, 0x1.d906bcf328d46p-1,
               0x1.a9b66290ea1a3p-1, 0x1.6a09e667f3bcdp-1, 0x1.1c73b39ae68c8p-1,
               0x1.87de2a6aea963p-2, 0x1.8f8b83c69a60bp-3, 0, -0x1.8f8b83c69a60bp-3,
               -0x1.87de2a6aea963p-2, -0x1.1c73b39ae68c8p-1, -0x1.6a09e667f3bcdp-1,
               -0x1.a9b66290ea1a3p-1, -0x1.d906bcf328d46p-1, -0x1.f6297cff75cbp-1);
SAMEBITS_TABLE(double, cos_low, 16, 0, 0x1.562172a361fd3p-56, 0x1.457e610231ac2p-56,
               0x1.9f630e8b6dac8p-60, -0x1.bdd3413b26456p-55, 0x1.b25dd267f66p-55,
               -0x1.72cedd3d5a61p-57, -0x1.26d19b9ff8d82p-57, 0, 0x1.26d19b9ff8d82p-57,
               0x1.72cedd3d5a61p-57, -0x1.b25dd267f66p-55, 0x1.bdd3413b26456p-55,
               -0x1.9f630e8b6dac8p-60, -0x1.457e610231ac2p-56, -0x1.562172a361fd3p-56);

/// (sin r - r) / r^3 in powers of r^2, for |r| <= 0.0982, within 2^-56.
SAMEBITS_TABLE(double, sin_tail, 4, -0x1.5555555555555p-3, 0x1.111111111046cp-7,
               -0x1.a01a0139a7aaep-13, 0x1.71cda0bac3e5ep-19);

/// (cos r - 1) / r^2 in powers of r^2, for |r| <= 0.0982, within 2^-54.
SAMEBITS_TABLE(double, cos_tail, 4, -0x1p-1, 0x1.555555555328fp-5, -0x1.6c16c0df3a548p-10,
               0x1.a0032e839d00bp-16);

/// 1 / (2 pi) in words of 64 bits, from the word before the point.
SAMEBITS_TABLE(std::uint64_t, inverse_turn, 20, 0x0000000000000000, 0x28be60db9391054a,
               0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158, 0x6dc91b8e909374b8,
               0x01924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, 0x3a671c09ad17df90,
               0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, 0xc7fe25fff7816603, 0xfbcbc462d6829b47,
               0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b, 0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba,
               0x9afed7ec47e35742, 0x1580cc11bf1edaea);

/// erf(25 j/64 + d) = value + slope d + d^2 tail(d).
SAMEBITS_TABLE(double, erf_value_high, 16, 0, 0x1.ad68966569a87p-2, 0x1.762870f720c6fp-1,
               0x1.ce1962c0e0d8bp-1, 0x1.f21c9f12f0677p-1, 0x1.fd0f5317f582fp-1,
               0x1.ff87b1913e853p-1, 0x1.fff18ebe2b0e1p-1, 0x1.fffeb3ebb267bp-1,
               0x1.ffffe9bf4098cp-1, 0x1.fffffee3cc32cp-1, 0x1.fffffff57632dp-1,
               0x1.ffffffffb5be5p-1, 0x1.fffffffffe7cp-1, 0x1.fffffffffffa2p-1,
               0x1.fffffffffffffp-1);
SAMEBITS_TABLE(double, erf_value_low, 16, 0, -0x1.be29b0c63c263p-56, 0x1.118a1b821cf7cp-55,
               0x1.18d61bf7e554bp-55, -0x1.7efe429672266p-58, -0x1.c8821e4d91d38p-55,
               -0x1.3ca99c8d2cea5p-56, -0x1.9834155e7a96bp-57, 0x1.e47f697047cbap-57,
               -0x1.4c976a857e98dp-55, 0x1.e429188c25b27p-56, 0x1.933c09746690ep-59,
               -0x1.729d6819c7f34p-56, -0x1.b5336a8a00d3cp-57, 0x1.d07509a1a9433p-57,
               -0x1.a4702e8f38ceap-58);
SAMEBITS_TABLE(double, erf_slope_high, 16, 0x1.20dd750429b6dp0, 0x1.eff8c4b1375dbp-1,
               0x1.39ccc1b136d5ap-1, 0x1.24a55399ea239p-2, 0x1.92470a61b6965p-4,
               0x1.978ae8b55ce1bp-6, 0x1.30499b503957fp-8, 0x1.4ee1429bf7ccp-11,
               0x1.0f9e1b4dd36dfp-14, 0x1.44ba864670882p-18, 0x1.1e1e857adc568p-22,
               0x1.7397c5a66e307p-27, 0x1.63ac6b4edc88ep-32, 0x1.f5cc7718082bp-38,
               0x1.04e15ecc7f3f6p-43, 0x1.8fd4e01891bf8p-50);
SAMEBITS_TABLE(double, erf_slope_low, 16, 0x1.1ae3a914fed8p-56, 0x1.2b916b7c50a75p-57,
               0x1.fa527d7b328bdp-58, 0x1.4887c60d2b527p-57, 0x1.c6acd40cee35p-58,
               -0x1.79276dbe633e9p-62, -0x1.d3cd123992737p-64, 0x1.ce9aa4817ed47p-66,
               -0x1.3fedc80d9c7aep-71, -0x1.28bc96edb220fp-72, 0x1.7f07f5c70a777p-77,
               -0x1.6f5b55a63182cp-81, -0x1.c45991834a34fp-88, -0x1.d3bcf13735396p-92,
               -0x1.2eb49b373aeeap-98, -0x1.88867c9b7217p-107);

/// Entry 16 i + j is the coefficient of d^i in tail j, which is within 2^-55.
SAMEBITS_TABLE(
    double, erf_tails, 208, -0x1.2137fe34ae75ap-72, -0x1.837a59aa73413p-2, -0x1.ea4feea4e5addp-2,
    -0x1.56f1bdf85e61bp-2, -0x1.3a47801c56a57p-3, -0x1.8dfda7411cb46p-5, -0x1.6496420203331p-7,
    -0x1.c9d7f9113cc8fp-10, -0x1.a8670aa99a5bcp-13, -0x1.1d67f003e8e7ap-16, -0x1.1769ce59fb2c7p-20,
    -0x1.8f2c0951c85dfp-25, -0x1.a0ce0dc06a70fp-30, -0x1.3e864998c134ap-35, -0x1.64ac1f9b961a9p-41,
    -0x1.24d86a21ff32dp-47, -0x1.812746b0379e7p-2, -0x1.cb7bf78e2dcb2p-3, 0x1.715e59534335ap-5,
    0x1.54c0d66d77611p-3, 0x1.0453f90d3bd34p-3, 0x1.c24b2053e33a8p-5, 0x1.fa73d7eb1b717p-7,
    0x1.85661421616b8p-9, 0x1.a3737e2a2f2a6p-12, 0x1.40ee07ac503fcp-15, 0x1.5fe5d47560958p-19,
    0x1.161fb53919de7p-23, 0x1.3e380dd758496p-28, 0x1.085b8661ae6dfp-33, 0x1.3fa8302ac948ep-39,
    0x1.19d11ff9ff0b2p-45, -0x1.12cf9ed123dbcp-53, 0x1.5c0fc77611c74p-3, 0x1.22cdbdb4cce41p-3,
    0x1.cf82bac1af8efp-7, -0x1.8a7c6a2392185p-5, -0x1.33137b26e2556p-5, -0x1.daa3005c2dc24p-7,
    -0x1.c812e602c3bb2p-9, -0x1.24544f02d2a6ep-11, -0x1.02488b68c9c76p-14, -0x1.405da048760d3p-18,
    -0x1.1a2239f399356p-22, -0x1.638bc4fb02312p-27, -0x1.42569933a58d4p-32, -0x1.a62b708955ebdp-38,
    -0x1.909da6c06080ep-44, 0x1.ce2f21a042fabp-4, 0x1.4dd7b2cda0c8dp-5, -0x1.da50ae5492e58p-5,
    -0x1.cf38b99943bbp-5, -0x1.075c08803007ep-7, 0x1.a342ba0e74233p-7, 0x1.250942c314eafp-7,
    0x1.7e02d8bc3589ep-9, 0x1.2e7e763d3573cp-11, 0x1.3b124fb18200ap-14, 0x1.bfc96a92be6c7p-18,
    0x1.bb32ded21c53ep-22, 0x1.35753ad572199p-26, 0x1.338c4987eba2ap-31, 0x1.b5c61924df033p-37,
    0x1.c055dd373d45dp-43, -0x1.bc2f34d3a4766p-41, -0x1.9ebc1de82b2b5p-5, -0x1.75578f3e361c3p-6,
    0x1.2c1727080b36fp-6, 0x1.16f9c9c12996cp-6, 0x1.b4bbc50d499fcp-10, -0x1.997578c7d98fep-9,
    -0x1.c522939e23469p-10, -0x1.da496e5357612p-12, -0x1.2c59503705eecp-14, -0x1.f19ff5e44f9b8p-18,
    -0x1.17c6ef0b8410bp-21, -0x1.b41f33cb6cca5p-26, -0x1.dd9c51a1e7881p-31, -0x1.72de32122ca2cp-36,
    -0x1.9b1eacc31ed32p-42, -0x1.b82ce30af6838p-6, -0x1.099776df3b0cap-8, 0x1.35331b5c47a9p-6,
    0x1.e06b8427237a4p-8, -0x1.74c2fc9efdb0dp-8, -0x1.04937e7abfc4ep-8, -0x1.3903dcfa0ad4fp-15,
    0x1.583413ab16c2cp-11, 0x1.176cf660d3df3p-12, 0x1.c5586b33e291bp-15, 0x1.c0c4db66c1152p-18,
    0x1.22b6eec1eb67ap-21, 0x1.fe694da9d9197p-26, 0x1.35de37da346ccp-30, 0x1.07aebca104676p-35,
    0x1.3d714939eb4f5p-41, -0x1.535988d9dd8dcp-31, 0x1.70749131e9faap-7, 0x1.39c7eca4d1d83p-10,
    -0x1.8df7ea4ec00cdp-8, -0x1.760c523c5fbd5p-10, 0x1.9f5a1faf33472p-10, 0x1.6a6d7e0e033d8p-11,
    -0x1.48c1acf7682e7p-14, -0x1.d2ac6c865622ap-14, -0x1.0dba261c3e647p-15, -0x1.4b9df742e4c41p-18,
    -0x1.f8ad7a04e7fe3p-22, -0x1.f8af00e3cbf14p-26, -0x1.5636f046fcdf7p-30, -0x1.40c4865fdc99ap-35,
    -0x1.a4f48734028a3p-41, 0x1.565bf4e21882fp-8, -0x1.8a66df2a90f8bp-13, -0x1.fc370d333fbd1p-9,
    0x1.471f175dae831p-13, 0x1.a3cdbab8ca511p-10, 0x1.665648eef7508p-14, -0x1.71ebc5c26ad4cp-12,
    -0x1.4fa98cd297776p-14, 0x1.aafdcfa8adaabp-16, 0x1.ea4b9a8122c45p-17, 0x1.9133df6bdd2a4p-19,
    0x1.70d76448f2bd8p-22, 0x1.aa7758dae14d6p-26, 0x1.45edf8638cdeap-30, 0x1.528e23ac3f706p-35,
    0x1.e66887e658effp-41, -0x1.99c232cdbf1a9p-24, -0x1.041636c1a48fep-9, 0x1.9c228e6a03939p-12,
    0x1.116a8528760a6p-10, -0x1.02c3b00ae1abfp-12, -0x1.4a5afb3fb94e8p-12, 0x1.644c3b55e058cp-15,
    0x1.e405a5be4e9e5p-15, 0x1.03f2d6b181405p-18, -0x1.31ddb3a3bc9b5p-18, -0x1.871008cf3181bp-20,
    -0x1.c6814782b39eap-23, -0x1.36170f131afacp-26, -0x1.0e2ee95140a71p-30, -0x1.39448f43f8591p-35,
    -0x1.ef2b5e8dcbbc7p-41, -0x1.bfd327f41d999p-11, 0x1.6801948c39b6dp-13, 0x1.2f5caad3032dfp-11,
    -0x1.03be35a7531c6p-12, -0x1.928f20083b3afp-13, 0x1.9a94a3d690a13p-14, 0x1.4c79a5789c4dp-15,
    -0x1.05900e304118dp-16, -0x1.ab3b8db2e7d55p-18, 0x1.186d7e6ffa5c3p-21, 0x1.24e8a6fc09dd3p-21,
    0x1.d4be173a793bep-24, 0x1.84ecf902c3afcp-27, 0x1.8812f8ce9e406p-31, 0x1.ffbcf8425f3d4p-36,
    0x1.bf4bd2afa1722p-41, -0x1.b127c08142a3dp-19, 0x1.2f80b836acb74p-12, -0x1.1ad765b2c4659p-13,
    -0x1.cbe1e27acb58cp-14, 0x1.6e71695ebf06ep-14, 0x1.0a4cd496b0a23p-16, -0x1.6faebf7db5489p-16,
    -0x1.b7c542c7e49dfp-20, 0x1.6e3d88b7e5a2fp-19, 0x1.9cf512a944087p-22, -0x1.20bcd4afa4867p-23,
    -0x1.8bf17fe5bdf86p-25, -0x1.a3d4aa413dacdp-28, -0x1.f40b5d3180f03p-32, -0x1.739fa4b6f56eap-36,
    -0x1.69f10111ea2d6p-41, 0x1.11c96b8c5b3cp-13, -0x1.55d4b49080546p-15, -0x1.0f6d8169319e5p-14,
    0x1.c3101a6343256p-15, 0x1.a6d6e367f40f6p-18, -0x1.3481e9abc23aap-16, 0x1.26dc65527bd7bp-19,
    0x1.831773b040271p-19, -0x1.ac17de2474738p-22, -0x1.2f63b0b132411p-22, 0x1.7f4537b0b19ecp-29,
    0x1.02e657d9b93ep-26, 0x1.87ada255cf0ccp-29, 0x1.1f727b9f33d7dp-32, 0x1.f354b021ba466p-37,
    0x1.1478476811e69p-41, -0x1.311800a88ca09p-16, -0x1.28293c722e8c1p-15, 0x1.9ca690ba36c39p-16,
    0x1.684880b83e096p-18, -0x1.aaa95bd5f6affp-17, 0x1.90ef56fd9911cp-19, 0x1.1c755cd544379p-19,
    -0x1.e0db05cefa602p-21, -0x1.8039eb39b2211p-23, 0x1.81414e0a8881fp-24, 0x1.116677fe1a2d7p-26,
    -0x1.ace24fa02c05dp-29, -0x1.2a35dde58474p-30, -0x1.18975ea70879ap-33, -0x1.1f6d996868271p-37,
    -0x1.698e9392e4af4p-42);

/// With a = d + 0, 0.5, 1, 1.5, 2, 3, ... 26, e^(a^2) erfc(a) = value + slope d + d^2 tail(d).
SAMEBITS_TABLE(double, erfc_value_high, 16, 0x1p0, 0x1.3b3bc3c98b0f3p-1, 0x1.b5d8780f956b2p-2,
               0x1.494daffa2ad68p-2, 0x1.058671b52c776p-2, 0x1.6e9827d229d2dp-3,
               0x1.18932bf08e154p-3, 0x1.c57239e943d1ap-4, 0x1.7c0348489d721p-4,
               0x1.1ea8c4009b459p-4, 0x1.cbe831f997124p-5, 0x1.7fd46c5e0864dp-5,
               0x1.494bb2ce2924fp-5, 0x1.005fe090c5e5dp-5, 0x1.a3bc12161d4ebp-6,
               0x1.63438bf2c3ee9p-6);
SAMEBITS_TABLE(double, erfc_value_low, 16, 0, -0x1.aa856b121880fp-56, 0x1.825447f231a67p-58,
               0x1.39bdf0f0d8e21p-56, -0x1.3b83c701df899p-58, -0x1.90753de713593p-58,
               0x1.0981aa12747cep-57, -0x1.0e682190858dbp-59, 0x1.ca9cebb9a1c44p-58,
               0x1.e4fa709a9de5ep-59, -0x1.ed815e254e295p-60, 0x1.890aa6df43976p-60,
               0x1.5741133d175cep-59, -0x1.4a17d4faf57bp-59, -0x1.b352d33781d73p-61,
               -0x1.1fc7374725534p-61);
SAMEBITS_TABLE(double, erfc_slope_high, 16, -0x1.20dd750429b6dp0, -0x1.067f263ec85e7p-1,
               -0x1.17c4e3f17c05p-2, -0x1.4f1988444caf7p-3, -0x1.b57034efd3f72p-4,
               -0x1.bd6ae4d14b16fp-5, -0x1.094922737431ap-5, -0x1.5d843497d4f3ap-6,
               -0x1.ed7f66d9d09fep-7, -0x1.1a5881c7389ebp-7, -0x1.6c55c82b4b6b8p-8,
               -0x1.fc477b46d665ap-9, -0x1.76711f8b6cf4dp-9, -0x1.c661852c5133ap-10,
               -0x1.30a253d642e9cp-10, -0x1.b49a775427ef7p-11);
SAMEBITS_TABLE(double, erfc_slope_low, 16, -0x1.1ae3a914fed8p-56, -0x1.62b48a138bac8p-55,
               -0x1.66e6146f98132p-58, 0x1.24ac537b179c6p-57, -0x1.599dc05b79862p-58,
               0x1.8d8f420c8447ap-61, 0x1.645fe69a63741p-61, 0x1.31a2cf65a36e5p-60,
               0x1.3cc685f99d325p-62, 0x1.e22704079e787p-61, -0x1.e2af61d045ce2p-63,
               0x1.56289cf3458adp-63, -0x1.7fe5bf2d12dd9p-64, -0x1.3b9df93e05aa7p-66,
               -0x1.758b81515fdfbp-64, -0x1.0ec5d136fe882p-65);

/// Entry 16 i + j is the coefficient of d^i in tail j, which is within 2^-54.
SAMEBITS_TABLE(
    double, erfc_tails, 208, 0x1p0, 0x1.6ff861544dbfep-2, 0x1.3c27283c32cc4p-3,
    0x1.37ea271bc54bdp-4, 0x1.5672b9ea13de6p-5, 0x1.043fe1a98c0cdp-6, 0x1.e9412fa33c74bp-8,
    0x1.08cf82b79a11cp-8, 0x1.3c7764a81f462p-9, 0x1.14108e58a9badp-10, 0x1.1f3df0de32f5ep-11,
    0x1.4f67f473cc4f9p-12, 0x1.a8b73429cebccp-13, 0x1.920b4fb071805p-14, 0x1.b9bd9f029a792p-15,
    0x1.0c15fcc6f7feap-15, -0x1.812746b0379e7p-1, -0x1.c6ad7a6f37cf2p-3, -0x1.44837f8906fcap-4,
    -0x1.0dc51d2941e6cp-5, -0x1.fa9d3ac955dadp-7, -0x1.259061ba85603p-8, -0x1.b8b6382729eefp-10,
    -0x1.8abc198707c8fp-11, -0x1.9106a7cd79e5p-12, -0x1.0bfde7c27b48p-13, -0x1.c2c9072e92ba3p-15,
    -0x1.b92eddb6a4c3ap-16, -0x1.e08bef3ab51f1p-17, -0x1.633259365783ep-18, -0x1.3ff35b4b9dfa4p-19,
    -0x1.48fb6bc69793cp-20, 0x1.fffffffffff9fp-2, 0x1.fc9a0570ff8e2p-4, 0x1.33cad0ef5e9a1p-5,
    0x1.b65944f34f7a4p-7, 0x1.64907215a348cp-8, 0x1.409cc2ed3fbe9p-10, 0x1.8457bbe0941a3p-12,
    0x1.219f2c33533f4p-13, 0x1.f64cd9c07a89ap-15, 0x1.0254d2c5cd788p-16, 0x1.60131845d0366p-18,
    0x1.21338ab42f2e5p-19, 0x1.0f30b59c104cdp-20, 0x1.3955a9a783be4p-22, 0x1.cf017aa140a24p-24,
    0x1.936a6b39ad21fp-25, -0x1.341f6bc02a68p-2, -0x1.0605940f34486p-4, -0x1.10fcf1b55bb6cp-6,
    -0x1.513ed7600e38fp-8, -0x1.e028e8a5614cep-10, -0x1.53dec9d0c7addp-12, -0x1.4f2981c3c9aa7p-14,
    -0x1.a2a81d24cc247p-16, -0x1.370d06416c92cp-17, -0x1.ee9dcc2310a8cp-20, -0x1.11b748bb11b72p-21,
    -0x1.79e921ac6789cp-23, -0x1.3156aeb8012a4p-24, -0x1.13fdbd8e3167bp-26, -0x1.4eabfd67a53aep-28,
    -0x1.ee543f917459dp-30, 0x1.5555555494d8bp-3, 0x1.f7744f3756d68p-6, 0x1.c8cb958c8fa08p-8,
    0x1.ee705e736858cp-10, 0x1.369ffa0962b4bp-11, 0x1.5e73930532fa6p-14, 0x1.1ba135ef36c1bp-16,
    0x1.2a41152e40631p-18, 0x1.7d0e03f082597p-20, 0x1.d6521e13763d3p-23, 0x1.a7aa3a00759e7p-25,
    0x1.ec3b264b9ca71p-27, 0x1.56f43e5a5572fp-28, 0x1.e578451c99e15p-31, 0x1.e35421d7d8f5ep-33,
    0x1.2ea50cffc565bp-34, -0x1.6023e8b25babap-4, -0x1.c7101719519c8p-7, -0x1.6af26543bebbdp-9,
    -0x1.5b0abfe1e73ffp-11, -0x1.83822188e4312p-13, -0x1.60250fbf96a42p-16, -0x1.d727476c8e3bcp-19,
    -0x1.a3193ceb5078ep-21, -0x1.cde4cf087d1f9p-23, -0x1.bc4349a72e07ep-26, -0x1.4669c84e414a4p-28,
    -0x1.3f89d9a5afebap-30, -0x1.8046e7af79161p-32, -0x1.aa561a10b8c74p-35, -0x1.5ca814187114ep-37,
    -0x1.724f1c75714efp-39, 0x1.55554fa5734aep-5, 0x1.85b0493e63b47p-8, 0x1.135262d7c19b7p-10,
    0x1.d4509d029952dp-13, 0x1.d37ba208ba292p-15, 0x1.595f1a737c9c4p-18, 0x1.806c90d20987ep-21,
    0x1.228a788f269d8p-23, 0x1.151343b6a9476p-25, 0x1.a0ed3b00007b5p-29, 0x1.f4bfef8565235p-32,
    0x1.9d8bf915a58fdp-34, 0x1.ad8cebf4c32c3p-36, 0x1.75d9d3c834f96p-39, 0x1.f6830e7bd0cbcp-42,
    0x1.c4c5dc1df9186p-44, -0x1.3902f2ee5a1ebp-6, -0x1.3de73a96ce01dp-9, -0x1.90823539f328cp-12,
    -0x1.30c0f412fe337p-14, -0x1.115cd7226aa93p-16, -0x1.4b14cd03efb8ep-20, -0x1.345f1fe77bc03p-23,
    -0x1.8dabcdfe26945p-26, -0x1.491b6a9604ef2p-28, -0x1.84c871df3d8b8p-32, -0x1.7e6ce4441e605p-35,
    -0x1.0ac3776cf9638p-37, -0x1.df0498ec3cdbdp-40, -0x1.475833b8db711p-43, -0x1.69c496abc2ae3p-46,
    -0x1.1499a12d814c2p-48, 0x1.1108813b04febp-7, 0x1.f0576cf052c85p-11, 0x1.184fd50e7ae96p-13,
    0x1.7f9986fbdc9bap-16, 0x1.369866f4fff47p-18, 0x1.36999cb18b0e4p-22, 0x1.e6bdb7f72467fp-26,
    0x1.0cc7638d8941fp-28, 0x1.8321c2d02595bp-31, 0x1.68454866ad92cp-35, 0x1.22cd741013f8ap-38,
    0x1.571592d32436cp-41, 0x1.0a7797a6eeb5cp-43, 0x1.1e33ba0c30c89p-47, 0x1.042eebf10a82p-50,
    0x1.51b51513880acp-53, -0x1.c68a7f53e5a52p-9, -0x1.7413959aa697fp-12, -0x1.7aa2eaadb434p-15,
    -0x1.d408c30fcf93ep-18, -0x1.579f206da9e2dp-20, -0x1.1d4cdeac0c39ep-24, -0x1.7a11549c8552bp-28,
    -0x1.66e75f3da9852p-31, -0x1.c3595b4c1fc8fp-34, -0x1.4b90044be4cf1p-38, -0x1.b83d0545134f4p-42,
    -0x1.b7cd691c7705ap-45, -0x1.27eacbbf2444fp-47, -0x1.f36e67fa54b55p-52, -0x1.75c5fce29577p-55,
    -0x1.9bf5be5b0500ap-58, 0x1.665423a2e1b46p-10, 0x1.0ccb326fdf565p-13, 0x1.eef0ef39eb236p-17,
    0x1.15634160bba28p-19, 0x1.72c99259445dep-22, 0x1.011d86c2dd329p-26, 0x1.21596dbb9c162p-30,
    0x1.d9bd3e9b95f59p-34, 0x1.04d9b11b8aec7p-36, 0x1.2f70a7845bf3fp-41, 0x1.4be7027ef9f4ep-45,
    0x1.190f2caa35feap-48, 0x1.480e7290b51d2p-51, 0x1.b34a9685b9255p-56, 0x1.0c41a66a6a9e1p-59,
    0x1.f638bf3f5cbd7p-63, -0x1.f6266f2bf5698p-12, -0x1.7fde6f6399fep-15, -0x1.3fb5feffc7cfap-18,
    -0x1.4513b1dc76d02p-21, -0x1.7956362c91c7fp-24, -0x1.d8e02362263bbp-29, -0x1.c115a38d251a9p-33,
    -0x1.3bc76b4f0cc77p-36, -0x1.1ed925da6bb88p-39, -0x1.2016e78fabb31p-44, -0x1.007f75e62f2e2p-48,
    -0x1.6da5e4885d939p-52, -0x1.5cf78aa3141ccp-55, -0x1.8a1aa1d01ea58p-60, -0x1.8b08ad245348dp-64,
    -0x1.37ce09575171p-67, 0x1.d70151fe6c762p-14, 0x1.03f51197d80c4p-16, 0x1.8a7a4491dd499p-20,
    0x1.6e12c8e21c507p-23, 0x1.141a6406948ecp-26, 0x1.9ccf6dc4a2247p-31, 0x1.4f44d6efd1949p-35,
    0x1.98be4183c9bb9p-39, 0x1.c00ebcf6d1d7cp-43, 0x1.062588da2e602p-47, 0x1.8130967b4076dp-52,
    0x1.d1f23f4c0e7c5p-56, 0x1.0ac97857ce592p-59, 0x1.58905cbf19aa9p-64, 0x1.1c1b0acc37db2p-68,
    0x1.7cb0187b3f55fp-72);

/// (2^t - 1 - t ln 2) / t^2 for |t| <= 1/32, within 2^-54.
SAMEBITS_TABLE(double, exp2_tail, 6, 0x1.ebfbdff82c59p-3, 0x1.c6b08d704a0c2p-5,
               0x1.3b2ab6fb41213p-7, 0x1.5d87fe7824abcp-10, 0x1.430a1d08efc5fp-13,
               0x1.ffcdb17e78435p-17);

/// 2^(-j/16).
SAMEBITS_TABLE(double, exp_inverse_high, 16, 0x1p0, 0x1.ea4afa2a490dap-1, 0x1.d5818dcfba487p-1,
               0x1.c199bdd85529cp-1, 0x1.ae89f995ad3adp-1, 0x1.9c49182a3f09p-1,
               0x1.8ace5422aa0dbp-1, 0x1.7a11473eb0187p-1, 0x1.6a09e667f3bcdp-1,
               0x1.5ab07dd485429p-1, 0x1.4bfdad5362a27p-1, 0x1.3dea64c123422p-1,
               0x1.306fe0a31b715p-1, 0x1.2387a6e756238p-1, 0x1.172b83c7d517bp-1,
               0x1.0b5586cf9890fp-1);
SAMEBITS_TABLE(double, exp_inverse_low, 16, 0, -0x1.e9c23179c2893p-55, 0x1.2ed02d75b3707p-56,
               0x1.11065895048ddp-56, 0x1.7a1cd345dcc81p-55, 0x1.c7c46b071f2bep-57,
               0x1.6e9f156864b27p-55, -0x1.41577ee04992fp-56, -0x1.bdd3413b26456p-55,
               0x1.6324c054647adp-55, 0x1.d4397afec42e2p-57, 0x1.ada0911f09ebcp-56,
               0x1.6f46ad23182e4p-56, 0x1.9b07eb6c70573p-55, -0x1.19041b9d78a76p-56,
               0x1.8a62e4adc610bp-55);

/// log10(2) = log10_coarse + log10_rest / ln 10, where the first is a multiple of 2^-42.
inline constexpr double log10_coarse = 0x1.34413509f8p-2;
inline constexpr double log10_rest = -0x1.ba66111603c15p-43;
inline constexpr double inverse_ln10 = 0x1.bcb7b1526e50ep-2;

/// ln((1 + s) / (1 - s)) / s - 2 in s^2, for |s| <= 0.1716, within 2^-58.
SAMEBITS_TABLE(double, ln_tail, 8, -0x1.51ade47990cc3p-59, 0x1.55555555555afp-1,
               0x1.999999997a9d4p-2, 0x1.2492494552eb2p-2, 0x1.c71c4fcf8bf8fp-3,
               0x1.7466a300022c9p-3, 0x1.3998cb0701c1cp-3, 0x1.2f56fc2e5071bp-3);

/// log2((1 + s) / (1 - s)) / s - 2 inverse_ln2 in s^2, for |s| <= 0.1716, within 2^-57.
SAMEBITS_TABLE(double, log2_tail, 8, 0x1.590a5f0649792p-55, 0x1.ec709dc3a047ep-1,
               0x1.2776c50ee365fp-1, 0x1.a61762d6ee656p-2, 0x1.484afb573a143p-2,
               0x1.0ca16760118a5p-2, 0x1.c46cb3b979fb9p-3, 0x1.b5a0763d9d7fap-3);

/// log10((1 + s) / (1 - s)) / s - 2 inverse_ln10 in s^2, for |s| <= 0.1716, within 2^-59.
SAMEBITS_TABLE(double, log10_tail, 8, 0x1.82e07c7ef6ab8p-56, 0x1.287a7636f43acp-2,
               0x1.63c627750a239p-3, 0x1.fc3fa64df5f5cp-4, 0x1.8b4dd573113f6p-4,
               0x1.43769d02b469fp-4, 0x1.106302c873c0fp-4, 0x1.077a4355b4c85p-4);

/// (tan r - r) / r^3 in powers of r^2, for |r| <= 0.0982, within 2^-55.
SAMEBITS_TABLE(double, tan_tail, 6, 0x1.5555555555555p-2, 0x1.11111111111adp-3,
               0x1.ba1ba1b963b29p-5, 0x1.664f4afdfa5d1p-6, 0x1.226a56384a5b1p-7,
               0x1.dc63acd8416c1p-9);

/// f^(-1/3) for f from 1 to 2, within 2^-17.
SAMEBITS_TABLE(double, cbrt_start, 6, 0x1.c875e842c1408p0, -0x1.92b4e00efe79p0, 0x1.40ebed1344529p0,
               -0x1.358f3435c8368p-1, 0x1.444c99d7b4bap-3, -0x1.1bd1417e2371p-6);

/// 2^(-i/3) = 1 + cbrt_odd i + cbrt_even i^2, for i = -1, 0 and 1.
inline constexpr double cbrt_odd = -0x1.dd68e9bbaedb3p-3;
inline constexpr double cbrt_even = 0x1.b744985853524p-6;

// The estimates of the float functions. These decide only the time taken.

/// (2^t - 1) / t for |t| <= 1/2, within 2^-38.
SAMEBITS_TABLE(double, exp2_estimate, 8, 0x1.62e42fef9cc62p-1, 0x1.ebfbdff81d28ep-3,
               0x1.c6b08da70ebe3p-5, 0x1.3b2ab7256742cp-7, 0x1.5d8775959faebp-10,
               0x1.430891ee16867p-13, 0x1.00c0e69a3f75cp-16, 0x1.63ef9a482f413p-20);

/// ln((1 + s) / (1 - s)) / s in powers of s^2, for |s| <= 0.1716, within 2^-36.
SAMEBITS_TABLE(double, log_estimate, 5, 0x1.0000000004a97p1, 0x1.555554da456acp-1,
               0x1.999a9d534f58bp-2, 0x1.2432949fe2fb2p-2, 0x1.e3b5b6a6f983ep-3);

/// sin(pi t) / t in powers of t^2, for |t| <= 0.501, within 2^-42.
SAMEBITS_TABLE(double, sinpi_estimate, 7, 0x1.921fb54442bacp1, -0x1.4abbce624a7f3p2,
               0x1.466bc66ead78dp1, -0x1.32d2c9a728fb7p-1, 0x1.50770c42a7811p-4,
               -0x1.e29abbad4f131p-8, 0x1.d5288a4e7be46p-12);

/// 1/pi modulo 2^(24 - 8 j): two parts whose products with a float are exact, and the rest.
SAMEBITS_TABLE(double, inverse_pi_first, 16, 0x1.45f306ep-2, 0x1.45f306ep-2, 0x1.45f306ep-2,
               0x1.45f306ep-2, 0x1.f306dcap-10, 0x1.836e4e4p-17, 0x1.6e4e441p-25, 0x1.391054ap-35,
               0x1.1054a7fp-43, 0x1.529fc27p-53, 0x1.29fc275p-57, 0x1.fc2757dp-65, 0x1.3abe8fbp-76,
               0x1.57d1f53p-81, 0x1.d1f534ep-89, 0x1.f534ddcp-97);
SAMEBITS_TABLE(double, inverse_pi_second, 16, -0x1.b1bbeadp-33, -0x1.b1bbeadp-33, -0x1.b1bbeadp-33,
               -0x1.b1bbeadp-33, -0x1.bbead6p-41, 0x1.054a7f1p-47, 0x1.4a7f09dp-55, 0x1.fc2757dp-65,
               0x1.3abe8fbp-76, 0x1.5f47d4dp-83, 0x1.f47d4d3p-87, 0x1.f534ddcp-97,
               -0x1.96447e5p-106, 0x1.377036ep-111, -0x1.1f924ebp-120, 0x1.b6c52b3p-130);
SAMEBITS_TABLE(double, inverse_pi_rest, 16, -0x1.80f62a0b82b2dp-63, -0x1.80f62a0b82b2dp-63,
               -0x1.80f62a0b82b2dp-63, -0x1.80f62a0b82b2dp-63, -0x1.ec54170565912p-72,
               -0x1.8a82e0acb223fp-77, 0x1.7d1f534ddc0dbp-85, 0x1.f534ddc0db629p-97,
               -0x1.96447e493ad4dp-106, 0x1.bb81b6c52b328p-114, 0x1.dc0db6295993cp-117,
               0x1.b6c52b3278872p-130, 0x1.b14acc9e21c82p-136, -0x1.d6a66c3bc6fbep-141,
               -0x1.4cd8778df7c03p-150, 0x1.3c439041fe516p-161);

/// erf(x) / x in powers of x^2 - 8, for |x| <= 3.9375, within 2^-41.
SAMEBITS_TABLE(double, erf_estimate, 22, 0x1.6a040781a5a95p-2, -0x1.69a0ccda8a9f7p-6,
               0x1.0dabaf03f2796p-9, -0x1.b92e958e8102bp-13, 0x1.717efd2e5432cp-16,
               -0x1.3215ddb8e69b9p-19, 0x1.ea97d979609f4p-23, -0x1.76e7f1504929p-26,
               0x1.0ed5f97fc90cfp-29, -0x1.703ab0cca2b15p-33, 0x1.d624f239ed166p-37,
               -0x1.19d66eb5b248ap-40, 0x1.3e7b6685f810bp-44, -0x1.5396fb90a6f7cp-48,
               0x1.4f9c4c2b0d84cp-52, -0x1.37138642cacb5p-56, 0x1.31ba67368be43p-60,
               -0x1.1f156d180ddbep-64, 0x1.2696cb1a12449p-69, -0x1.f00dff0fca35ap-75,
               0x1.9e361984471b9p-77, -0x1.7fcc5b02be9cep-81);

/// (a + 4) e^(a^2) erfc(a) in powers of 1 / (a + 4) - 5/32, for a <= 10.25, within 2^-40.
SAMEBITS_TABLE(double, erfc_estimate, 15, 0x1.65fd02f9f26d5p0, 0x1.7d37febb967eep3,
               0x1.55cd6f8ec902ep6, 0x1.021e2de698eaap9, 0x1.45ab5d2ca5847p11, 0x1.506f05386573cp13,
               0x1.10acdc0db7bbp15, 0x1.38891baf52367p16, 0x1.4986b32bb7928p16,
               -0x1.73df6177988c2p17, -0x1.c2e1693e20423p19, -0x1.414c5e3edfb2cp19,
               0x1.25f943330c154p22, 0x1.06d486abc3635p23, -0x1.52d8b7bc87078p24);

}  // namespace samebits::SAMEBITS_DETAIL::coefficients
