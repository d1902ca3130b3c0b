#include "cuda_sim/ptx/parser.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "cuda_sim/ptx/builtins.h"
#include "cuda_sim/ptx/symbols.h"

namespace cuda_sim::ptx {
namespace {

using Kind = Argument::Kind;

struct Declaration {
  std::string_view name;
  Type type;
  uint32_t alignment = 0;
  uint64_t size = 0;  ///< Zero for `name[]`.
};

class Parser {
 public:
  Parser(std::string_view text, const Platform& platform, Memory& memory, Program& program)
      : lexer_(text), platform_(platform), memory_(memory), program_(program) {}

  // module = header (function | variable | debug directive)*
  void module() {
    header();
    while (!lexer_.peek().empty()) {
      const bool external = lexer_.accept(".extern");
      for (const char* linkage : {".visible", ".weak", ".common"}) lexer_.accept(linkage);
      const std::string_view word = lexer_.next();
      if (word == ".entry" || word == ".func") {
        function(word == ".entry");
      } else if (word == ".section") {
        lexer_.skip_past("}");
      } else if (!common_directive(word, external)) {
        reject("unknown directive '{}'", word);
      }
    }
    for (const Function& caller : program_.functions) {
      for (const uint32_t index : caller.callees) {
        Function& callee = program_.functions[index];
        if (callee.code.empty() && !define_builtin(callee)) {
          reject("unresolved extern function '{}'", callee.name);
        }
      }
    }
  }

  uint32_t line() const { return lexer_.line(); }

 private:
  // header = ".version" major.minor ".target" sm ("," option)* ".address_size" 64
  void header() {
    lexer_.expect(".version");
    const std::string_view number = lexer_.next();
    const size_t dot = number.find('.');
    const int version = program_.version =
        parse_digits(number.substr(0, dot), 10) * 10 + parse_digits(number.substr(dot + 1), 10);
    if (version > platform_.ptx_version) {
      fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "unsupported .version {}; current version is {}.{}",
           number, platform_.ptx_version / 10, platform_.ptx_version % 10);
    }
    lexer_.expect(".target");
    const std::string_view target = lexer_.next();
    if (!target.starts_with("sm_")) reject("unknown target '{}'", target);
    const bool exact = target.ends_with('a');
    program_.target = parse_digits(target.substr(3, target.find_last_not_of("af") - 2), 10);
    if (exact ? program_.target != platform_.capability : program_.target > platform_.capability) {
      reject(".target {} cannot run on sm_{}", target, platform_.capability);
    }
    constexpr std::pair<int, int> kFirstVersions[] = {{75, 63}, {80, 70},  {86, 71}, {87, 74},
                                                      {89, 78}, {100, 86}, {120, 87}};
    for (const auto& [sm, first] : kFirstVersions) {
      if (program_.target >= sm && version < first) {
        reject(".version {} does not support .target {}", number, target);
      }
    }
    while (lexer_.accept(",")) lexer_.next();
    lexer_.expect(".address_size");
    lexer_.expect("64");
  }

  /// The directives that are allowed both inside and outside functions.
  bool common_directive(std::string_view word, bool external) {
    if (word == ".global" || word == ".const") {
      if (external) reject("unresolved extern variable '{}'", declaration().name);
      global_variable(word == ".const");
    } else if (word == ".shared") {
      shared_variable(external);
    } else if (word == ".file" || word == ".loc") {
      lexer_.skip_line();
    } else if (word == ".pragma") {
      lexer_.skip_past(";");
    } else {
      return false;
    }
    return true;
  }

  // declaration = (".align" n | type | pointer attribute)* name ("[" n? "]")*
  Declaration declaration() {
    Declaration declared;
    bool pointer = false;
    while (lexer_.peek().starts_with('.')) {
      const std::string_view word = lexer_.next();
      if (word.starts_with(".ptr")) pointer = true;
      if (word.ends_with(".align")) {
        const uint32_t alignment = lexer_.integer();
        if (!pointer) declared.alignment = alignment;
      } else if (const std::optional<Type> type = parse_type(word.substr(1))) {
        declared.type = *type;
      } else if (!pointer) {
        reject("unknown attribute '{}'", word);
      }
    }
    declared.name = lexer_.next();
    declared.size = declared.type.size();
    if (declared.size == 0) reject("'{}' has no type that memory can hold", declared.name);
    declared.alignment = std::max(declared.alignment, declared.type.size());
    while (lexer_.accept("[")) {
      declared.size *= lexer_.at_number() ? lexer_.integer() : 0;
      lexer_.expect("]");
    }
    return declared;
  }

  // global variable = declaration ("=" initializer)? ";"
  void global_variable(bool constant) {
    const Declaration declared = declaration();
    std::vector<std::byte> bytes;
    if (lexer_.accept("=")) initializer(declared.type, bytes);
    lexer_.expect(";");
    if (declared.size != 0 && bytes.size() > declared.size) reject("too many initial values");
    bytes.resize(std::max<uint64_t>({declared.size, bytes.size(), 1}));
    Allocation& variable =
        memory_.allocate(Allocation::Kind::Device, bytes.size(), platform_.device);
    variable.storage = std::move(bytes);
    variable.constant = constant;
    program_.variables.emplace(declared.name, &variable);
    symbols_.declare_variable(declared.name, {.constant = variable.address}, variable.size);
  }

  // initializer = "{" initializer ("," initializer)* "}" | value | byte mask "(" value ")"
  void initializer(Type type, std::vector<std::byte>& bytes) {
    if (lexer_.accept("{")) {
      do initializer(type, bytes);
      while (lexer_.accept(","));
      return lexer_.expect("}");
    }
    uint64_t value = initial_value(type);
    if (lexer_.accept("(")) {
      value = (initial_value(kU64) & value) >> (std::countr_zero(value) % 64);
      lexer_.expect(")");
    }
    for (unsigned i = 0; i < type.size(); ++i, value >>= 8) bytes.push_back(std::byte(value));
  }

  // value = (term | "generic" "(" name ")") ("+" n)?
  uint64_t initial_value(Type type) {
    const bool generic = lexer_.accept("generic");
    if (generic) lexer_.expect("(");
    const uint64_t value = term().as(type).constant;
    if (generic) lexer_.expect(")");
    return value + offset();
  }

  void shared_variable(bool dynamic) {
    const Declaration declared = declaration();
    lexer_.expect(";");
    if (declared.size >> kSegmentBits) reject("'{}' uses too much shared data", declared.name);
    const uint64_t segment = dynamic ? kDynamicSegment : program_.segment_sizes.size();
    if (!dynamic) program_.segment_sizes.push_back(declared.size);
    symbols_.declare_variable(declared.name, {.constant = segment << kSegmentBits}, declared.size);
  }

  Slot frame_variable() {
    const Declaration declared = declaration();
    const uint32_t offset = (frame_top_ + declared.alignment - 1) & -declared.alignment;
    if (offset + declared.size > kLocalStart) reject("'{}' is too large", declared.name);
    frame_top_ = offset + declared.size;
    function_->frame_size = std::max(function_->frame_size, frame_top_);
    symbols_.declare_variable(declared.name, {kFrameRegister, offset}, declared.size);
    return {offset, static_cast<uint32_t>(declared.size)};
  }

  // parameters = ("(" (".param" declaration ","?)* ")")?
  std::vector<Slot> parameters() {
    std::vector<Slot> slots;
    if (!lexer_.accept("(")) return slots;
    while (!lexer_.accept(")")) {
      if (!slots.empty()) lexer_.expect(",");
      lexer_.expect(".param");
      slots.push_back(frame_variable());
    }
    return slots;
  }

  // function = parameters name parameters tuning* (";" | block)
  void function(bool is_kernel) {
    Function parsed{.is_kernel = is_kernel};
    function_ = &parsed;
    frame_top_ = 0;
    symbols_.open();
    parsed.results = parameters();
    const std::string_view name = lexer_.next();
    parsed.name = name;
    parsed.parameters = parameters();
    parsed.parameter_size = frame_top_;
    parsed.index = functions_.emplace(name, functions_.size()).first->second;
    program_.functions.resize(functions_.size());
    while (lexer_.peek().starts_with('.')) tuning();
    if (!lexer_.accept(";")) {
      lexer_.expect("{");
      statements();
      emit("ret", {}, {.constant = 1});
      symbols_.resolve_labels(parsed);
    }
    symbols_.close();
    function_ = &outside_;
    Function& entry = program_.functions[parsed.index];
    if (!entry.code.empty() && !parsed.code.empty()) reject("'{}' is defined twice", name);
    if (entry.code.empty()) entry = std::move(parsed);
  }

  // tuning = ".noreturn" | directive n ("," n)*
  void tuning() {
    const std::string_view word = lexer_.next();
    if (word == ".noreturn") return;
    if (word == ".pragma") return lexer_.skip_past(";");
    std::array<uint32_t, 3> numbers{1, 1, 1};
    for (uint32_t& number : numbers) {
      number = lexer_.integer();
      if (!lexer_.accept(",")) break;
    }
    if (word == ".maxntid" || word == ".reqntid") {
      function_->max_threads = std::min(numbers[0] * numbers[1] * numbers[2], 1024U);
      if (word == ".reqntid") function_->required_block = numbers;
    } else if (word != ".minnctapersm" && word != ".maxnreg") {
      reject("unknown directive '{}'", word);
    }
  }

  // statements = (block | directive | label | ("@" term)? instruction)* "}"
  void statements() {
    while (!lexer_.accept("}")) {
      const Operand guard = lexer_.accept("@") ? term().as(kPredicate) : Operand{.constant = 1};
      const std::string_view word = lexer_.next();
      if (word == "{") {
        block();
      } else if (word.starts_with('.')) {
        local_directive(word);
      } else if (lexer_.accept(":")) {
        label(word);
      } else {
        instruction(word, guard);
      }
    }
  }

  void block() {
    const uint32_t frame_top = frame_top_;
    symbols_.open();
    statements();
    symbols_.resolve_labels(*function_);
    symbols_.close();
    frame_top_ = frame_top;
  }

  void local_directive(std::string_view word) {
    if (word == ".reg") {
      registers(lexer_.next());
    } else if (word.starts_with(".reg.")) {
      registers(word.substr(4));
    } else if (word == ".local" || word == ".param") {
      frame_variable();
      lexer_.expect(";");
    } else if (!common_directive(word, false)) {
      reject("unknown directive '{}'", word);
    }
  }

  // registers = type (name ("<" n ">")? ","?)+ ";"
  void registers(std::string_view type_name) {
    const std::optional<Type> type = parse_type(type_name.substr(1));
    if (!type) reject("unknown type '{}'", type_name);
    do {
      const std::string_view name = lexer_.next();
      std::optional<uint64_t> count;
      if (lexer_.accept("<")) {
        count = lexer_.integer();
        lexer_.expect(">");
      }
      symbols_.declare_registers(name, type->size(), count);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  // label = name ":" (".branchtargets" names ";" | ".callprototype" ... ";")?
  void label(std::string_view name) {
    if (lexer_.accept(".branchtargets")) {
      branch_tables_[name] = list(";").elements;
    } else if (lexer_.accept(".callprototype")) {
      lexer_.skip_past(";");
    } else {
      symbols_.define_label(name, function_->code.size());
    }
  }

  void instruction(std::string_view word, Operand guard) {
    std::vector<Argument> arguments = list(";").elements;
    if (!word.starts_with("brx.")) return emit(word, std::move(arguments), guard);
    // An indexed branch skips into a run of plain branches, one for each target.
    if (arguments.size() != 2 || !branch_tables_.contains(arguments[1].label)) {
      reject("brx.idx needs an index and a list of targets");
    }
    const std::vector<Argument>& targets = branch_tables_[arguments[1].label];
    emit(word, {arguments[0], {.operand = {.constant = targets.size()}}}, guard);
    for (const Argument& target : targets) emit("bra", {target}, guard);
  }

  void emit(std::string_view word, std::vector<Argument> arguments, Operand guard) {
    Statement statement(word, std::move(arguments), *function_, program_.target);
    statement.instruction.guard = guard;
    statement.instruction.line = lexer_.line();
    decode(statement);
    if (!statement.label.empty()) symbols_.refer_to_label(statement.label, function_->code.size());
    function_->code.push_back(statement.instruction);
  }

  // list = (argument ("," argument)*)? end
  Argument list(std::string_view end) {
    Argument result{.kind = Kind::List};
    while (!lexer_.accept(end)) {
      if (!result.elements.empty()) lexer_.expect(",");
      result.elements.push_back(argument());
    }
    return result;
  }

  // argument = "{" list "}" | "(" list ")" | "[" term offset "]" | term "|" term | term offset
  Argument argument() {
    if (lexer_.accept("{")) return list("}");
    if (lexer_.accept("(")) return list(")");
    const bool is_address = lexer_.accept("[");
    Argument first = term();
    first.operand.constant += offset();
    if (is_address) {
      lexer_.expect("]");
      return {.kind = Kind::Address, .operand = first.as(kU32)};
    }
    if (lexer_.accept("|")) return {.kind = Kind::Pair, .elements = {first, term()}};
    return first;
  }

  // offset = ("+"? "-"? n)?
  uint64_t offset() {
    return lexer_.accept("+") || lexer_.peek() == "-" ? term().as(kU64).constant : 0;
  }

  // term = "!" term | "-"? number | name
  Argument term() {
    if (lexer_.accept("!")) {
      Argument negated = term();
      negated.operand.constant ^= 1;
      return negated;
    }
    const bool negative = lexer_.accept("-");
    return negative || lexer_.at_number() ? number(negative) : symbol(lexer_.next());
  }

  Argument number(bool negative) {
    const std::string_view word = lexer_.peek();
    const uint64_t sign = negative;
    if (word.starts_with("0f") || word.starts_with("0F")) {
      return {Kind::F32, {.constant = parse_digits(lexer_.next().substr(2), 16) ^ (sign << 31)}};
    }
    if (word.starts_with("0d") || word.starts_with("0D")) {
      return {Kind::F64, {.constant = parse_digits(lexer_.next().substr(2), 16) ^ (sign << 63)}};
    }
    if (word.find('.') != std::string_view::npos) {
      const double value = std::strtod(std::string(lexer_.next()).c_str(), nullptr);
      return {Kind::F64, {.constant = std::bit_cast<uint64_t>(value) ^ (sign << 63)}};
    }
    const uint64_t value = lexer_.integer();
    return {Kind::Integer, {.constant = negative ? -value : value}};
  }

  Argument symbol(std::string_view name) {
    if (const std::optional<Argument> found = symbols_.find(name, *function_)) {
      const uint64_t segment = found->operand.constant >> kSegmentBits;
      if (found->operand.reg == kZeroRegister && segment < program_.segment_sizes.size()) {
        function_->shared_segments.insert(segment);
      }
      return *found;
    }
    if (const auto callee = functions_.find(name); callee != functions_.end()) {
      function_->callees.insert(callee->second);
      return {Kind::Variable, {.constant = kCodeWindow + callee->second}};
    }
    return {.kind = Kind::Label, .label = name};
  }

  Lexer lexer_;
  const Platform& platform_;
  Memory& memory_;
  Program& program_;
  Symbols symbols_;
  std::unordered_map<std::string_view, uint32_t> functions_;
  std::unordered_map<std::string_view, std::vector<Argument>> branch_tables_;
  Function outside_;  ///< Stands for the function while initializers are parsed outside any.
  Function* function_ = &outside_;
  uint32_t frame_top_ = 0;
};

}  // namespace

void parse(std::string_view text, const Platform& platform, Memory& memory, Program& program) {
  Parser parser(text, platform, memory, program);
  try {
    parser.module();
  } catch (const Error& error) {
    fail(error.code, "line {}; error: {}", parser.line(), error.message);
  }
}

}  // namespace cuda_sim::ptx
