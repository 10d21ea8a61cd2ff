// mov, selp, cvta, isspacep and the special registers.
#include "decoder.hpp"
#include "lanes.hpp"
#include "memory.hpp"
#include "options.hpp"

namespace ptxsim {
namespace {

// mov.b64 d, {a, b}: mode is the width of an element in bits.
template <class W>
void pack(Warp& warp, const Op& op, u32 lanes) {
  alignas(64) W packed[kLanes] = {};
  const u32 bits = op.mode;
  const u32 mask = ~0u >> (32 - bits);
  for (int k = 0; k < op.count; ++k) {
    const Input<u32> part(warp, op.s[k]);
    for (int l = 0; l < kLanes; ++l) packed[l] |= W(part[l] & mask) << (k * bits);
  }
  copyLanes(warp.at<W>(op.d[0]), packed, lanes);
}

template <class W>
void unpack(Warp& warp, const Op& op, u32 lanes) {
  const Input<W> packed(warp, op.s[0]);
  for (u32 k = 0, shift = 0; k < op.count; ++k, shift += op.mode)
    writeLanes<u32>(warp, op.d[k], lanes, [&](int l) { return packed[l] >> shift; });
}

void decodeMov(Decoder& d) {
  const int vector = d.takeOneOf({"v2", "v4"});
  const Ty type = d.takeType();
  const Ty part = type == Ty::B128 ? Ty::B64 : type;
  const auto to = d.elements(d.operand(0), type);
  const auto from = d.elements(d.operand(1), type);
  const size_t count = std::max(to.size(), from.size());
  if (count > 4 || to.empty() || from.empty() || (vector >= 0 && to.size() != from.size()))
    unsupported();

  if (to.size() == from.size()) {
    d.op.run = moveHandler(part);
    d.op.s[0] = d.source(from[0], part);
    d.op.d[0] = d.destination(to[0], part);
    for (size_t k = 1; k < count; ++k) {
      const Ref saved = d.compute(d.op.run, part, {d.source(from[k], part)});
      d.afterwards(d.op.run, d.destination(to[k], part), {saved});
    }
    return;
  }
  if (type == Ty::B128) unsupported();
  d.op.count = count;
  d.op.mode = sizeOf(type) * 8 / count;
  d.op.run =
      withWord(type, [&]<class W>(W) -> Handler { return to.size() == 1 ? pack<W> : unpack<W>; });
  for (size_t k = 0; k < from.size(); ++k)
    d.op.s[k] = d.source(from[k], from.size() == 1 ? type : Ty::B32);
  for (size_t k = 0; k < to.size(); ++k)
    d.op.d[k] = d.destination(to[k], to.size() == 1 ? type : Ty::B32);
}

// Where a state space starts among generic addresses.
u64 windowOf(Space space) {
  if (space == Space::Shared) return memory().sharedWindow();
  if (space == Space::Local) return memory().localWindow();
  return space == Space::Param ? memory().paramWindow() : 0;
}

bool isInSpace(u64 address, u32 space) {
  if (const u64 window = windowOf(Space(space))) return address - window < Memory::kWindowBytes;
  if (address - memory().sharedWindow() < 2 * Memory::kWindowBytes) return false;
  if (Space(space) == Space::Global) return true;
  const Allocation* allocation = memory().find(address);
  return allocation != nullptr && allocation->readOnly;
}

// A special register given by a stateless function of the warp, the lane and the x/y/z axis.
template <class R = u32, class F>
Ref special(Decoder& d, u32 axis, F) {
  const Handler handler = [](Warp& warp, const Op& op, u32 lanes) {
    writeLanes<R>(warp, op.d[0], lanes,
                  [&, axis = op.mode](int l) { return F{}(warp, u32(l), axis); });
  };
  return d.compute(handler, sizeof(R) == 8 ? Ty::U64 : Ty::U32, {}, axis);
}

}  // namespace

Handler moveHandler(Ty type) {
  if (type == Ty::Pred)
    return [](Warp& warp, const Op& op, u32 lanes) {
      writePredicate(warp, op.d[0], *warp.at<u32>(op.s[0]), lanes);
    };
  return withWord(type, []<class W>(W) { return lanewise<W, W>([](W a) { return a; }); });
}

Ref specialRegister(Decoder& d, string_view name) {
  u32 axis = 0;
  if (name.size() > 2 && name[name.size() - 2] == '.') {
    axis = name.back() - 'x';
    name.remove_suffix(2);
    if (axis > 2) return {};
  }
  const auto fixed = [](u32 value) { return Decoder::constant(value, Ty::U32); };
  if (name == "%tid") return special(d, axis, [](Warp& w, u32 l, u32 a) { return w.tid[a][l]; });
  if (name == "%ntid")
    return special(d, axis, [](Warp& w, u32, u32 a) { return w.launch.block[a]; });
  if (name == "%ctaid" || name == "%clusterid")
    return special(d, axis, [](Warp& w, u32, u32 a) { return w.block.index[a]; });
  if (name == "%nctaid" || name == "%nclusterid")
    return special(d, axis, [](Warp& w, u32, u32 a) { return w.launch.grid[a]; });
  if (name == "%laneid") return special(d, 0, [](Warp&, u32 l, u32) { return l; });
  if (name == "%warpid") return special(d, 0, [](Warp& w, u32, u32) { return w.index; });
  if (name == "%smid") return special(d, 0, [](Warp& w, u32, u32) { return w.block.sm; });
  if (name == "%lanemask_eq") return special(d, 0, [](Warp&, u32 l, u32) { return 1u << l; });
  if (name == "%lanemask_lt") return special(d, 0, [](Warp&, u32 l, u32) { return ~(~0u << l); });
  if (name == "%lanemask_le") return special(d, 0, [](Warp&, u32 l, u32) { return ~(~1u << l); });
  if (name == "%lanemask_ge") return special(d, 0, [](Warp&, u32 l, u32) { return ~0u << l; });
  if (name == "%lanemask_gt") return special(d, 0, [](Warp&, u32 l, u32) { return ~1u << l; });
  if (name == "%dynamic_smem_size")
    return special(d, 0, [](Warp& w, u32, u32) { return w.launch.dynamicShared; });
  if (name == "%total_smem_size")
    return special(d, 0,
                   [](Warp& w, u32, u32) { return w.block.shared.size() - Kernel::kSharedStart; });
  if (name == "%envreg1")
    return special(d, 0, [](Warp& w, u32, u32) { return w.launch.gridWorkspace >> 32; });
  if (name == "%envreg2")
    return special(d, 0, [](Warp& w, u32, u32) { return w.launch.gridWorkspace; });
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer")
    return special<u64>(d, 0, [](Warp& w, u32, u32) { return w.launch.stats.instructions; });
  if (name == "%nsmid") return fixed(options().sms);
  if (name == "%nwarpid") return fixed(options().threadsPerSm() / kLanes);
  if (name == "%cluster_ctaid" || name == "%cluster_ctarank" || name == "%envreg0") return fixed(0);
  if (name == "%cluster_nctaid" || name == "%cluster_nctarank") return fixed(1);
  if (name == "%is_explicit_cluster") return Decoder::constant(0, Ty::Pred);
  if (name == "%reserved_smem_offset_begin" || name == "%reserved_smem_offset_0") return fixed(0);
  if (name == "%reserved_smem_offset_1") return fixed(Kernel::kSharedStart / 4);
  if (name == "%reserved_smem_offset_end" || name == "%reserved_smem_offset_cap")
    return fixed(Kernel::kSharedStart);
  return {};
}

bool decodeMove(Decoder& d) {
  const string_view name = d.opcode();
  if (name == "mov") {
    decodeMov(d);
  } else if (name == "selp") {
    const Ty type = d.takeType();
    const Handler select = withWord(type, []<class W>(W) {
      return lanewise<W, W, W, bool>([](W a, W b, bool p) { return p ? a : b; });
    });
    d.finish(select, type, {type, type, Ty::Pred});
  } else if (name == "cvta") {
    const bool fromGeneric = d.take("to");
    const u64 window = windowOf(d.takeSpace());
    if (d.takeType() != Ty::U64) unsupported();
    d.finish(lanewise<u64, u64, u64>([](u64 a, u64 b) { return a + b; }), Ty::U64, {Ty::U64});
    d.op.s[1] = Decoder::constant(fromGeneric ? -window : window, Ty::U64);
  } else if (name == "isspacep") {
    d.op.mode = u32(d.takeSpace());
    d.finish(lanewise<bool, u64>([](u64 a, u32 space) { return isInSpace(a, space); }), Ty::Pred,
             {Ty::U64});
  } else {
    return false;
  }
  return true;
}

}  // namespace ptxsim
