// The syntax tree of a PTX module. Every string_view points into the module's text.
#pragma once

#include <map>

#include "common.hpp"

namespace ptxsim {

// clang-format off
enum class Ty : u8 {
  None, Pred, B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64, U16x2, S16x2,
  F16, F16x2, BF16, BF16x2, F32, F64, TF32, E4M3x2, E5M2x2,
};
// clang-format on

Ty typeNamed(string_view name);
int sizeOf(Ty type);
constexpr bool isSigned(Ty t) { return t >= Ty::S8 && t <= Ty::S64; }
constexpr bool isInteger(Ty t) { return t >= Ty::B8 && t <= Ty::S64; }
constexpr bool isFloat(Ty t) { return t >= Ty::F16; }
constexpr bool isHalf(Ty t) { return t >= Ty::F16 && t <= Ty::BF16x2; }
constexpr bool isBfloat(Ty t) { return t == Ty::BF16 || t == Ty::BF16x2; }
constexpr bool isHalfPair(Ty t) { return t == Ty::F16x2 || t == Ty::BF16x2; }

enum class Space : u8 { Generic, Global, Const, Shared, Local, Param };

namespace ptx {

struct Variable {
  string_view name;
  Space space = Space::Generic;
  Ty type = Ty::None;
  u64 size = 0;
  u32 align = 1;
  bool external = false, managed = false;
  string_view initialiser;
};

struct Operand {
  enum Kind : u8 {
    Register,  // value: index into Body::registers
    Integer,   // value: the bits
    Float32,
    Float64,
    Variable,  // value: index into Body::variables
    Label,     // value: label number
    Name,      // a module-level symbol or a special register
    Sink,      // _
    List,      // {a, b}, (a, b) or a|b
    Address,   // [items[0] + offset]
  };
  Kind kind = Sink;
  bool negated = false;
  u64 value = 0;
  i64 offset = 0;
  string_view name;
  std::vector<Operand> items;
};

// Labels are instructions too, with the opcode "label".
struct Instruction {
  string_view opcode;
  std::vector<string_view> modifiers;
  std::vector<Operand> operands;
  Operand guard;
  string_view text;
  int line = 0, sourceFile = 0, sourceLine = 0;
  bool synthetic = false;  // added by the simulator; not counted
};

struct Function {
  string_view name;
  bool isKernel = false;
  std::vector<Variable> parameters, results;
  u32 maxThreads = 0;
  u32 requiredBlock[3] = {};
  bool usesClusters = false;
  string_view bodyText;  // empty for a declaration
  int bodyLine = 0;
};

struct Body {
  std::vector<Ty> registers;        // a .b128 register takes two .b64 entries
  std::vector<Variable> variables;  // parameters, then results, then the body's own
  std::vector<Instruction> instructions;
  std::map<u64, std::vector<Operand>> branchTables;  // by label number
  u32 labelCount = 0;
};

struct Module {
  int target = 0;
  std::map<string_view, Function> functions;
  std::map<string_view, Variable> variables;
  std::map<int, string_view> sourceFiles;
};

// One element of an initialiser: a number, or a symbol's address (or one byte of it).
struct InitialValue {
  Operand value;
  int byte = -1;
};

// Reads the top level only; bodies and initialisers are parsed when first needed.
Module parseModule(string_view text);
Body parseBody(const Function& function);
std::vector<InitialValue> parseInitialiser(string_view text);

// The bits of a numeric literal used as a value of `type`.
u64 literalBits(const Operand& literal, Ty type);

// Contracts mul + add/sub pairs without a rounding modifier into fma, as ptxas may.
void fuseMultiplyAdd(Body& body);

}  // namespace ptx
}  // namespace ptxsim
