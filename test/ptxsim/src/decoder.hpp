// Translates a function's instructions into ops. The ops_*.cpp files decode one family each.
#pragma once

#include "module.hpp"

namespace ptxsim {

// Gives up on the instruction that is being decoded, which then faults if it runs.
[[noreturn]] void unsupported();

class Decoder {
 public:
  using Operand = ptx::Operand;

  Decoder(Kernel& kernel, const ptx::Function& function);
  Routine decode();

  // The instruction being decoded. A modifier that nobody takes makes it unsupported.
  [[nodiscard]] string_view opcode() const { return instruction_->opcode; }
  bool take(string_view modifier);
  int takeOneOf(std::initializer_list<string_view> modifiers);  // the index, or -1
  void ignore(std::initializer_list<string_view> modifiers);
  void ignorePrefix(string_view prefix);
  Ty takeType();
  [[nodiscard]] Ty lastType() const;
  Space takeSpace();
  [[nodiscard]] size_t operandCount() const { return instruction_->operands.size(); }
  [[nodiscard]] const Operand& operand(size_t index) const;

  Ref source(const Operand& operand, Ty type);
  Ref source(size_t index, Ty type) { return source(operand(index), type); }
  Ref destination(const Operand& operand, Ty type);
  Ref destination(size_t index, Ty type) { return destination(operand(index), type); }
  Ref temporary(Ty type);
  static Ref constant(u64 bits, Ty type);

  // True for a result that no other instruction mentions.
  [[nodiscard]] bool discarded(const Operand& result) const;

  // The scalars of a vector or .b128 operand, or else the operand itself.
  [[nodiscard]] static std::vector<Operand> elements(const Operand& operand, Ty type);

  // Puts an address operand into op.s[0] and op.offset. Returns true for a function's parameter,
  // which lives in local memory here but not on hardware.
  bool address(const Operand& operand);

  // Completes `op` for "opcode d, a, b, ..." with operands of these types.
  void finish(Handler handler, Ty result, std::initializer_list<Ty> sources);

  // Emits an uncounted op ahead of `op` and returns its result.
  Ref compute(Handler handler, Ty result, std::initializer_list<Ref> sources, u32 mode = 0);

  // Emits an uncounted op after `op`, under the same guard.
  void afterwards(Handler handler, Ref result, std::initializer_list<Ref> sources, u32 mode = 0);

  Op op;

 private:
  void decodeInstruction(const ptx::Instruction& instruction);
  bool decodeControl();
  void decodeCall();
  [[nodiscard]] const ptx::Variable* variableOf(const Operand& operand) const;
  Ref symbolAddress(const Operand& operand, Ty type);
  static Ref registerRef(u64 number, Ty type);
  Op extraOp(Handler handler, Ref result, std::initializer_list<Ref> sources, u32 mode) const;

  Kernel& kernel_;
  const ptx::Function& function_;
  const ptx::Body& body_;
  Routine routine_;
  std::vector<FrameSlot> slots_;  // by variable
  u32 registerCount_;
  std::vector<u32> mentions_;  // by register
  const ptx::Instruction* instruction_ = nullptr;
  std::vector<string_view> modifiers_;
  std::vector<Op> following_;

 public:
  const Ref carry;  // the condition code of add.cc and its kin
};

// Each returns false if the instruction is not of its family.
bool decodeMove(Decoder& d);
bool decodeCompare(Decoder& d);
bool decodeConvert(Decoder& d);
bool decodeFloat(Decoder& d);
bool decodeInteger(Decoder& d);
bool decodeMemory(Decoder& d);
bool decodeAsync(Decoder& d);
bool decodeCollective(Decoder& d);

// Reads %tid.x and the like. Returns no Ref for an unknown name.
Ref specialRegister(Decoder& d, string_view name);

// Converts between integer types by extension or truncation.
Handler integerConversion(Ty to, Ty from);

// d[0] = s[0]
Handler moveHandler(Ty type);

// Calls f with a value of the C++ type for a 16-, 32- or 64-bit integer type.
template <class F>
Handler withInteger(Ty type, F f) {
  switch (type) {
    case Ty::B16:
    case Ty::U16:
      return f(u16{});
    case Ty::B32:
    case Ty::U32:
      return f(u32{});
    case Ty::B64:
    case Ty::U64:
      return f(u64{});
    case Ty::S16:
      return f(i16{});
    case Ty::S32:
      return f(i32{});
    case Ty::S64:
      return f(i64{});
    default:
      unsupported();
  }
}

// Calls f with a value of the register word that holds `type`.
template <class F>
Handler withWord(Ty type, F f) {
  return sizeOf(type) == 8 ? f(u64{}) : f(u32{});
}

}  // namespace ptxsim
