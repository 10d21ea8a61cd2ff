// Models the freedom of ptxas to contract a mul and an add/sub that name no rounding mode.
//
// The mul stays, for its other users, and saves its factors; the add becomes an fma of them.
#include <optional>

#include "ptx.hpp"

namespace ptxsim::ptx {
namespace {

Ty typeOf(const Instruction& in) {
  return in.modifiers.empty() ? Ty::None : typeNamed(in.modifiers.back());
}

bool hasModifier(const Instruction& in, string_view name) {
  return std::ranges::count(in.modifiers, name) > 0;
}

bool contractible(const Instruction& in) {
  if (!isFloat(typeOf(in)) || in.operands.size() != 3) return false;
  return !hasModifier(in, "rn") && !hasModifier(in, "rz") && !hasModifier(in, "rm") &&
         !hasModifier(in, "rp");
}

class Fuser {
 public:
  explicit Fuser(Body& body)
      : body_(body), code_(body.instructions), writers_(body.registers.size()) {
    int block = 0;
    for (size_t i = 0; i < code_.size(); ++i) {
      blockOf_.push_back(block += static_cast<int>(code_[i].opcode == "label"));
      if (!code_[i].operands.empty()) noteWriter(code_[i].operands[0], i);
    }
  }

  void run() {
    for (size_t i = 0; i < code_.size(); ++i)
      if ((code_[i].opcode == "add" || code_[i].opcode == "sub") && contractible(code_[i])) fuse(i);
    if (inserted_.empty()) return;
    std::vector<Instruction> result;
    for (size_t i = 0; i < code_.size(); ++i) {
      for (auto [it, end] = inserted_.equal_range(i); it != end; ++it)
        result.push_back(std::move(it->second));
      result.push_back(std::move(code_[i]));
    }
    code_ = std::move(result);
  }

 private:
  struct Product {
    size_t mul;
    bool negated;
  };

  void noteWriter(const Operand& operand, size_t at) {
    if (operand.kind == Operand::Register) writers_[operand.value].push_back(at);
    if (operand.kind == Operand::List)
      for (const Operand& item : operand.items) noteWriter(item, at);
  }

  // True if no label or branch separates these instructions, so that only the last one's value
  // escapes.
  [[nodiscard]] bool runTogether(const std::vector<size_t>& indices) const {
    const auto separates = [](const Instruction& in) {
      return in.opcode == "label" || in.opcode == "bra" || in.opcode == "brx";
    };
    return !indices.empty() &&
           std::none_of(&code_[indices.front()], &code_[indices.back()], separates);
  }

  // The mul whose result `operand` certainly holds at instruction `at`, seen through mov and neg.
  [[nodiscard]] std::optional<Product> productIn(const Operand& operand, size_t at,
                                                 size_t add) const {
    if (operand.kind != Operand::Register) return {};
    const auto& writers = writers_[operand.value];
    const auto after = std::ranges::lower_bound(writers, at);
    const bool nearby = after != writers.begin() && blockOf_[after[-1]] == blockOf_[at];
    if (!nearby && (!runTogether(writers) || blockOf_[writers.back()] == blockOf_[at])) return {};
    const size_t index = nearby ? after[-1] : writers.back();
    const Instruction& writer = code_[index];
    if (writer.guard.kind != Operand::Sink || writer.operands[0].kind != Operand::Register)
      return {};

    const bool sameType = typeOf(writer) == typeOf(code_[add]);
    if (writer.opcode == "mul" && sameType && contractible(writer) && !hasModifier(writer, "sat") &&
        hasModifier(writer, "ftz") == hasModifier(code_[add], "ftz"))
      return Product{index, false};
    if (!nearby || !(writer.opcode == "mov" || (writer.opcode == "neg" && sameType))) return {};
    auto product = productIn(writer.operands[1], index, add);
    if (product) product->negated ^= static_cast<int>(writer.opcode == "neg");
    return product;
  }

  // Inserts "opcode.type fresh, source" before instruction `at`.
  Operand insert(size_t at, string_view opcode, const Operand& source) {
    const Instruction& origin = code_[at];
    const Operand fresh{.kind = Operand::Register, .value = body_.registers.size()};
    body_.registers.push_back(typeOf(origin));
    inserted_.emplace(at, Instruction{.opcode = opcode,
                                      .modifiers = {origin.modifiers.back()},
                                      .operands = {fresh, source},
                                      .text = origin.text,
                                      .line = origin.line,
                                      .synthetic = true});
    return fresh;
  }

  void fuse(size_t at) {
    Instruction& add = code_[at];
    for (int side : {1, 2}) {
      const auto product = productIn(add.operands[side], at, at);
      if (!product) continue;
      const bool subtract = add.opcode == "sub";
      Operand a = insert(product->mul, "mov", code_[product->mul].operands[1]);
      Operand b = insert(product->mul, "mov", code_[product->mul].operands[2]);
      Operand c = add.operands[3 - side];
      if (product->negated != (subtract && side == 2)) a = insert(at, "neg", a);
      if (subtract && side == 1) c = insert(at, "neg", c);
      add.opcode = "fma";
      add.operands = {add.operands[0], a, b, c};
      return;
    }
  }

  Body& body_;
  std::vector<Instruction>& code_;
  std::vector<std::vector<size_t>> writers_;
  std::vector<int> blockOf_;
  std::multimap<size_t, Instruction> inserted_;
};

}  // namespace

void fuseMultiplyAdd(Body& body) { Fuser(body).run(); }

}  // namespace ptxsim::ptx
