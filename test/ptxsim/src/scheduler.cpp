// Runs a grid: starts blocks, interleaves their warps, releases barriers and detects deadlock.
#include <deque>
#include <numeric>

#include "floats.hpp"
#include "machine.hpp"
#include "memory.hpp"
#include "options.hpp"

namespace ptxsim {
namespace {

constexpr int kOrderlyFuel = 4096;
constexpr u64 kBusyInstructions = 20000;   // this many without waiting count as useful work
constexpr u64 kDeadlockPolls = 3'000'000;  // fruitless polls in a row, over all warps

// The order in which blocks start: ascending, or under a seed shuffled within windows.
class BlockQueue {
 public:
  BlockQueue(u64 count, Random* random) : count_(count), random_(random) {}

  [[nodiscard]] bool empty() const { return window_.empty() && next_ == count_; }
  [[nodiscard]] u64 lowest() const { return window_.empty() ? next_ : window_.back(); }
  [[nodiscard]] bool shuffled() const { return random_ != nullptr; }

  void stopShuffling() {
    random_ = nullptr;
    std::ranges::sort(window_, std::greater());
  }

  u64 pop() {
    if (window_.empty()) {
      if (random_ == nullptr) return next_++;
      window_.resize(std::min<u64>(count_ - next_, 1 << 16));
      std::iota(window_.begin(), window_.end(), next_);
      next_ += window_.size();
    }
    if (random_ != nullptr) std::swap(window_.back(), window_[random_->below(window_.size())]);
    const u64 block = window_.back();
    window_.pop_back();
    return block;
  }

 private:
  u64 count_, next_ = 0;
  Random* random_;
  std::vector<u64> window_;
};

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch),
        queue_(volume(launch.grid), launch.seeded ? &launch.random : nullptr),
        capacity_(options().sms * std::max(1, launch.kernel->blocksPerSm(volume(launch.block),
                                                                         launch.dynamicShared))),
        wanted_(launch.cooperative ? capacity_ : options().sms) {}

  void run() {
    for (startBlocks(); !resident_.empty();) {
      if (ready_.empty()) deadlock("every warp waits at a barrier or for other lanes");
      if (launch_.seeded) std::swap(ready_.front(), ready_[launch_.random.below(ready_.size())]);
      Warp& warp = *ready_.front();
      ready_.pop_front();
      try {
        runSlice(warp);
      } catch (Fault& fault) {
        fault.message += "\n  " + place(warp, std::max(fault.lane, 0), warp.current);
        throw;
      }
      if (fruitlessPolls_ > 8 * ready_.size() + 32) relieveStall();
    }
  }

 private:
  // Blocks that a shuffle started ahead of their turn take no room from those they may wait for.
  [[nodiscard]] size_t occupied() const {
    if (queue_.shuffled() || !launch_.seeded) return resident_.size();
    return std::ranges::count_if(
        resident_, [&](const auto& block) { return block->number < queue_.lowest(); });
  }

  void startBlocks() {
    while (!queue_.empty() && occupied() < wanted_) start(queue_.pop());
  }

  void start(u64 number) {
    if (spare_.empty()) {
      Block& fresh = *spare_.emplace_back(std::make_unique<Block>());
      const Kernel& kernel = *launch_.kernel;
      fresh.sm = resident_.size() % options().sms;
      fresh.shared.resize(launch_.dynamicShared != 0
                              ? kernel.dynamicSharedStart + launch_.dynamicShared
                              : Kernel::kSharedStart + kernel.staticShared);
      for (u32 w = 0; w * kLanes < volume(launch_.block); ++w)
        fresh.warps.push_back(std::make_unique<Warp>(launch_, fresh, w));
    }
    Block& block = *resident_.emplace_back(std::move(spare_.back()));
    spare_.pop_back();
    block.number = number;
    block.index = unflatten(number, launch_.grid);
    block.liveWarps = block.warps.size();
    block.sinceSpin = kBusyInstructions;
    poison(block.shared.data(), block.shared.size());
    for (Block::Barrier& barrier : block.barriers) clear(barrier);
    for (auto& warp : block.warps) {
      warp->reset();
      ready_.push_back(warp.get());
    }
    fruitlessPolls_ = 0;
  }

  void retire(Block& block) {
    const auto it = std::ranges::find(resident_, &block, &std::unique_ptr<Block>::get);
    spare_.push_back(std::move(*it));
    resident_.erase(it);
    startBlocks();
  }

  void runSlice(Warp& warp) {
    Block& block = warp.block;
    const u64 before = launch_.stats.instructions;
    warp.progressed = false;
    const Warp::Status status = warp.run(
        launch_.seeded ? 1 + launch_.random.below(1 << launch_.random.below(10)) : kOrderlyFuel);

    // Warps that merely accompany a spinning warp of their block through barriers are not progress.
    warp.sinceWait += launch_.stats.instructions - before;
    block.sinceSpin += launch_.stats.instructions - before;
    if (warp.progressed || warp.sinceWait >= kBusyInstructions ||
        block.sinceSpin >= kBusyInstructions)
      fruitlessPolls_ = 0;

    switch (status) {
      case Warp::Status::Spinning:
        warp.sinceWait = block.sinceSpin = 0;
        ++fruitlessPolls_;
        [[fallthrough]];
      case Warp::Status::Preempted:
        ready_.push_back(&warp);
        break;
      case Warp::Status::AtBarrier: {
        warp.sinceWait = 0;
        Block::Barrier& barrier = warp.arrive();
        if (warp.current->mode == kBarrierArrive)
          wake(warp, barrier);
        else
          barrier.waiting.push_back(&warp);
        releaseIfComplete(block, barrier);
        break;
      }
      case Warp::Status::Exited:
        fruitlessPolls_ = 0;
        if (--block.liveWarps == 0) {
          retire(block);
          return;
        }
        for (Block::Barrier& barrier : block.barriers) releaseIfComplete(block, barrier);
        break;
      case Warp::Status::Stuck:
        break;  // nothing outside the warp can free it
    }
  }

  static void clear(Block::Barrier& barrier) {
    barrier.arrivedWarps = barrier.voters = barrier.votes = 0;
    barrier.waiting.clear();
  }

  void wake(Warp& warp, const Block::Barrier& barrier) {
    warp.leaveBarrier(barrier);
    ready_.push_back(&warp);
  }

  void releaseIfComplete(const Block& block, Block::Barrier& barrier) {
    if (barrier.arrivedWarps <
        (barrier.expectedThreads != 0 ? barrier.expectedThreads / kLanes : block.liveWarps))
      return;
    for (Warp* warp : barrier.waiting) wake(*warp, barrier);
    clear(barrier);
  }

  // Everything resident is spinning. Hardware starts blocks in ascending order and fills every
  // multiprocessor, so do the same before calling it a deadlock.
  void relieveStall() {
    if (queue_.shuffled())
      queue_.stopShuffling();
    else if (wanted_ < capacity_)
      ++wanted_;
    else if (fruitlessPolls_ > kDeadlockPolls)
      deadlock("warps keep polling memory that nothing changes");
    else
      return;
    startBlocks();
  }

  std::string place(const Warp& warp, int lane, const Op* op) const {
    const Dim3 b = warp.block.index;
    const Dim3 t = warp.threadIndex(lane);
    std::string text =
        format("block (%u,%u,%u) thread (%u,%u,%u)", b[0], b[1], b[2], t[0], t[1], t[2]);
    if (op == nullptr || op->source == nullptr) return text;
    const ptx::Instruction& source = *op->source;
    text += format(" at PTX line %d: ", source.line);
    for (char c : source.text)
      if (u8(c) > ' ' || text.back() != ' ') text += u8(c) > ' ' ? c : ' ';
    const auto& files = launch_.kernel->module.syntax().sourceFiles;
    if (auto it = files.find(source.sourceFile); it != files.end())
      text += format(" (%s:%d)", std::string(it->second).c_str(), source.sourceLine);
    return text;
  }

  [[noreturn]] void deadlock(const char* reason) const {
    std::string message = format("deadlock: %s", reason);
    if (!queue_.empty())
      message += format(" (only %zu blocks fit on the device at once)", capacity_);
    std::vector<const Op*> shown;
    for (const auto& block : resident_)
      for (const auto& warp : block->warps)
        for (const Warp::Path& path : warp->paths) {
          const Op* op =
              path.state == Warp::Path::Ready && warp->paths.size() == 1 ? warp->current : path.pc;
          if (shown.size() == 8 || std::ranges::count(shown, op) != 0) continue;
          shown.push_back(op);
          message += "\n  " + place(*warp, std::countr_zero(path.lanes), op);
        }
    throw Fault{FaultKind::Deadlock, message};
  }

  Launch& launch_;
  BlockQueue queue_;
  const size_t capacity_;  // blocks that fit on the device
  size_t wanted_;          // blocks to keep resident
  std::vector<std::unique_ptr<Block>> resident_, spare_;
  std::deque<Warp*> ready_;
  u64 fruitlessPolls_ = 0;
};

// The zeroed words that cooperative_groups::grid_group synchronises on.
u64 gridWorkspace() {
  static const Allocation* workspace = memory().allocate(256, MemoryKind::Device, true);
  std::memset(workspace->host, 0, workspace->size);
  return workspace->base;
}

}  // namespace

void runKernel(const LaunchConfig& config) {
  static u64 launches = 0;
  const IeeeMode ieee;
  const u64 seed = options().seed;
  Launch launch{config, {}, {mix(mix(seed) + launches++)}, seed != 0, !options().stats.empty()};
  if (config.cooperative) launch.gridWorkspace = gridWorkspace();
  try {
    Scheduler(launch).run();
  } catch (Fault& fault) {
    fault.message += "\n  in kernel " + config.kernel->name;
    throw;
  }
  if (launch.countTraffic) reportStats(launch);
}

}  // namespace ptxsim
