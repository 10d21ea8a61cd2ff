// Turns PTX text into the syntax tree of ptx.hpp.
#include <cstdlib>
#include <unordered_map>

#include "ptx.hpp"

namespace ptxsim {
namespace {

// In the order of Ty.
constexpr struct {
  string_view name;
  int size;
} kTypes[] = {{"", 0},       {"pred", 0},  {"b8", 1},     {"b16", 2},   {"b32", 4},   {"b64", 8},
              {"b128", 16},  {"u8", 1},    {"u16", 2},    {"u32", 4},   {"u64", 8},   {"s8", 1},
              {"s16", 2},    {"s32", 4},   {"s64", 8},    {"u16x2", 4}, {"s16x2", 4}, {"f16", 2},
              {"f16x2", 4},  {"bf16", 2},  {"bf16x2", 4}, {"f32", 4},   {"f64", 8},   {"tf32", 4},
              {"e4m3x2", 2}, {"e5m2x2", 2}};

}  // namespace

Ty typeNamed(string_view name) {
  for (size_t i = 1; i < std::size(kTypes); ++i)
    if (kTypes[i].name == name) return Ty(i);
  return Ty::None;
}

int sizeOf(Ty type) { return kTypes[int(type)].size; }

namespace ptx {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isWord(char c) {
  return isDigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$' || c == '%';
}

// The tokeniser, and the grammar shared by modules, bodies and initialisers.
class Reader {
 public:
  Reader(string_view text, int firstLine)
      : line(firstLine), at_(text.data()), end_(at_ + text.size()) {
    next();
  }

  string_view token;  // empty at the end of the text
  int line;

  string_view next() {
    const string_view previous = token;
    skipBlanks();
    const char* start = at_;
    if (at_ < end_) scanToken();
    token = string_view(start, at_ - start);
    return previous;
  }

  bool accept(string_view text) {
    if (token != text) return false;
    next();
    return true;
  }

  void expect(string_view text) {
    if (!accept(text)) fail("expected '" + std::string(text) + "'");
  }

  [[noreturn]] void fail(const std::string& what) const {
    throw Fault{FaultKind::InvalidPtx, format("PTX line %d: %s near '%s'", line, what.c_str(),
                                              std::string(token).c_str())};
  }

  [[nodiscard]] bool atDirective() const { return token.starts_with('.'); }
  [[nodiscard]] bool atNumber() const {
    return !token.empty() &&
           (isDigit(token[0]) || token == "-" || token == "~" || token == "WARP_SZ");
  }

  void skipLine() {
    while (at_ < end_ && *at_ != '\n') ++at_;
    next();
  }

  // Returns the text from the current token up to the next semicolon, which becomes current.
  string_view skipToSemicolon() {
    const char* start = token.data();
    for (at_ = start; at_ < end_ && *at_ != ';'; ++at_) line += static_cast<int>(*at_ == '\n');
    const string_view text(start, at_ - start);
    next();
    return text;
  }

  // Skips from the current '{' past its partner and returns the text, braces included.
  string_view skipBraces() {
    const char* start = token.data();
    for (int depth = 1; depth > 0;) {
      skipBlanks();
      if (at_ == end_) fail("unbalanced braces");
      depth += static_cast<int>(*at_ == '{') - static_cast<int>(*at_ == '}');
      ++at_;
    }
    const string_view text(start, at_ - start);
    next();
    return text;
  }

  // A literal, or sums and products of integer literals.
  Operand number() {
    Operand sum = product();
    while (sum.kind == Operand::Integer && (token == "+" || token == "-")) {
      accept("+");
      sum.value += product().value;
    }
    return sum;
  }

  // The offset in "symbol+4" or "[register-8]".
  i64 displacement() { return accept("+") || token == "-" ? number().value : 0; }

  // The part of a declaration before the name. Variable::size is that of one element.
  Variable attributes() {
    Variable v;
    u32 elements = 1;
    u32 align = 0;
    bool pointee = false;  // what follows .ptr describes the memory pointed to
    while (atDirective()) {
      const string_view word = next().substr(1);
      if (word == "align") {
        const u32 value = number().value;
        if (!pointee) align = value;
      } else if (word == "attribute") {
        while (!token.empty() && token != ")") v.managed |= next() == ".managed";
        expect(")");
      } else if (word == "ptr")
        pointee = true;
      else if (pointee)
        continue;
      else if (word == "global")
        v.space = Space::Global;
      else if (word == "const")
        v.space = Space::Const;
      else if (word == "shared")
        v.space = Space::Shared;
      else if (word == "local")
        v.space = Space::Local;
      else if (word == "param")
        v.space = Space::Param;
      else if (word == "v2" || word == "v4")
        elements = word[1] - '0';
      else if (typeNamed(word) != Ty::None)
        v.type = typeNamed(word);
      else if (word != "texref" && word != "surfref" && word != "samplerref")
        fail("unsupported ." + std::string(word));
    }
    v.size = sizeOf(v.type) * elements;
    v.align = align != 0 ? align : std::max<u32>(v.size, 1);
    return v;
  }

  Variable declarator(Variable v) {
    v.name = next();
    bool unsized = false;
    while (accept("[")) {
      if (token == "]")
        unsized = true;
      else
        v.size *= number().value;
      expect("]");
    }
    if (accept("=")) v.initialiser = skipToSemicolon();
    if (unsized) v.size = sizeOf(v.type) * parseInitialiser(v.initialiser).size();
    return v;
  }

 private:
  void skipBlanks() {
    while (at_ < end_) {
      if (u8(*at_) <= ' ') {
        line += static_cast<int>(*at_++ == '\n');
      } else if (at_[0] == '/' && at_[1] == '/') {
        while (at_ < end_ && *at_ != '\n') ++at_;
      } else if (at_[0] == '/' && at_[1] == '*') {
        for (at_ += 2; at_ < end_ && (at_[0] != '*' || at_[1] != '/'); ++at_)
          line += static_cast<int>(*at_ == '\n');
        at_ = std::min(at_ + 2, end_);
      } else {
        return;
      }
    }
  }

  // A directive ends at the next dot; an opcode keeps its modifiers.
  void scanToken() {
    const char first = *at_++;
    if (first == '"') {
      at_ = std::find(at_, end_, '"');
      if (at_ < end_) ++at_;
    } else if (first == '.' || isWord(first)) {
      bool fraction = false;
      while (at_ < end_) {
        const bool exponentSign = fraction && (at_[-1] | 32) == 'e' && (*at_ == '-' || *at_ == '+');
        fraction |= isDigit(first) && *at_ == '.';
        if (isWord(*at_) || (*at_ == '.' && first != '.') || exponentSign)
          ++at_;
        else if (at_[0] == ':' && at_[1] == ':')
          at_ += 2;
        else
          break;
      }
    }
  }

  Operand product() {
    Operand result = literal();
    while (accept("*")) result.value *= literal().value;
    return result;
  }

  Operand literal() {
    if (accept("-")) {
      Operand v = literal();
      v.value = v.kind == Operand::Integer
                    ? -v.value
                    : v.value ^ (u64(1) << (v.kind == Operand::Float32 ? 31 : 63));
      return v;
    }
    if (accept("~")) return {.kind = Operand::Integer, .value = ~literal().value};
    if (accept("WARP_SZ")) return {.kind = Operand::Integer, .value = kLanes};
    if (token.empty() || !isDigit(token[0])) fail("expected a number");
    const std::string text(next());
    const char prefix = text.size() > 2 && text[0] == '0' ? text[1] | 32 : 0;
    const auto digits = [&](int skip, int base) -> u64 {
      return std::strtoull(text.c_str() + skip, nullptr, base);
    };
    if (prefix == 'f') return {.kind = Operand::Float32, .value = digits(2, 16)};
    if (prefix == 'd') return {.kind = Operand::Float64, .value = digits(2, 16)};
    if (prefix == 'b') return {.kind = Operand::Integer, .value = digits(2, 2)};
    if (prefix != 'x' && text.find_first_of(".eE") != text.npos)
      return {.kind = Operand::Float64, .value = bit_cast<u64>(std::strtod(text.c_str(), nullptr))};
    return {.kind = Operand::Integer, .value = digits(0, 0)};
  }

  const char *at_, *end_;
};

std::vector<Variable> parameterList(Reader& in) {
  std::vector<Variable> list;
  if (!in.accept("(")) return list;
  while (!in.accept(")")) {
    list.push_back(in.declarator(in.attributes()));
    if (in.token != ")") in.expect(",");
  }
  return list;
}

Function functionHeader(Reader& in) {
  Function f;
  f.isKernel = in.next() == ".entry";
  f.results = parameterList(in);
  f.name = in.next();
  f.parameters = parameterList(in);
  while (in.atDirective()) {
    const string_view directive = in.next();
    if (directive == ".pragma") {
      in.skipToSemicolon();
      in.next();
    }
    u32 dims[3] = {1, 1, 1};
    for (int i = 0; i < 3 && in.atNumber(); ++i) {
      dims[i] = in.number().value;
      in.accept(",");
    }
    const u32 volume = dims[0] * dims[1] * dims[2];
    if (directive == ".maxntid" || directive == ".reqntid") f.maxThreads = volume;
    if (directive == ".reqntid") std::copy_n(dims, 3, f.requiredBlock);
    if (directive == ".reqnctapercluster") f.usesClusters = volume > 1;
  }
  f.bodyLine = in.line;
  if (in.token == "{")
    f.bodyText = in.skipBraces();
  else
    in.expect(";");
  return f;
}

class BodyParser {
 public:
  explicit BodyParser(const Function& f) : in_(f.bodyText, f.bodyLine), scopes_(1) {
    for (const Variable& v : f.parameters) declare(v);
    for (const Variable& v : f.results) declare(v);
  }

  Body parse() {
    while (!in_.token.empty()) statement();
    for (Instruction& instruction : body_.instructions)
      for (Operand& operand : instruction.operands) resolveLabel(operand);
    for (auto& [label, targets] : body_.branchTables)
      for (Operand& target : targets) resolveLabel(target);
    return std::move(body_);
  }

 private:
  struct RegisterRange {
    u64 first, count, stride;
  };
  struct Scope {
    int parent = -1;
    std::unordered_map<string_view, Operand> names;
    std::unordered_map<string_view, RegisterRange> ranges;  // %r<10>
  };

  void declare(const Variable& v) {
    scopes_[scope_].names[v.name] = {.kind = Operand::Variable, .value = body_.variables.size()};
    body_.variables.push_back(v);
  }

  void statement() {
    if (in_.accept("{")) {
      scopes_.push_back({.parent = scope_});
      scope_ = scopes_.size() - 1;
    } else if (in_.accept("}")) {
      scope_ = scopes_[scope_].parent;
    } else if (in_.accept(".loc")) {
      sourceFile_ = in_.number().value;
      sourceLine_ = in_.number().value;
      in_.skipLine();
    } else if (in_.accept(".pragma")) {
      in_.skipToSemicolon();
    } else if (in_.accept(".reg")) {
      registers();
    } else if (in_.atDirective()) {
      const Variable attributes = in_.attributes();
      do declare(in_.declarator(attributes));
      while (in_.accept(","));
    } else if (!in_.accept(";")) {
      instruction();
    }
  }

  void registers() {
    const Variable v = in_.attributes();
    if (v.size != u64(sizeOf(v.type))) in_.fail("vector registers are not supported");
    const u64 stride = v.type == Ty::B128 ? 2 : 1;
    do {
      const string_view name = in_.next();
      u64 first = body_.registers.size();
      u64 count = 1;
      if (in_.accept("<")) {
        count = in_.number().value;
        in_.expect(">");
        scopes_[scope_].ranges[name] = {first, count, stride};
      } else {
        scopes_[scope_].names[name] = {.kind = Operand::Register, .value = first};
      }
      body_.registers.resize(first + count * stride, stride == 2 ? Ty::B64 : v.type);
    } while (in_.accept(","));
  }

  void label(string_view name) {
    const Operand label{.kind = Operand::Label, .value = body_.labelCount++};
    scopes_[scope_].names[name] = label;
    if (in_.accept(".branchtargets")) {
      do body_.branchTables[label.value].push_back(operand());
      while (in_.accept(","));
    } else if (in_.token == ".callprototype" || in_.token == ".calltargets") {
      in_.skipToSemicolon();
    } else {
      body_.instructions.push_back({.opcode = "label", .operands = {label}});
    }
  }

  void instruction() {
    Instruction result{.line = in_.line, .sourceFile = sourceFile_, .sourceLine = sourceLine_};
    const char* start = in_.token.data();
    if (in_.accept("@")) result.guard = operand();
    string_view word = in_.next();
    if (in_.accept(":")) {
      label(word);
      return;
    }

    result.opcode = word.substr(0, word.find('.'));
    for (word.remove_prefix(result.opcode.size()); !word.empty();) {
      result.modifiers.push_back(word.substr(1, word.find('.', 1) - 1));
      word.remove_prefix(result.modifiers.back().size() + 1);
    }
    while (in_.atDirective()) result.modifiers.push_back(in_.next().substr(1));
    while (in_.token != ";") {
      Operand first = operand();
      if (in_.accept("|")) first = {.kind = Operand::List, .items = {first, operand()}};
      result.operands.push_back(std::move(first));
      if (in_.token != ";") in_.expect(",");
    }
    result.text = string_view(start, in_.token.data() - start);
    body_.instructions.push_back(std::move(result));
  }

  Operand operand() {
    if (in_.atNumber()) return in_.number();
    if (in_.accept("_")) return {};
    if (in_.accept("!")) {
      Operand result = operand();
      result.negated = true;
      return result;
    }
    if (in_.accept("{")) return list(Operand::List, "}");
    if (in_.accept("(")) return list(Operand::List, ")");
    if (in_.accept("[")) {
      Operand address = list(Operand::Address, "]");
      if (address.items.empty()) in_.fail("empty address");
      std::swap(address.offset, address.items[0].offset);
      return address;
    }
    if (in_.token.empty() || !isWord(in_.token[0])) in_.fail("expected an operand");
    Operand result = lookUp(in_.next(), scope_);
    if (result.kind == Operand::Label)
      result.kind = Operand::Name;  // an inner scope may yet define it
    if (result.kind == Operand::Name) result.value = scope_;
    result.offset = in_.displacement();
    return result;
  }

  Operand list(Operand::Kind kind, string_view close) {
    Operand result{.kind = kind};
    while (!in_.accept(close)) {
      result.items.push_back(operand());
      if (in_.token != close) in_.expect(",");
    }
    return result;
  }

  [[nodiscard]] Operand lookUp(string_view name, int scope) const {
    const size_t stem = name.find_last_not_of("0123456789") + 1;
    u64 number = 0;
    for (char digit : name.substr(stem)) number = number * 10 + (digit - '0');
    for (; scope >= 0; scope = scopes_[scope].parent) {
      const Scope& s = scopes_[scope];
      if (auto it = s.names.find(name); it != s.names.end())
        return {.kind = it->second.kind, .value = it->second.value, .name = name};
      auto range = s.ranges.find(name.substr(0, stem));
      if (stem < name.size() && range != s.ranges.end() && number < range->second.count)
        return {.kind = Operand::Register,
                .value = range->second.first + number * range->second.stride};
    }
    return {.kind = Operand::Name, .name = name};
  }

  // Until here a Name's value is the scope it was used in.
  void resolveLabel(Operand& operand) const {
    if (operand.kind != Operand::Name) return;
    if (Operand found = lookUp(operand.name, operand.value); found.kind == Operand::Label)
      operand = found;
  }

  Reader in_;
  Body body_;
  std::vector<Scope> scopes_;
  int scope_ = 0, sourceFile_ = 0, sourceLine_ = 0;
};

Operand symbolAddress(Reader& in) {
  const bool generic = in.accept("generic");
  if (generic) in.expect("(");
  Operand result{.kind = Operand::Name, .name = in.next()};
  if (generic) in.expect(")");
  result.offset = in.displacement();
  return result;
}

}  // namespace

Module parseModule(string_view text) {
  Module module;
  Reader in(text, 1);
  while (!in.token.empty()) {
    if (in.accept(".target")) {
      module.target = int(std::strtol(in.token.data() + std::strlen("sm_"), nullptr, 10));
      in.skipLine();
    } else if (in.token == ".version" || in.token == ".address_size") {
      in.skipLine();
    } else if (in.accept(".file")) {
      const int index = in.number().value;
      module.sourceFiles[index] = in.token.substr(1, in.token.size() - 2);
      in.skipLine();
    } else if (in.accept(".section")) {
      while (!in.token.empty() && in.token != "{") in.next();
      in.skipBraces();
    } else if (in.accept(".pragma")) {
      in.skipToSemicolon();
    } else if (!in.accept(";") && !in.accept(".visible") && !in.accept(".weak") &&
               !in.accept(".common")) {
      const bool external = in.accept(".extern");
      if (in.token == ".entry" || in.token == ".func") {
        Function f = functionHeader(in);
        if (Function& known = module.functions[f.name]; known.bodyText.empty())
          known = std::move(f);
      } else {
        if (!in.atDirective()) in.fail("expected a declaration");
        Variable v = in.declarator(in.attributes());
        v.external = external;
        module.variables[v.name] = v;
      }
    }
  }
  return module;
}

Body parseBody(const Function& function) { return BodyParser(function).parse(); }

std::vector<InitialValue> parseInitialiser(string_view text) {
  std::vector<InitialValue> values;
  for (Reader in(text, 0); !in.token.empty();) {
    if (in.accept("{") || in.accept("}") || in.accept(",")) continue;
    InitialValue item{in.atNumber() ? in.number() : symbolAddress(in)};
    if (in.accept("(")) {  // 0xff00(symbol)
      item.byte = std::countr_zero(item.value.value) / 8;
      item.value = in.atNumber() ? in.number() : symbolAddress(in);
      in.expect(")");
    }
    values.push_back(std::move(item));
  }
  return values;
}

u64 literalBits(const Operand& literal, Ty type) {
  const u64 bits = literal.value;
  if (literal.kind == Operand::Float64 && sizeOf(type) == 4)
    return bit_cast<u32>(float(bit_cast<double>(bits)));
  if (literal.kind == Operand::Float32 && type == Ty::F64)
    return bit_cast<u64>(double(bit_cast<float>(u32(bits))));
  if (literal.kind == Operand::Integer && type == Ty::F32) return bit_cast<u32>(float(i64(bits)));
  if (literal.kind == Operand::Integer && type == Ty::F64) return bit_cast<u64>(double(i64(bits)));
  return bits;
}

}  // namespace ptx
}  // namespace ptxsim
