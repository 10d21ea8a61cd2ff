#include "module.hpp"

#include "decoder.hpp"
#include "memory.hpp"
#include "options.hpp"

namespace ptxsim {

using ptx::Operand;

Module::Module(PtxImage image) : image_(std::move(image)), syntax_(ptx::parseModule(image_.text)) {}

const ptx::Body& Module::body(const ptx::Function& function) {
  if (auto it = bodies_.find(&function); it != bodies_.end()) return it->second;
  ptx::Body body = ptx::parseBody(function);
  if (options().fuse && image_.contractionAllowed) ptx::fuseMultiplyAdd(body);
  return bodies_[&function] = std::move(body);
}

const Allocation& Module::storage(const ptx::Variable& variable) {
  if (auto it = storage_.find(&variable); it != storage_.end()) return *it->second;
  const MemoryKind kind = variable.managed ? MemoryKind::Managed : MemoryKind::Device;
  Allocation* allocation = memory().allocate(variable.size, kind, true, variable.align);
  if (allocation == nullptr) die("no memory for the device variable " + demangle(variable.name));
  allocation->readOnly = variable.space == Space::Const;
  storage_[&variable] = allocation;

  std::memset(allocation->host, 0, variable.size);
  const u64 step = sizeOf(variable.type);
  u64 at = 0;
  for (const auto& [value, byte] : ptx::parseInitialiser(variable.initialiser)) {
    u64 bits = value.kind == Operand::Name ? addressOf(value.name)
                                           : ptx::literalBits(value, variable.type);
    if ((value.kind == Operand::Name && bits == 0) || step > 8 || at + step > variable.size)
      throw Fault{FaultKind::Unsupported, "unsupported initialiser of " + demangle(variable.name)};
    bits = (bits + value.offset) >> 8 * std::max(byte, 0);
    std::memcpy(allocation->host + at, &bits, step);
    at += step;
  }
  return *allocation;
}

u64 Module::addressOf(string_view symbol) {
  if (auto it = syntax_.variables.find(symbol); it != syntax_.variables.end())
    return it->second.space == Space::Shared || it->second.external ? 0 : storage(it->second).base;
  const auto it = syntax_.functions.find(symbol);
  if (it == syntax_.functions.end()) return 0;
  for (const auto& [address, function] : functionAddresses_)
    if (function == &it->second) return address;
  static u64 addressesTaken = 0;  // across all modules
  const u64 address = memory().codeWindow() + 16 * addressesTaken++;
  functionAddresses_[address] = &it->second;
  return address;
}

const ptx::Function* Module::functionAt(u64 address) const {
  const auto it = functionAddresses_.find(address);
  return it == functionAddresses_.end() ? nullptr : it->second;
}

Kernel::Kernel(Module& owner, const ptx::Function& function)
    : module(owner), entry(function), name(demangle(entry.name)) {
  for (const ptx::Variable& parameter : entry.parameters) {
    parameters.push_back({u32(alignUp(parameterBytes, parameter.align)), u32(parameter.size)});
    parameterBytes = parameters.back().offset + parameter.size;
  }
  layOutShared();
  dynamicSharedLimit = kDefaultSharedLimit - std::min(staticShared, kDefaultSharedLimit);
}

// Places the shared variables of every function the kernel can reach.
void Kernel::layOutShared() {
  const ptx::Module& syntax = module.syntax();
  std::vector<const ptx::Function*> reached{&entry};
  u32 end = kSharedStart;
  u32 dynamicAlign = 16;

  const auto place = [&](const ptx::Variable& v) {
    if (v.space != Space::Shared || sharedAddresses_.contains(&v)) return;
    if (v.external)
      dynamicAlign = std::max(dynamicAlign, v.align);
    else
      end = (sharedAddresses_[&v] = alignUp(end, v.align)) + v.size;
  };
  const auto reach = [&](const ptx::Function& f) {
    if (!f.isKernel && !f.bodyText.empty() && !std::ranges::count(reached, &f))
      reached.push_back(&f);
  };
  const auto follow = [&](const Operand& operand) {
    if (operand.kind != Operand::Name) return;
    usesReservedShared |= operand.name.starts_with("%reserved_smem");
    if (auto it = syntax.variables.find(operand.name); it != syntax.variables.end())
      place(it->second);
    if (auto it = syntax.functions.find(operand.name); it != syntax.functions.end())
      reach(it->second);
  };

  for (auto& i : reached) {
    const ptx::Body& body = module.body(*i);
    for (const ptx::Variable& v : body.variables) place(v);
    for (const ptx::Instruction& instruction : body.instructions)
      for (const Operand& operand : instruction.operands) {
        follow(operand);
        for (const Operand& item : operand.items) follow(item);
        if (instruction.opcode == "call" &&
            operand.kind == Operand::Register)  // indirect: could go anywhere
          for (const auto& [symbol, function] : syntax.functions) reach(function);
      }
  }
  staticShared = end - kSharedStart;
  dynamicSharedStart = alignUp(end, dynamicAlign);
}

u32 Kernel::sharedAddress(const ptx::Variable& variable) const {
  return variable.external ? dynamicSharedStart : sharedAddresses_.at(&variable);
}

const Routine& Kernel::routine(const ptx::Function& function) {
  if (auto it = routines_.find(&function); it != routines_.end()) return it->second;
  Routine routine = Decoder(*this, function).decode();
  return routines_[&function] = std::move(routine);
}

u32 Kernel::maxThreads() const {
  return entry.maxThreads != 0 ? std::min(entry.maxThreads, kMaxBlockThreads) : kMaxBlockThreads;
}

// Occupancy by threads and shared memory. Register use is unknown without ptxas.
int Kernel::blocksPerSm(u32 threads, u64 dynamicShared) const {
  const Options& device = options();
  if (threads == 0 || threads > kMaxBlockThreads || dynamicShared > dynamicSharedLimit) return 0;
  const u64 shared = alignUp(staticShared + dynamicShared + device.sharedReserved(), 128);
  return std::min<u64>({u64(device.blocksPerSm()), device.threadsPerSm() / alignUp(threads, kLanes),
                        device.sharedPerSm() / std::max<u64>(shared, 1)});
}

}  // namespace ptxsim
