// Operands, modifiers and control flow.
#include "decoder.hpp"

#include <ranges>

#include "lanes.hpp"
#include "memory.hpp"

namespace ptxsim {
namespace {

constexpr u32 kFrameAlign = 16;

struct UnsupportedInstruction {};

u64 flagsFor(Ty type) {
  return type == Ty::Pred ? Ref::kPredicate : sizeOf(type) == 8 ? Ref::kWide : Ref::Flags();
}

void countMentions(const std::vector<ptx::Operand>& operands, std::vector<u32>& counts) {
  for (const ptx::Operand& operand : operands) {
    if (operand.kind == ptx::Operand::Register) ++counts[operand.value];
    countMentions(operand.items, counts);
  }
}

void stopUnsupported(Warp&, const Op&, u32 lanes) {
  throw Fault{FaultKind::Unsupported, "unsupported instruction", std::countr_zero(lanes)};
}

void trap(Warp&, const Op&, u32 lanes) {
  throw Fault{FaultKind::Trap, "trap", std::countr_zero(lanes)};
}

void frameAddress(Warp& warp, const Op& op, u32 lanes) {
  writeLanes<u64>(warp, op.d[0], lanes, [&](int) { return warp.localBase + op.mode; });
}

void invertPredicate(Warp& warp, const Op& op, u32 lanes) {
  writePredicate(warp, op.d[0], ~*warp.at<u32>(op.s[0]), lanes);
}

}  // namespace

Decoder::Decoder(Kernel& kernel, const ptx::Function& function)
    : kernel_(kernel),
      function_(function),
      body_(kernel.module.body(function)),
      registerCount_(body_.registers.size()),
      mentions_(registerCount_),
      carry(temporary(Ty::Pred)) {
  for (const ptx::Instruction& instruction : body_.instructions)
    countMentions(instruction.operands, mentions_);

  // Everything in the parameter space but a kernel's own parameters lives in the frame.
  const size_t parameters = function.parameters.size();
  const size_t results = function.results.size();
  for (size_t i = 0; i < body_.variables.size(); ++i) {
    const ptx::Variable& v = body_.variables[i];
    FrameSlot slot{};
    if (function.isKernel && i < parameters) {
      slot = kernel.parameters[i];
    } else if (v.space == Space::Local || v.space == Space::Param) {
      slot = {u32(alignUp(routine_.localBytes, v.align)), u32(v.size)};
      routine_.localBytes = slot.offset + slot.size;
    }
    slots_.push_back(slot);
  }
  routine_.localBytes = alignUp(routine_.localBytes, kFrameAlign);
  routine_.parameters.assign(slots_.begin(), slots_.begin() + parameters);
  routine_.results.assign(slots_.begin() + parameters, slots_.begin() + parameters + results);
}

Routine Decoder::decode() {
  for (const ptx::Instruction& instruction : body_.instructions) decodeInstruction(instruction);
  routine_.ops.push_back(
      {.flow = function_.isKernel ? Flow::Exit : Flow::Return, .source = instruction_});
  layOut(routine_, body_.labelCount, registerCount_ + 1);
  return std::move(routine_);
}

// An instruction that cannot be decoded stops the kernel if it is ever reached.
void Decoder::decodeInstruction(const ptx::Instruction& instruction) {
  instruction_ = &instruction;
  modifiers_ = instruction.modifiers;
  following_.clear();
  Op blank{.weight = static_cast<u8>(!instruction.synthetic), .source = &instruction};
  if (instruction.guard.kind == Operand::Register) {
    blank.guard = registerRef(instruction.guard.value, Ty::Pred);
    blank.guardFlip = instruction.guard.negated ? kAllLanes : 0;
  }
  op = blank;
  try {
    const bool known = decodeControl() || decodeMove(*this) || decodeCompare(*this) ||
                       decodeConvert(*this) || decodeMemory(*this) || decodeCollective(*this) ||
                       decodeAsync(*this) || decodeFloat(*this) || decodeInteger(*this);
    if (!known || !modifiers_.empty() || instruction.guard.kind == Operand::Name) unsupported();
  } catch (const UnsupportedInstruction&) {
    op = blank;
    op.run = stopUnsupported;
    following_.clear();
  }
  routine_.ops.push_back(op);
  routine_.ops.insert(routine_.ops.end(), following_.begin(), following_.end());
}

bool Decoder::decodeControl() {
  const string_view name = opcode();
  if (name == "label" || name == "bra") {
    if (operand(0).kind != Operand::Label) unsupported();
    op.flow = name == "bra" ? Flow::Branch : Flow::Label;
    op.mode = operand(0).value;
  } else if (name == "brx" && take("idx")) {
    const auto table = body_.branchTables.find(operand(1).value);
    if (table == body_.branchTables.end()) unsupported();
    op.flow = Flow::Switch;
    op.s[0] = source(0, Ty::U32);
    op.mode = routine_.branchTables.size();
    auto& targets = routine_.branchTables.emplace_back();
    for (const Operand& label : table->second) targets.push_back(label.value);
  } else if (name == "call") {
    decodeCall();
  } else if (name == "ret" || name == "exit") {
    op.flow = name == "ret" && !function_.isKernel ? Flow::Return : Flow::Exit;
  } else if (name == "trap" || name == "brkpt") {
    op.run = trap;
  } else {
    return false;
  }
  take("uni");
  return true;
}

void Decoder::decodeCall() {
  const auto slotsOf = [&](const Operand& list) {
    std::vector<FrameSlot> slots;
    for (const Operand& item : list.items) {
      if (item.kind != Operand::Variable) unsupported();
      slots.push_back(slots_[item.value]);
    }
    return slots;
  };
  CallSite site;
  size_t next = 0;
  if (operand(0).kind == Operand::List) site.results = slotsOf(operand(next++));
  const Operand& target = operand(next++);
  if (next < operandCount()) site.arguments = slotsOf(operand(next));
  const auto& functions = kernel_.module.syntax().functions;
  if (auto it = functions.find(target.name); target.kind == Operand::Name && it != functions.end())
    site.callee = &it->second;
  else
    op.s[0] = source(target, Ty::U64);
  op.flow = Flow::Call;
  op.mode = routine_.calls.size();
  routine_.calls.push_back(std::move(site));
}

void unsupported() { throw UnsupportedInstruction{}; }

bool Decoder::take(string_view modifier) {
  const auto it = std::ranges::find(modifiers_, modifier);
  if (it == modifiers_.end()) return false;
  modifiers_.erase(it);
  return true;
}

int Decoder::takeOneOf(std::initializer_list<string_view> modifiers) {
  for (size_t i = 0; i < modifiers.size(); ++i)
    if (take(modifiers.begin()[i])) return i;
  return -1;
}

void Decoder::ignore(std::initializer_list<string_view> modifiers) {
  for (string_view modifier : modifiers) take(modifier);
}

void Decoder::ignorePrefix(string_view prefix) {
  std::erase_if(modifiers_, [&](string_view modifier) { return modifier.starts_with(prefix); });
}

Ty Decoder::takeType() {
  for (string_view modifier : modifiers_)
    if (const Ty type = typeNamed(modifier); type != Ty::None && take(modifier)) return type;
  unsupported();
}

Ty Decoder::lastType() const {
  for (auto modifier : std::ranges::reverse_view(modifiers_))
    if (const Ty type = typeNamed(modifier); type != Ty::None) return type;
  return Ty::None;
}

// Takes the first state space named. A cluster is always one block.
Space Decoder::takeSpace() {
  static constexpr std::pair<string_view, Space> kSpaces[] = {{"global", Space::Global},
                                                              {"const", Space::Const},
                                                              {"shared", Space::Shared},
                                                              {"local", Space::Local},
                                                              {"param", Space::Param}};
  for (string_view modifier : modifiers_)
    for (const auto& [name, space] : kSpaces)
      if (modifier.substr(0, modifier.find(':')) == name && take(modifier)) return space;
  return Space::Generic;
}

const ptx::Operand& Decoder::operand(size_t index) const {
  if (index >= operandCount()) unsupported();
  return instruction_->operands[index];
}

Ref Decoder::registerRef(u64 number, Ty type) { return {(number + 1) * 8 | flagsFor(type)}; }

Ref Decoder::temporary(Ty type) { return registerRef(registerCount_++, type); }

Ref Decoder::constant(u64 bits, Ty type) {
  struct alignas(64) Broadcast {
    u64 words[kLanes];
  };
  static auto& pool = *new std::map<u64, Broadcast>;
  if (type == Ty::Pred) bits = bits != 0 ? kAllLanes : 0;
  if (sizeOf(type) != 8) bits = u32(bits) | bits << 32;
  Broadcast& entry = pool[bits];
  std::ranges::fill(entry.words, bits);
  return {u64(&entry) | Ref::kAbsolute | flagsFor(type)};
}

Ref Decoder::source(const Operand& operand, Ty type) {
  switch (operand.kind) {
    case Operand::Register: {
      const Ty declared = body_.registers[operand.value];
      const Ref ref = registerRef(operand.value, declared);
      if (operand.offset != 0 || ref.predicate() != (type == Ty::Pred)) unsupported();
      if (operand.negated) return compute(invertPredicate, Ty::Pred, {ref});
      if (ref.wide() == (sizeOf(type) == 8)) return ref;
      if (!ref.wide()) unsupported();
      return compute(integerConversion(Ty::U32, Ty::U64), Ty::U32, {ref});
    }
    case Operand::Integer:
    case Operand::Float32:
    case Operand::Float64:
      return constant(ptx::literalBits(operand, type), type);
    case Operand::Variable:
    case Operand::Name:
      return symbolAddress(operand, type);
    case Operand::List:
      if (operand.items.size() == 1) return source(operand.items[0], type);
      [[fallthrough]];
    default:
      unsupported();
  }
}

Ref Decoder::destination(const Operand& operand, Ty type) {
  if (operand.kind == Operand::Sink) return temporary(type);
  if (operand.kind == Operand::List && operand.items.size() == 1)
    return destination(operand.items[0], type);
  if (operand.kind != Operand::Register) unsupported();
  const Ref ref = registerRef(operand.value, body_.registers[operand.value]);
  if (ref.predicate() != (type == Ty::Pred)) unsupported();
  if (ref.wide() == (sizeOf(type) == 8)) return ref;
  if (!ref.wide()) unsupported();
  const Ref narrow = temporary(type);  // ld and cvt may extend into a wider register
  afterwards(integerConversion(Ty::U64, isSigned(type) ? Ty::S32 : Ty::U32), ref, {narrow});
  return narrow;
}

bool Decoder::discarded(const Operand& result) const {
  if (result.kind == Operand::Register) return mentions_[result.value] == 1;
  return std::ranges::all_of(result.items, [&](const Operand& item) { return discarded(item); });
}

std::vector<ptx::Operand> Decoder::elements(const Operand& operand, Ty type) {
  if (operand.kind == Operand::List) return operand.items;
  if (type != Ty::B128) return {operand};
  Operand high = operand;
  if (operand.kind == Operand::Register)
    ++high.value;
  else if (operand.kind != Operand::Sink)
    unsupported();
  return {operand, high};
}

const ptx::Variable* Decoder::variableOf(const Operand& operand) const {
  if (operand.kind == Operand::Variable) return &body_.variables[operand.value];
  const auto& variables = kernel_.module.syntax().variables;
  const auto it = variables.find(operand.name);
  return operand.kind == Operand::Name && it != variables.end() ? &it->second : nullptr;
}

// A variable's address in its own state space, a function's address, or a special register.
Ref Decoder::symbolAddress(const Operand& operand, Ty type) {
  const ptx::Variable* variable = variableOf(operand);
  if (variable != nullptr && variable->space == Space::Shared)
    return constant(kernel_.sharedAddress(*variable) + operand.offset, type);
  Ref ref;
  if (operand.kind == Operand::Variable && variable != nullptr &&
      (variable->space == Space::Local || variable->space == Space::Param)) {
    const u32 offset = slots_[operand.value].offset + operand.offset;
    if (function_.isKernel && operand.value < function_.parameters.size())
      return constant(offset, type);
    ref = compute(frameAddress, Ty::U64, {}, offset);
  } else if (const u64 address = operand.kind == Operand::Variable && variable != nullptr
                                     ? kernel_.module.storage(*variable).base
                                     : kernel_.module.addressOf(operand.name)) {
    if (sizeOf(type) != 8) unsupported();
    return constant(address + operand.offset, type);
  } else {
    ref = specialRegister(*this, operand.name);
    if (!ref) unsupported();
  }
  if (ref.predicate() != (type == Ty::Pred)) unsupported();
  if (ref.wide() == (sizeOf(type) == 8)) return ref;
  const Ty wanted = ref.wide() ? Ty::U32 : Ty::U64;
  return compute(integerConversion(wanted, ref.wide() ? Ty::U64 : Ty::U32), wanted, {ref});
}

bool Decoder::address(const Operand& operand) {
  if (operand.kind != Operand::Address || operand.items.size() != 1) unsupported();
  const Operand& base = operand.items[0];
  op.s[0] = source(base, base.kind == Operand::Register ? body_.registers[base.value] : Ty::U64);
  op.offset = operand.offset;
  if (const ptx::Variable* variable = variableOf(base);
      (variable != nullptr) && op.space == Space::Generic)
    op.space = variable->space;
  const bool ofCall = base.kind == Operand::Variable && base.value >= function_.parameters.size();
  if (op.space != Space::Param || (function_.isKernel && !ofCall)) return false;
  op.space = Space::Local;
  return true;
}

void Decoder::finish(Handler handler, Ty result, std::initializer_list<Ty> sources) {
  if (handler == nullptr || operandCount() != sources.size() + 1) unsupported();
  op.run = handler;
  for (size_t i = 0; i < sources.size(); ++i) op.s[i] = source(i + 1, sources.begin()[i]);
  op.d[0] = destination(0, result);
}

Op Decoder::extraOp(Handler handler, Ref result, std::initializer_list<Ref> sources,
                    u32 mode) const {
  Op extra{.run = handler, .d = {result}, .mode = mode, .source = instruction_};
  std::ranges::copy(sources, extra.s);
  return extra;
}

Ref Decoder::compute(Handler handler, Ty result, std::initializer_list<Ref> sources, u32 mode) {
  routine_.ops.push_back(extraOp(handler, temporary(result), sources, mode));
  return routine_.ops.back().d[0];
}

void Decoder::afterwards(Handler handler, Ref result, std::initializer_list<Ref> sources,
                         u32 mode) {
  if (op.guard && following_.empty())
    op.guard = compute(moveHandler(Ty::Pred), Ty::Pred, {op.guard});  // op may overwrite it
  Op& extra = following_.emplace_back(extraOp(handler, result, sources, mode));
  extra.guard = op.guard;
  extra.guardFlip = op.guardFlip;
}

}  // namespace ptxsim
