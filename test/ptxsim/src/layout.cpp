// The last decoding step: block order and register allocation.
#include "code.hpp"

namespace ptxsim {
namespace {

struct BasicBlock {
  size_t begin, end;
  int fallsTo = -1;
  std::vector<int> successors;
};

// Orders blocks topologically with every loop contiguous. Running the lanes that are furthest
// behind first then makes a divergent warp reconverge at the earliest possible place.
class BlockOrder {
 public:
  explicit BlockOrder(const std::vector<BasicBlock>& blocks)
      : blocks_(blocks), number_(blocks.size(), kUnseen) {
    visit(0);
    std::ranges::reverse(order);
  }

  std::vector<int> order;

 private:
  static constexpr int kUnseen = 0, kPlaced = 1 << 30;

  // Tarjan's algorithm; each component is ordered again without the edges into its head.
  int visit(int block) {
    const size_t depth = stack_.size();
    stack_.push_back(block);
    int low = number_[block] = ++counter_;
    for (int next : blocks_[block].successors)
      low = std::min(low, number_[next] == kUnseen ? visit(next) : number_[next]);
    if (low < number_[block]) return low;

    const bool loop = stack_.size() > depth + 1;
    for (; stack_.size() > depth; stack_.pop_back()) number_[stack_.back()] = kUnseen;
    number_[block] = kPlaced;
    if (loop)
      for (int next : blocks_[block].successors)
        if (number_[next] == kUnseen) visit(next);
    order.push_back(block);
    return kPlaced;
  }

  const std::vector<BasicBlock>& blocks_;
  std::vector<int> number_, stack_;
  int counter_ = 0;
};

bool endsBlock(const Op& op) {
  return op.flow == Flow::Branch || op.flow == Flow::Switch || op.flow == Flow::Return ||
         op.flow == Flow::Exit;
}

// Visits an op's registers, sources first.
template <class F>
void forEachRegister(Op& op, F f) {
  const auto visit = [&](Ref& ref, bool written) {
    if (ref && !ref.absolute()) f(ref, ref.place() / 8, written);
  };
  visit(op.guard, false);
  for (Ref& ref : op.s) visit(ref, false);
  for (Ref& ref : op.d) visit(ref, true);
}

// Registers that live inside one basic block share storage, which keeps frames cache-sized.
u32 allocateRegisters(std::vector<Op>& ops, const std::vector<BasicBlock>& blocks,
                      u32 registerCount) {
  struct Usage {
    int block = -1;
    bool temporary = false;
    size_t last = 0;
    u32 offset = 0;
  };
  std::vector<Usage> usage(registerCount);
  for (int b = 0; b < int(blocks.size()); ++b)
    for (size_t i = blocks[b].begin; i < blocks[b].end; ++i)
      forEachRegister(ops[i], [&](Ref&, size_t number, bool written) {
        Usage& u = usage[number];
        u.temporary = u.block < 0 ? written && !ops[i].guard : u.temporary && u.block == b;
        u.block = b;
        u.last = i;
      });

  u32 size = 64;
  u32 nextPredicate = 8;  // offset 0 holds the true guard
  const auto grow = [&](Ref ref) {
    const u32 start = size;
    if (!ref.predicate()) {
      size += ref.wide() ? 8 * kLanes : 4 * kLanes;
      return start;
    }
    if (nextPredicate % 64 == 0) nextPredicate = start, size += 64;
    return (nextPredicate += 8) - 8;
  };

  std::vector<u32> spare[Ref::kFlagBits + 1];
  std::vector<Ref> dying;
  for (size_t i = 0; i < ops.size(); ++i) {
    forEachRegister(ops[i], [&](Ref& ref, size_t number, bool) {
      Usage& u = usage[number];
      const u64 flags = ref.bits & Ref::kFlagBits;
      if (!u.offset && u.temporary && !spare[flags].empty()) {
        u.offset = spare[flags].back();
        spare[flags].pop_back();
      }
      if (!u.offset) u.offset = grow(ref);
      ref.bits = u.offset | flags;
      if (u.temporary && u.last == i) {
        dying.push_back(ref);
        u.temporary = false;
      }
    });
    for (Ref ref : dying) spare[ref.bits & Ref::kFlagBits].push_back(ref.place());
    dying.clear();
  }
  return size;
}

}  // namespace

void layOut(Routine& routine, u32 labelCount, u32 registerCount) {
  std::vector<Op>& ops = routine.ops;
  std::vector<BasicBlock> blocks{{0, 0}};
  std::vector<int> blockAt(labelCount);
  for (size_t i = 0; i < ops.size(); ++i) {
    if (ops[i].flow == Flow::Label) {
      if (blocks.back().begin == blocks.back().end) blocks.pop_back();
      blockAt[ops[i].mode] = blocks.size();
      blocks.push_back({i + 1, i + 1});
    } else {
      blocks.back().end = i + 1;
      if (endsBlock(ops[i]) && i + 1 < ops.size()) blocks.push_back({i + 1, i + 1});
    }
  }
  for (size_t b = 0; b < blocks.size(); ++b) {
    BasicBlock& block = blocks[b];
    Op& last = ops[block.end - 1];
    if (last.flow == Flow::Branch) block.successors.push_back(last.mode = blockAt[last.mode]);
    if (last.flow == Flow::Switch)
      for (u32& target : routine.branchTables[last.mode])
        block.successors.push_back(target = blockAt[target]);
    if (!endsBlock(last) || last.guard) block.successors.push_back(block.fallsTo = b + 1);
  }
  routine.registerBytes = allocateRegisters(ops, blocks, registerCount);

  const std::vector<int> order = BlockOrder(blocks).order;
  std::vector<Op> placed;
  std::vector<u32> start(blocks.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const BasicBlock& block = blocks[order[i]];
    start[order[i]] = placed.size();
    placed.insert(placed.end(), ops.begin() + block.begin, ops.begin() + block.end);
    if (block.fallsTo >= 0 && (i + 1 == order.size() || order[i + 1] != block.fallsTo))
      placed.push_back(
          {.flow = Flow::Branch, .mode = u32(block.fallsTo), .source = placed.back().source});
  }
  ops = std::move(placed);
  for (Op& op : ops) {
    if (op.flow == Flow::Branch) op.target = &ops[start[op.mode]];
    if (op.flow == Flow::Switch)
      for (u32& target : routine.branchTables[op.mode]) target = start[target];
  }
}

}  // namespace ptxsim
