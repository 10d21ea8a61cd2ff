// Loads, stores, atomics and fences. Memory is sequentially consistent, so orderings are no-ops.
#include "access.hpp"
#include "decoder.hpp"
#include "floats.hpp"
#include "lanes.hpp"

namespace ptxsim {
namespace {

template <class T>
T readAt(const u8* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// Lanes take turns in order, or under a seed in a pseudo-random order.
template <class F>
void forEachLaneInTurn(Warp& warp, u32 lanes, F f) {
  if (!warp.launch.seeded) return forEachLane(lanes, f);
  const u64 r = warp.launch.random.next();
  const u32 step = r | 1;
  const u32 start = r >> 8;
  const u32 flip = r >> 16;
  for (u32 i = 0; i < kLanes; ++i)
    if (const u32 l = ((start + i * step) ^ flip) % kLanes; lanes >> l & 1) f(l);
}

void notePoll(Warp& warp, const Op& op, u32 lanes, const LanePointers& pointers, u32 bytes) {
  u64 seen = op.source->line;
  forEachLane(lanes, [&](int l) {
    u64 words[4] = {};
    std::memcpy(words, pointers.host[l], bytes);
    seen = mix(seen + pointers.address[l]) + words[0] + 3 * words[1];
  });
  warp.notePoll(seen);
}

template <class T>
void load(Warp& warp, const Op& op, u32 lanes) {
  LanePointers pointers;
  resolveLanes(warp, op, lanes, sizeof(T) * op.count, Access::Load, pointers);
  for (int k = 0; k < op.count; ++k) {
    alignas(64) Word<T> partial[kLanes];
    Word<T>* const target = warp.at<Word<T>>(op.d[k]);
    Word<T>* const out = lanes == kAllLanes ? target : partial;
    // volatile keeps the compiler from using gather instructions, which are slower.
#pragma GCC unroll 8
    for (int l = 0; l < kLanes; ++l) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): ld.s8 extends the sign
      out[l] = reinterpret_cast<const volatile T*>(pointers.host[l])[k];
    }
    if (out == partial) blendLanes(target, partial, lanes);
  }
  if (op.mode & kPolls) notePoll(warp, op, lanes, pointers, sizeof(T) * op.count);
}

// A kernel parameter at a fixed address.
template <class T>
void loadParameter(Warp& warp, const Op& op, u32 lanes) {
  const u64 address = *warp.at<u64>(op.s[0]) + op.offset;
  const u8* data = resolveRange(warp, std::countr_zero(lanes), Space::Param, address,
                                sizeof(T) * op.count, 1, Access::Load);
  for (int k = 0; k < op.count; ++k)
    writeLanes<T>(warp, op.d[k], lanes,
                  [value = readAt<T>(data + k * sizeof(T))](int) { return value; });
}

template <class T>
void store(Warp& warp, const Op& op, u32 lanes) {
  LanePointers pointers;
  resolveLanes(warp, op, lanes, sizeof(T) * op.count, Access::Store, pointers);
  const Word<T>* values[4];
  const int count = op.count;
  for (int k = 0; k < count; ++k) values[k] = warp.at<Word<T>>(op.s[1 + k]);
  if (count == 1)
    forEachLaneInTurn(warp, lanes, [&, value = values[0]](int l) {
      std::memcpy(pointers.host[l], value + l, sizeof(T));
    });
  else
    forEachLaneInTurn(warp, lanes, [&](int l) {
      for (int k = 0; k < count; ++k)
        std::memcpy(pointers.host[l] + k * sizeof(T), values[k] + l, sizeof(T));
    });
  warp.progressed |= pointers.globalLanes != 0;
}

// Applies update(host pointer, lane, is global), which says whether it changed memory.
template <class F>
void updateInTurn(Warp& warp, const Op& op, u32 lanes, u32 bytes, F update) {
  LanePointers pointers;
  resolveLanes(warp, op, lanes, bytes, Access::Atomic, pointers);
  bool changed = false;
  forEachLaneInTurn(warp, lanes, [&](int l) {
    changed |= update(pointers.host[l], l, pointers.globalLanes >> l & 1);
  });
  if (changed)
    warp.progressed = true;
  else if (op.mode & kPolls)
    notePoll(warp, op, lanes, pointers, bytes);
}

// Memory becomes f(old, operand), or f(old, operand, is global).
template <class T, class F>
Handler atomic(F) {
  return [](Warp& warp, const Op& op, u32 lanes) {
    updateInTurn(warp, op, lanes, sizeof(T) * op.count, [&](u8* at, int l, bool global) {
      bool changed = false;
      for (int k = 0; k < op.count; ++k, at += sizeof(T)) {
        const T old = readAt<T>(at);
        const T operand = Input<T>(warp, op.s[1 + k])[l];
        T fresh;
        if constexpr (std::is_invocable_v<F, T, T>)
          fresh = F{}(old, operand);
        else
          fresh = F{}(old, operand, global);
        std::memcpy(at, &fresh, sizeof(T));
        changed |= toWord(fresh) != toWord(old);
        if (op.d[k]) warp.at<Word<T>>(op.d[k])[l] = toWord(old);
      }
      return changed;
    });
  };
}

// The expected words are followed by the new ones; .b128 has two of each.
template <class T>
void compareAndSwap(Warp& warp, const Op& op, u32 lanes) {
  const size_t bytes = sizeof(T) * op.count;
  updateInTurn(warp, op, lanes, bytes, [&](u8* at, int l, bool) {
    T old[2];
    T expected[2];
    T fresh[2];
    for (int k = 0; k < op.count; ++k) {
      old[k] = readAt<T>(at + k * sizeof(T));
      expected[k] = Input<T>(warp, op.s[1 + k])[l];
      fresh[k] = Input<T>(warp, op.s[1 + op.count + k])[l];
    }
    for (int k = 0; k < op.count; ++k) warp.at<Word<T>>(op.d[k])[l] = old[k];
    if (std::memcmp(old, expected, bytes) == 0) std::memcpy(at, fresh, bytes);
    return std::memcmp(old, at, bytes) != 0;
  });
}

template <bool Bfloat>
u32 addHalves(u32 a, u32 b) {
  const FloatFormat& format = Bfloat ? kBF16 : kF16;
  return narrowFloat(format, sumRoundedToOdd(widenFloat(format, a), widenFloat(format, b)));
}

template <bool Bfloat>
Handler halfAddition(Ty type) {
  if (!isHalfPair(type)) return atomic<u16>([](u16 a, u16 b) { return addHalves<Bfloat>(a, b); });
  return atomic<u32>([](u32 a, u32 b) {
    return addHalves<Bfloat>(a, b) | addHalves<Bfloat>(a >> 16, b >> 16) << 16;
  });
}

template <class F>
Handler wordAtomic(Ty type, F) {
  return sizeOf(type) < 4 ? nullptr : withWord(type, []<class W>(W) { return atomic<W>(F{}); });
}

Handler atomicHandler(Decoder& d, Ty type) {
  if (isFloat(type)) {
    if (!d.take("add")) unsupported();
    if (type == Ty::F64) return atomic<double>([](double a, double b) { return a + b; });
    if (type == Ty::F32)  // flushes subnormals in global memory, but not in shared memory
      return atomic<float>([](float a, float b, bool global) {
        return canonical(global ? flush(flush(a) + flush(b)) : a + b);
      });
    d.take("noftz");
    return isBfloat(type) ? halfAddition<true>(type) : halfAddition<false>(type);
  }
  if (d.take("add")) return wordAtomic(type, [](auto a, auto b) { return a + b; });
  if (d.take("and")) return wordAtomic(type, [](auto a, auto b) { return a & b; });
  if (d.take("or")) return wordAtomic(type, [](auto a, auto b) { return a | b; });
  if (d.take("xor")) return wordAtomic(type, [](auto a, auto b) { return a ^ b; });
  if (d.take("exch")) return wordAtomic(type, [](auto, auto b) { return b; });
  if (d.take("inc")) return wordAtomic(type, [](auto a, auto b) { return a >= b ? 0 : a + 1; });
  if (d.take("dec"))
    return wordAtomic(type, [](auto a, auto b) { return a == 0 || a > b ? b : a - 1; });
  if (d.take("min"))
    return withInteger(
        type, []<class T>(T) { return atomic<T>([](T a, T b) { return std::min(a, b); }); });
  if (d.take("max"))
    return withInteger(
        type, []<class T>(T) { return atomic<T>([](T a, T b) { return std::max(a, b); }); });
  if (d.take("cas"))
    return withInteger(
        type, []<class T>(T) -> Handler { return compareAndSwap<std::make_unsigned_t<T>>; });
  return nullptr;
}

template <class F>
Handler withStorage(Ty type, F f) {
  if (sizeOf(type) == 1) return isSigned(type) ? f(i8{}) : f(u8{});
  if (sizeOf(type) == 2) return isSigned(type) ? f(i16{}) : f(u16{});
  return withWord(type, f);
}

// ld, ldu, st, atom and red.
void decodeAccess(Decoder& d, string_view name) {
  Op& op = d.op;
  const bool loads = name == "ld" || name == "ldu";
  const bool returns = loads || name == "atom";
  const bool ordered =
      d.takeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel", "cg", "cv"}) >= 0;
  const size_t operands = d.operandCount() - static_cast<size_t>(d.take("L2::cache_hint"));
  d.ignore({"weak", "mmio", "cta", "cluster", "gpu", "sys", "nc", "ca", "cs", "lu", "wb", "wt"});
  d.ignorePrefix("L1::");
  d.ignorePrefix("L2::");
  op.flow = Flow::Memory;
  op.space = d.takeSpace();
  op.count = 1 << (d.takeOneOf({"v2", "v4"}) + 1);
  const Ty whole = d.takeType();
  const Ty type = whole == Ty::B128 ? Ty::B64 : whole;
  if (whole == Ty::B128) op.count *= 2;
  if (op.count > 4 || sizeOf(type) == 0) unsupported();
  if (d.address(d.operand(static_cast<size_t>(returns)))) op.mode |= kUncounted;
  if ((name == "atom" || (loads && ordered && op.space != Space::Local)) &&
      !d.discarded(d.operand(0)))
    op.mode |= kPolls;

  const auto elementsOf = [&](size_t index) {
    auto elements = d.elements(d.operand(index), whole);
    if (elements.size() != op.count) unsupported();
    return elements;
  };
  size_t next = 1;
  for (size_t i = static_cast<int>(returns) + 1; i < operands && !loads; ++i)
    for (const ptx::Operand& element : elementsOf(i)) {
      if (next == std::size(op.s)) unsupported();
      op.s[next++] = d.source(element, type);
    }
  next = 0;
  if (returns)
    for (const ptx::Operand& element : elementsOf(0)) op.d[next++] = d.destination(element, type);

  if (loads && op.space == Space::Param && op.s[0].absolute()) {
    op.flow = Flow::Plain;
    op.run = withStorage(type, []<class T>(T) -> Handler { return loadParameter<T>; });
  } else if (loads || name == "st") {
    op.run = withStorage(type, [&]<class T>(T) -> Handler {
      return loads ? load<T> : store<std::make_unsigned_t<T>>;
    });
  } else {
    op.run = atomicHandler(d, type);
    if (op.run == nullptr) unsupported();
  }
}

}  // namespace

bool decodeMemory(Decoder& d) {
  const string_view name = d.opcode();
  if (name == "ld" || name == "ldu" || name == "st" || name == "atom" || name == "red") {
    decodeAccess(d, name);
  } else if (name == "membar" || name == "fence" || name == "nanosleep" ||
             name == "griddepcontrol" || name == "prefetch" || name == "prefetchu" ||
             name == "applypriority" || name == "createpolicy" || name == "pmevent") {
    d.ignorePrefix("");
    d.op.flow = Flow::Memory;
    d.op.run = [](Warp&, const Op&, u32) {};
  } else {
    return false;
  }
  return true;
}

}  // namespace ptxsim
