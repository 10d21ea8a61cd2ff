// Runs one warp: the interpreter loop, divergence, calls and the meeting of lanes.
//
// Lanes that branch differently become separate paths. The path furthest behind (deepest call,
// then lowest pc) runs until it reaches another path, and there they merge.
#include "lanes.hpp"

namespace ptxsim {
namespace {

constexpr u32 kMaxCallDepth = 1024;
constexpr u32 kPollsBeforeYield = 4;  // a spinning path then lets the warp's other lanes run

// Copies the given lanes of an operand of any kind.
void copyOperand(Ref kind, void* to, const void* from, u32 lanes) {
  u32* word = static_cast<u32*>(to);
  if (kind.predicate())
    *word = (*word & ~lanes) | (*static_cast<const u32*>(from) & lanes);
  else if (kind.wide())
    copyLanes(static_cast<u64*>(to), static_cast<const u64*>(from), lanes);
  else
    copyLanes(word, static_cast<const u32*>(from), lanes);
}

// The lanes among `lanes` whose value equals that of the first.
template <class W>
u32 likeFirst(const W* values, u32 lanes) {
  const W first = values[std::countr_zero(lanes)];
  u32 equal = 0;
  for (int l = 0; l < kLanes; ++l) equal |= -u32(values[l] == first) & kLaneBit<u32>[l];
  return equal & lanes;
}

}  // namespace

Frame::Frame(const Routine& code, std::shared_ptr<Frame> from, const Op* op)
    : routine(code),
      registers(static_cast<u8*>(std::aligned_alloc(64, code.registerBytes)), &std::free),
      caller(std::move(from)),
      callOp(op),
      localBase(caller ? alignUp(caller->localBase + caller->routine.localBytes, 128) : 0),
      depth(caller ? caller->depth + 1 : 0) {
  poison(registers.get(), code.registerBytes);
  std::memcpy(registers.get(), &kAllLanes, sizeof kAllLanes);
}

Warp::Warp(Launch& owner, Block& parent, u32 number) : launch(owner), block(parent), index(number) {
  root_ = std::make_shared<Frame>(launch.kernel->routine(launch.kernel->entry), nullptr, nullptr);
  reserveLocal(root_->routine.localBytes);
  for (int l = 0; l < kLanes; ++l) {
    const Dim3 thread = threadIndex(l);
    for (int axis = 0; axis < 3; ++axis) tid[axis][l] = thread[axis];
  }
}

void Warp::reset() {
  const u64 threads = volume(launch.block) - index * kLanes;
  alive = threads >= kLanes ? kAllLanes : (1u << threads) - 1;
  paths.assign(1, {root_->routine.ops.data(), alive, root_});
  poison(local.data(), local.size());
  pendingCopies.clear();
  std::ranges::fill(polls_, 0);
  sinceWait = repeatedPolls_ = 0;
}

void Warp::reserveLocal(u32 bytes) {
  if (bytes <= localStride) return;
  const u32 stride = std::max(bytes, 2 * localStride);
  std::vector<u8> larger(size_t(stride) * kLanes);
  poison(larger.data(), larger.size());
  for (int l = 0; l < kLanes; ++l)
    std::copy_n(localMemory(l), localStride, &larger[size_t(l) * stride]);
  local = std::move(larger);
  localStride = stride;
}

void Warp::enter(const Frame& frame) {
  registers = frame.registers.get();
  localBase = frame.localBase;
  localEnd = localBase + frame.routine.localBytes;
}

void Warp::notePoll(u64 observation) {
  const u32 digest = mix(observation) | 1;
  if (std::ranges::count(polls_, digest) != 0) {
    spinning_ = true;
    fuel_ = 0;
    ++repeatedPolls_;
  } else {
    polls_[pollCount_++ % std::size(polls_)] = digest;
    progressed = true;
    repeatedPolls_ = 0;
  }
}

Warp::Status Warp::run(int fuel) {
  fuel_ = fuel;
  spinning_ = false;
  while (fuel_ > 0) {
    if (const int which = choosePath(); which >= 0) {
      runPath(which);
    } else if (paths.empty()) {
      return Status::Exited;
    } else {
      const bool arrived =
          std::ranges::all_of(paths, [](const Path& p) { return p.state == Path::AtBarrier; });
      return arrived ? Status::AtBarrier : Status::Stuck;
    }
  }
  return spinning_ ? Status::Spinning : Status::Preempted;
}

// Merges paths that have met and returns the one to run, or -1.
int Warp::choosePath() {
  if (paths.size() == 1 && paths[0].state == Path::Ready && paths[0].lanes != 0) return 0;
  if (std::ranges::none_of(paths, [](const Path& p) { return p.state == Path::Ready && p.lanes; }))
    for (Path& path : paths)
      if (path.state == Path::Yielded) path.state = Path::Ready;

  const auto rank = [](const Path& p) {
    return std::pair(-i64(p.frame->depth), p.pc - p.frame->routine.ops.data());
  };
  Path* best = nullptr;
  for (Path& path : paths) {
    if (path.state != Path::Ready || path.lanes == 0) continue;
    if (best != nullptr && path.pc == best->pc && path.frame == best->frame)
      best->lanes |= std::exchange(path.lanes, 0);
    else if (best == nullptr || rank(path) < rank(*best))
      best = &path;
  }
  const u32 chosen = best != nullptr ? best->lanes : 0;
  std::erase_if(paths, [](const Path& p) { return p.lanes == 0; });
  return best != nullptr ? std::ranges::find(paths, chosen, &Path::lanes) - paths.begin() : -1;
}

void Warp::runPath(size_t which) {
  Path& path = paths[which];
  enter(*path.frame);
  const Op* pc = path.pc;
  const Op* meeting = path.frame->routine.ops.data() + path.frame->routine.ops.size();
  for (const Path& other : paths)
    if (other.state == Path::Ready && other.frame == path.frame && other.pc > pc)
      meeting = std::min(meeting, other.pc);

  const u32 active = path.lanes;
  u8* const frame = registers;
  u64& instructions = launch.stats.instructions;
  while (pc < meeting) {
    const Op& op = *(current = pc++);
    instructions += op.weight;
    const u32 lanes =
        active & (*reinterpret_cast<const u32*>(frame + op.guard.place()) ^ op.guardFlip);
    if (lanes == 0) continue;
    // NOLINTNEXTLINE(bugprone-branch-clone): the commonest case comes first
    if (op.flow == Flow::Plain) {
      op.run(*this, op, lanes);
    } else if (op.flow == Flow::Memory) {
      op.run(*this, op, lanes);
      if (--fuel_ <= 0) break;
    } else if (op.flow == Flow::Branch && lanes == active) {
      pc = op.target;
      if (pc <= &op && --fuel_ <= 0) break;
    } else if (op.flow == Flow::Collective && readyLanes(at<u32>(op.s[0]), lanes) == lanes) {
      op.run(*this, op, lanes);
    } else {
      path.pc = pc;
      divert(which, op, lanes);
      return;
    }
  }
  path.pc = pc;
  if (spinning_ && repeatedPolls_ >= kPollsBeforeYield && paths.size() > 1)
    path.state = Path::Yielded;
}

// Takes `lanes` out of a path and sends them where `op` says.
void Warp::divert(size_t which, const Op& op, u32 lanes) {
  const std::shared_ptr<Frame> frame = paths[which].frame;
  paths[which].lanes &= ~lanes;
  if (paths[which].lanes == 0) paths.erase(paths.begin() + which);
  switch (op.flow) {
    case Flow::Branch:
      fuel_ -= static_cast<int>(op.target <= &op);
      paths.push_back({op.target, lanes, frame});
      break;
    case Flow::Switch:
      --fuel_;
      for (u32 group; lanes != 0; lanes &= ~group) {
        const auto& table = frame->routine.branchTables[op.mode];
        const int lane = std::countr_zero(group = likeFirst(at<u32>(op.s[0]), lanes));
        const u32 entry = at<u32>(op.s[0])[lane];
        if (entry >= table.size())
          throw Fault{FaultKind::IllegalInstruction, "branch index out of range", lane};
        paths.push_back({&frame->routine.ops[table[entry]], group, frame});
      }
      break;
    case Flow::Call:
      for (u32 group; lanes != 0; lanes &= ~group)
        call(op, group = op.s[0] ? likeFirst(at<u64>(op.s[0]), lanes) : lanes, frame);
      break;
    case Flow::Return:
      returnFrom(*frame, lanes);
      break;
    case Flow::Exit:
      alive &= ~lanes;
      completeCollectives();
      break;
    case Flow::Collective:
      paths.push_back({&op, lanes, frame, Path::AtCollective});
      completeCollectives();
      break;
    default:
      paths.push_back({&op, lanes, frame, Path::AtBarrier});
  }
}

void Warp::call(const Op& op, u32 lanes, const std::shared_ptr<Frame>& frame) {
  const CallSite& site = frame->routine.calls[op.mode];
  const int first = std::countr_zero(lanes);
  const ptx::Function* callee = site.callee != nullptr
                                    ? site.callee
                                    : launch.kernel->module.functionAt(at<u64>(op.s[0])[first]);
  if (callee == nullptr || callee->isKernel || callee->parameters.size() != site.arguments.size() ||
      callee->results.size() < site.results.size())
    throw Fault{FaultKind::IllegalInstruction, "call through an invalid function pointer", first};
  if (callee->bodyText.empty()) {
    forEachLane(lanes, [&](int l) { callBuiltin(*this, l, site, callee->name); });
    paths.push_back({&op + 1, lanes, frame});
    return;
  }
  if (frame->depth == kMaxCallDepth)
    throw Fault{FaultKind::IllegalAddress, "call stack overflow", first};

  auto inner = std::make_shared<Frame>(launch.kernel->routine(*callee), frame, &op);
  reserveLocal(inner->localBase + inner->routine.localBytes);
  for (size_t i = 0; i < site.arguments.size(); ++i) {
    const FrameSlot from = site.arguments[i];
    const FrameSlot to = inner->routine.parameters[i];
    forEachLane(lanes, [&](int l) {
      std::memcpy(localMemory(l) + inner->localBase + to.offset,
                  localMemory(l) + frame->localBase + from.offset, std::min(from.size, to.size));
    });
  }
  paths.push_back({inner->routine.ops.data(), lanes, inner});
}

void Warp::returnFrom(const Frame& frame, u32 lanes) {
  const CallSite& site = frame.caller->routine.calls[frame.callOp->mode];
  for (size_t i = 0; i < site.results.size(); ++i) {
    const FrameSlot from = frame.routine.results[i];
    const FrameSlot to = site.results[i];
    forEachLane(lanes, [&](int l) {
      std::memcpy(localMemory(l) + frame.caller->localBase + to.offset,
                  localMemory(l) + frame.localBase + from.offset, std::min(from.size, to.size));
    });
  }
  paths.push_back({frame.callOp + 1, lanes, frame.caller});
}

// The lanes among `present` for which every live lane of the member mask is present too, with the
// same mask.
u32 Warp::readyLanes(const u32* members, u32 present) const {
  u32 ready = 0;
  for (u32 group; present != 0; present &= ~group) {
    group = likeFirst(members, present);
    const u32 mask = members[std::countr_zero(group)];
    if ((group & ~mask) != 0)
      throw Fault{FaultKind::IllegalInstruction,
                  format("the thread is not in its member mask 0x%08x", mask),
                  std::countr_zero(group & ~mask)};
    if ((mask & alive) == group) ready |= group;
  }
  return ready;
}

// Runs the collectives whose lanes have all arrived, perhaps at different instructions of one
// kind, on a scratch copy of their operands.
void Warp::completeCollectives() {
  for (size_t i = 0; i < paths.size(); ++i) {
    if (paths[i].state != Path::AtCollective || paths[i].lanes == 0) continue;
    alignas(64) u64 scratch[6][kLanes] = {};
    Op joint = *paths[i].pc;
    const auto joins = [&](const Path& p) {
      return p.state == Path::AtCollective && p.pc->run == joint.run && p.pc->mode == joint.mode;
    };
    const auto redirect = [&](Ref& ref, int slot) {
      ref.bits = u64(scratch[slot]) | Ref::kAbsolute | (ref.bits & Ref::kFlagBits);
    };
    joint.d[1].bits = Ref::kPredicate;
    for (int k = 0; k < 4; ++k) redirect(joint.s[k], k);
    for (int k = 0; k < 2; ++k) redirect(joint.d[k], 4 + k);

    u32 present = 0;
    for (const Path& path : paths) {
      if (!joins(path)) continue;
      present |= path.lanes;
      for (int k = 0; k < 4; ++k)
        if (const Ref ref = path.pc->s[k])
          copyOperand(ref, scratch[k], ref.in(path.frame->registers.get()), path.lanes);
    }
    const u32 ready = readyLanes(at<u32>(joint.s[0]), present);
    if (ready == 0) continue;
    joint.run(*this, joint, ready);

    for (size_t j = 0, count = paths.size(); j < count; ++j) {
      const Path path = paths[j];
      const u32 lanes = path.lanes & ready;
      if (lanes == 0) continue;
      for (int k = 0; k < 2; ++k)
        if (const Ref ref = path.pc->d[k])
          copyOperand(ref, ref.in(path.frame->registers.get()), scratch[4 + k], lanes);
      paths[j].lanes &= ~lanes;
      paths.push_back({path.pc + 1, lanes, path.frame});
    }
  }
}

Block::Barrier& Warp::arrive() {
  Block::Barrier* barrier = nullptr;
  for (const Path& path : paths) {
    enter(*path.frame);
    const Op& op = *(current = path.pc);
    const int lane = std::countr_zero(path.lanes);
    const u32 number = at<u32>(op.s[0])[lane];
    const u32 threads = at<u32>(op.s[1])[lane];
    if (number >= std::size(block.barriers) || (threads % kLanes) != 0)
      throw Fault{FaultKind::IllegalInstruction, "invalid barrier number or thread count", lane};
    if (barrier != nullptr && barrier != &block.barriers[number])
      throw Fault{FaultKind::Deadlock, "deadlock: the lanes of a warp wait at different barriers",
                  lane};
    barrier = &block.barriers[number];
    barrier->expectedThreads = threads;
    if (op.s[2]) {
      barrier->voters += std::popcount(path.lanes);
      barrier->votes += std::popcount(path.lanes & *at<u32>(op.s[2]));
    }
  }
  ++barrier->arrivedWarps;  // NOLINT(clang-analyzer-core.NullDereference): a warp has a path
  return *barrier;
}

void Warp::leaveBarrier(const Block::Barrier& barrier) {
  for (Path& path : paths) {
    enter(*path.frame);
    const Op& op = *path.pc++;
    path.state = Path::Ready;
    if (op.mode == kBarrierPopc) {
      writeLanes<u32>(*this, op.d[0], path.lanes, [&](int) { return barrier.votes; });
    } else if (op.mode == kBarrierAnd || op.mode == kBarrierOr) {
      const bool result =
          op.mode == kBarrierAnd ? barrier.votes == barrier.voters : barrier.votes > 0;
      writePredicate(*this, op.d[0], result ? kAllLanes : 0, path.lanes);
    }
  }
}

}  // namespace ptxsim
