// Floating-point and integer results, bit for bit.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <curand_kernel.h>
#include <xmmintrin.h>

#include <cfenv>
#include <cmath>

#include "check.cuh"

using u32 = uint32_t;
using u64 = unsigned long long;
constexpr int kCount = 20000;

template <class T>
using Bits =
    std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<sizeof(T) == 4, u32, uint16_t>>;

// Random bit patterns, values of similar size, and special values.
template <class T>
std::vector<T> operands() {
  const double special[] = {0.0,    -0.0,   1,        -1,        0.5,  2.5,   31,
                            32,     1e-40,  -1e-45,   1e-310,    6e-8, 65520, 3e38,
                            0x1p31, 0x1p63, INFINITY, -INFINITY, NAN};
  std::vector<T> values(kCount);
  for (T& value : values) {
    const int kind = generator() % 4;
    value = as<T>(Bits<T>(generator() >> (std::is_integral_v<T> && kind ? generator() % 64 : 0)));
    if constexpr (!std::is_integral_v<T>) {
      if (kind == 1) value = T(special[generator() % std::size(special)]);
      if (kind > 1)
        value = T(std::ldexp(double(int64_t(generator())), -50 - int(generator() % 16)));
    }
  }
  return values;
}

// NaNs must be the canonical one, except in double precision.
template <class T>
bool same(T device, T host) {
  if constexpr (!std::is_integral_v<T>)
    if (std::isnan(double(host)))
      return sizeof(T) == 8 ? std::isnan(double(device))
                            : as<Bits<T>>(device) == Bits<T>(~0ull) >> 1;
  return as<Bits<T>>(device) == as<Bits<T>>(host);
}

template <class R, class T, class Device>
bool agree(int rounding, Device device, R (*host)(T, T, T)) {
  const auto a = operands<T>(), b = operands<T>(), c = operands<T>();
  Buffer<T> da(a), db(b), dc(c);
  const auto got =
      onDevice<R>(kCount, [device, x = da.get(), y = db.get(), z = dc.get()] __device__(int i) {
        return device(x[i], y[i], z[i]);
      });
  std::vector<R> want(kCount);
  std::fesetround(rounding);
  for (int i = 0; i < kCount; ++i) want[i] = host(a[i], b[i], c[i]);
  std::fesetround(FE_TONEAREST);
  return std::equal(got.begin(), got.end(), want.begin(), same<R>);
}

// Compares two expressions in a, b and c of type T.
#define AGREE_IN(rounding, R, T, device, host)                                            \
  do {                                                                                    \
    const auto onGpu = [] __device__(T a, T b, T c) -> R { return device; };              \
    check(agree<R, T>(rounding, onGpu, [](T a, T b, T c) -> R { return host; }), #device, \
          __FILE__, __LINE__);                                                            \
  } while (0)
#define AGREE(R, T, device, host) AGREE_IN(FE_TONEAREST, R, T, device, host)
#define PORTABLE(R, T, both) AGREE(R, T, both, both)
#define ALL_ROUNDINGS(R, T, function, arguments, host)          \
  AGREE_IN(FE_TONEAREST, R, T, function##_rn arguments, host);  \
  AGREE_IN(FE_TOWARDZERO, R, T, function##_rz arguments, host); \
  AGREE_IN(FE_DOWNWARD, R, T, function##_rd arguments, host);   \
  AGREE_IN(FE_UPWARD, R, T, function##_ru arguments, host)

template <class I, class T>
I toInteger(T x) {
  using Limits = std::numeric_limits<I>;
  if (x != x) return sizeof(T) == 8 || sizeof(I) == 8 ? I(1ull << (8 * sizeof(I) - 1)) : 0;
  return I(std::clamp<long double>(std::nearbyint(x), Limits::min(), Limits::max()));
}

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.f, x) : x; }

__device__ float addFlushing(float a, float b) {
  asm("add.rn.ftz.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

void testIeee() {
  ALL_ROUNDINGS(float, float, __fadd, (a, b), a + b);
  ALL_ROUNDINGS(float, float, __fsub, (a, b), a - b);
  ALL_ROUNDINGS(float, float, __fmul, (a, b), a* b);
  ALL_ROUNDINGS(float, float, __fdiv, (a, b), a / b);
  ALL_ROUNDINGS(float, float, __fmaf, (a, b, c), std::fma(a, b, c));
  ALL_ROUNDINGS(float, float, __fsqrt, (a), std::sqrt(a));
  ALL_ROUNDINGS(float, float, __frcp, (a), 1 / a);
  ALL_ROUNDINGS(double, double, __dadd, (a, b), a + b);
  ALL_ROUNDINGS(double, double, __dmul, (a, b), a* b);
  ALL_ROUNDINGS(double, double, __ddiv, (a, b), a / b);
  ALL_ROUNDINGS(double, double, __fma, (a, b, c), std::fma(a, b, c));
  ALL_ROUNDINGS(double, double, __dsqrt, (a), std::sqrt(a));
  AGREE(float, float, addFlushing(a, b), flushed(flushed(a) + flushed(b)));
  AGREE(float, float, __saturatef(a), a > 0 ? std::min(a, 1.f) : 0.f);
  AGREE(float, float, fminf(a, b), a == b ? (std::signbit(a) ? a : b) : a != a ? b : b < a ? b : a);
  AGREE(double, double, fmax(a, b),
        a == b   ? (std::signbit(a) ? b : a)
        : a != a ? b
        : b > a  ? b
                 : a);
  PORTABLE(int, float,
           (a < b) + 2 * !(a <= c) + 4 * (b == c) + 8 * (a != c) + 16 * !(b > c) + 32 * (a >= b));
  PORTABLE(double, double, floor(a));
  PORTABLE(float, float, rintf(a));
  PORTABLE(float, float, fmodf(a, b));
}

// A multiplication that the compiler leaves apart and without a rounding modifier.
__device__ double plainProduct(double a, double b) {
  asm volatile("mul.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
  return a;
}

__device__ double productAcrossLoop(double a, double b, double c) {
  const double product = plainProduct(a, b);
#pragma unroll 1
  for (int i = 0; i < 1 + (a > 0); ++i) c += product;
  return c;
}

void testContraction() {
  AGREE(double, double, plainProduct(a, b) + c, std::fma(a, b, c));
  AGREE(double, double, plainProduct(a, b) - c, std::fma(a, b, -c));
  AGREE(double, double, c - plainProduct(a, b), std::fma(-a, b, c));
  AGREE(double, double, -plainProduct(a, b) - c, std::fma(-a, b, -c));
  AGREE(double, double, productAcrossLoop(a, b, c), std::fma(a, b, a > 0 ? std::fma(a, b, c) : c));
  AGREE(double, double, __dadd_rn(plainProduct(a, b), c), a* b + c);
  AGREE(double, double, __dmul_rn(a, b) + c, a * b + c);
}

void testConversions() {
  ALL_ROUNDINGS(float, double, __double2float, (a), float(a));
  ALL_ROUNDINGS(float, int, __int2float, (a), float(a));
  ALL_ROUNDINGS(float, u64, __ull2float, (a), float((long double)a));
  ALL_ROUNDINGS(double, long long, __ll2double, (a), double(a));
  ALL_ROUNDINGS(int, float, __float2int, (a), toInteger<int>(a));
  ALL_ROUNDINGS(u64, float, __float2ull, (a), toInteger<u64>(a));
  ALL_ROUNDINGS(u32, double, __double2uint, (a), toInteger<u32>(a));
  ALL_ROUNDINGS(long long, double, __double2ll, (a), toInteger<long long>(a));
  PORTABLE(double, float, a);
}

// The CUDA headers' host implementations are the reference.
void testSmallFloats() {
  using bf16 = __nv_bfloat16;
  PORTABLE(__half, float, __float2half_rn(a));
  PORTABLE(__half, float, __float2half_rz(a));
  PORTABLE(__half, float, __float2half_rd(a));
  PORTABLE(__half, double, __double2half(a));
  PORTABLE(bf16, float, __float2bfloat16_rn(a));
  PORTABLE(bf16, float, __float2bfloat16_rz(a));
  PORTABLE(float, __half, __half2float(a));
  PORTABLE(__half, __half, __hadd(a, b));
  PORTABLE(__half, __half, __hmul(a, b));
  PORTABLE(__half, __half, __hmax(a, b));
  PORTABLE(bf16, bf16, __hsub(a, b));
  PORTABLE(bf16, bf16, __hmul(a, b));
  PORTABLE(__half, __half, __high2half(__hsub2(__half2(a, b), __half2(b, c))));
  PORTABLE(bf16, float,
           __low2bfloat16(__hadd2(__floats2bfloat162_rn(a, b), __floats2bfloat162_rn(c, a))));
  PORTABLE(u32, __half,
           __hlt(a, b) + 2 * __hgeu(a, c) + (__hle2_mask(__half2(a, b), __half2(b, c)) & ~3u));
  PORTABLE(u32, float, a != a ? 0 : __nv_cvt_float_to_fp8(a, __NV_SATFINITE, __NV_E4M3));

  // The product is a tie that only the tiny addend decides: rounding twice would get it wrong.
  Buffer<__half> in(std::vector<__half>{0x1.8p14f, 1 + 0x1p-10f, -0x1p-24f});
  const auto fused = onDevice<float>(
      1, [x = in.get()] __device__(int) { return float(__hfma(x[0], x[1], x[2])); });
  CHECK(fused[0] == 0x1.804p14f);
}

__device__ u64 carryChain(u64 a, u64 b) {
  asm("{ .reg .u32 al, ah, bl, bh; mov.b64 {al, ah}, %0; mov.b64 {bl, bh}, %1;\n"
      "mad.lo.cc.u32 al, bl, bh, al; madc.hi.u32 ah, bl, bh, ah; sub.cc.u32 al, al, bl; subc.u32 "
      "ah, ah, bh;\n"
      "mov.b64 %0, {al, ah}; }"
      : "+l"(a)
      : "l"(b));
  return a;
}

__device__ u32 fieldsAndLogic(u32 a, u32 b, u32 c) {
  asm("{ .reg .b32 t; bfe.s32 t, %0, 5, 9; bfi.b32 t, t, %1, 12, 16; lop3.b32 %0, t, %1, %2, 0xe8; "
      "}"
      : "+r"(a)
      : "r"(b), "r"(c));
  return a;
}

template <class T>
T reversed(T a) {
  T result = 0;
  for (size_t i = 0; i < 8 * sizeof a; ++i) result = result << 1 | (a >> i & 1);
  return result;
}

u32 permuted(u64 bytes, u32 selectors) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i) result |= u32(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

void testIntegers() {
  using u128 = unsigned __int128;
  PORTABLE(int, int, b&& b != -1 ? a / b + c % b : a >> (c & 31));
  PORTABLE(u64, u64, b ? a / b ^ c % b : a << (c & 63));
  PORTABLE(short, short, short(a * b + (c >> 3)) / 7 + (signed char)a);
  PORTABLE(u64, u64, u64((u128(a) * b + (u128(c) << 60)) / (c | 1) >> 7));
  PORTABLE(long long, int, (long long)a* b + (a < c ? a : c));
  AGREE(int, int, __mulhi(a, b), int((long long)a * b >> 32));
  AGREE(u64, u64, __umul64hi(a, b), u64(u128(a) * b >> 64));
  AGREE(u32, u32, __umul24(a, b), (a & 0xffffff) * (b & 0xffffff));
  AGREE(u64, u64, __brevll(a) + __popcll(b) + __clzll(c),
        reversed(a) + __builtin_popcountll(b) + (c ? __builtin_clzll(c) : 64));
  AGREE(u32, u32, __brev(a) + __ffs(b), reversed(a) + __builtin_ffs(b));
  AGREE(u32, u32, __funnelshift_l(a, b, c), u32((u64(b) << 32 | a) << (c & 31) >> 32));
  AGREE(u32, u32, __funnelshift_rc(a, b, c), u32((u64(b) << 32 | a) >> std::min(c, 32u)));
  AGREE(u32, u32, __byte_perm(a, b, c), permuted(u64(b) << 32 | a, c));
  AGREE(u64, u64, carryChain(a, b), a + (b >> 32) * u32(b) - b);
  AGREE(u32, u32, fieldsAndLogic(a, b, c),
        (b & c) | ((b | c) & ((b & 0xf0000fff) | (u32(int(a << 18) >> 23) & 0xffff) << 12)));
}

// Known answers from the Random123 distribution.
void testPhilox() {
  Buffer<u32> in(std::vector<u32>{0, 0, 0, 0, 0, 0, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u, 0x243f6a88,
                                  0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0});
  const auto got = onDevice<uint4>(4, [p = in.get()] __device__(int i) {
    const u32* w = p + 6 * i;
    if (i < 3) return curand_Philox4x32_10({w[0], w[1], w[2], w[3]}, {w[4], w[5]});
    curandStatePhilox4_32_10_t state;
    curand_init(p[0], p[1], p[2], &state);
    return curand4(&state);
  });
  const u32 want[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 0x408f276d, 0x41c83b0e,
                      0xa20bc7c6, 0x6d5451fd, 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1,
                      0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
  CHECK(std::memcmp(got.data(), want, sizeof want) == 0);
}

template <class T, class F>
bool withinUlps(double ulps, double low, double high, F device, long double (*exact)(long double)) {
  std::vector<T> x(kCount);
  for (T& value : x) value = std::uniform_real_distribution<>(low, high)(generator);
  Buffer<T> in(x);
  const auto got =
      onDevice<T>(kCount, [device, p = in.get()] __device__(int i) { return device(p[i]); });
  for (int i = 0; i < kCount; ++i) {
    const T want = std::fabs(exact(x[i])), ulp = std::nextafter(want, T(INFINITY)) - want;
    if (!(std::fabs(got[i] - exact(x[i])) <= ulps * ulp)) return false;
  }
  return true;
}

#define CLOSE(T, function, low, high)                                                             \
  do {                                                                                            \
    const auto onGpu = [] __device__(T x) { return function(x); };                                \
    check(withinUlps<T>(3, low, high, onGpu, function##l), #T " " #function, __FILE__, __LINE__); \
  } while (0)

void testMathLibrary() {
  CLOSE(float, exp, -100, 88);
  CLOSE(float, log, 0, 1000);
  CLOSE(float, sin, -10, 10);
  CLOSE(float, cos, -1e9, 1e9);
  CLOSE(float, tanh, -5, 5);
  CLOSE(double, exp, -740, 700);
  CLOSE(double, log, 0, 1000);
  CLOSE(double, sin, -10, 10);
  CLOSE(double, cos, -1e18, 1e18);
  CLOSE(double, tanh, -5, 5);
  CLOSE(double, cbrt, -100, 100);
}

void testSubnormals() {
  Buffer<float> data(std::vector<float>{0x1p-140f, 1, 0x1p-30f, 0});
  const unsigned saved = _mm_getcsr(), hostile = (saved & ~0x3f) | 0x8040 | _MM_ROUND_UP;
  _mm_setcsr(hostile);
  const auto got = onDevice<float>(4, [p = data.get()] __device__(int i) {
    __shared__ float cell;
    if (i < 2) return i ? p[1] + p[2] : p[0] + p[0];
    if (i == 2) return cell = 0, atomicAdd(&cell, p[0]), atomicAdd(&cell, 0);
    return atomicAdd(p + 3, p[0]), atomicAdd(p + 3, 0);
  });
  CHECK((_mm_getcsr() & ~0x3f) == hostile);
  _mm_setcsr(saved);
  CHECK(got == std::vector<float>{0x1p-139f, 1, 0x1p-140f, 0});
}

int main() {
  testIeee();
  testContraction();
  testConversions();
  testSmallFloats();
  testIntegers();
  testPhilox();
  testMathLibrary();
  testSubnormals();
  return finish();
}
