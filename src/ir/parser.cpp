// Recursive descent over the IR's text form. `x,*` is a list with commas between.
#include "ir/parser.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "ir/builder.h"
#include "ir/parse_type.h"

namespace lanewise::ir {
namespace {

constexpr int kMaxNesting = 2000;

/// A call, whose callee may be defined further down.
struct PendingCall {
  Op* op;
  std::string_view callee;
};

class FunctionParser {
 public:
  FunctionParser(Lexer& lexer, Function& function, std::vector<PendingCall>& calls)
      : lexer_(lexer), b_(function), calls_(calls) {}

  // function = "(" (name ":" type),* ")" task? region
  void parse_function(bool is_task) {
    Region* body = &b_.function().body();
    lexer_.expect("(");
    parse_list(")", [&] {
      const std::string_view name = parse_name();
      lexer_.expect(":");
      add_argument(body, name, parse_type(lexer_));
    });
    if (is_task) b_.function().task = parse_task();
    parse_region(body, "return");
  }

 private:
  template <typename Item>
  void parse_list(std::string_view closer, const Item& item) {
    for (bool is_first = true; !lexer_.accept(closer); is_first = false) {
      if (!is_first) lexer_.expect(",");
      item();
    }
  }

  Opcode opcode_named(std::string_view name) const {
    const std::optional<Opcode> code = parse_opcode(name);
    if (!code || *code == Opcode::Const) lexer_.fail(fmt::format("unknown op '{}'", name));
    return *code;
  }

  // setting = "=" integer
  int parse_setting() {
    lexer_.expect("=");
    return static_cast<int>(lexer_.integer());
  }

  // task = (("rank" | "grain" | "cost" | "block") setting | "unbounded" | "told_cost" | combiner)*
  TaskInfo parse_task() {
    TaskInfo task;
    while (lexer_.peek() != '{') {
      const std::string_view key = lexer_.word();
      if (key == "rank") {
        task.rank = parse_setting();
      } else if (key == "grain") {
        task.grain = parse_setting();
      } else if (key == "cost") {
        task.cost = parse_setting();
      } else if (key == "block") {
        task.block_size = parse_setting();
      } else if (key == "told_cost") {
        task.is_told_cost = true;
      } else if (key == "unbounded") {
        task.bounded = false;
      } else {
        task.combiners.push_back(opcode_named(key));
      }
    }
    return task;
  }

  // name = "%" word
  std::string_view parse_name() {
    lexer_.expect("%");
    return lexer_.word();
  }

  void bind(std::string_view name, Value* value) {
    if (name.find_first_not_of("0123456789") != std::string_view::npos) value->name = name;
    values_[name] = value;
  }

  void add_argument(Region* region, std::string_view name, Type type) {
    bind(name, b_.add_argument(region, std::move(type)));
  }

  // value = name | constant
  Value* parse_value() {
    if (lexer_.peek() != '%') return b_.constant(parse_constant(lexer_));
    const std::string_view name = parse_name();
    const auto found = values_.find(name);
    if (found == values_.end()) lexer_.fail(fmt::format("%{} is not defined", name));
    return found->second;
  }

  // values = value,*
  Values parse_values() {
    Values values;
    if (std::string_view("\n#:])").find(lexer_.peek()) != std::string_view::npos) return values;
    values.push_back(parse_value());
    while (lexer_.accept(",")) values.push_back(parse_value());
    return values;
  }

  // region = "{" op* ("yield" values)? "}"
  Region* parse_region(Region* region, std::string_view yield = "yield") {
    if (++depth_ > kMaxNesting) lexer_.fail("regions are nested too deeply");
    const Builder::Inside inside(b_, region);
    const Site site = b_.site;
    lexer_.expect("{");
    for (lexer_.skip_blank_lines(); !lexer_.accept("}"); lexer_.skip_blank_lines()) {
      if (lexer_.accept(yield)) {
        b_.yield(parse_values());
      } else {
        parse_op();
      }
      lexer_.expect("\n");
    }
    b_.site = site;
    --depth_;
    return region;
  }

  // modifiers = ("." (combiner | flag | policy | number setting))*
  Attributes parse_modifiers() {
    static const std::map<std::string_view, Bounds> kPolicies{
        {"raise", Bounds::Raise}, {"clamp", Bounds::Clamp}, {"unchecked", Bounds::Unchecked}};
    static const std::map<std::string_view, bool Attributes::*> kFlags{
        {"fast", &Attributes::fast},
        {"whole", &Attributes::whole},
        {"independent", &Attributes::independent},
        {"rare", &Attributes::rare},
        {"polls", &Attributes::polls},
        {"alone", &Attributes::alone},
        {"auto", &Attributes::automatic},
        {"read_only", &Attributes::read_only}};
    static const std::map<std::string_view, int Attributes::*> kNumbers{
        {"threads", &Attributes::threads},
        {"lanes", &Attributes::lanes},
        {"cycles", &Attributes::cycles}};
    Attributes attributes;
    while (lexer_.accept(".")) {
      const std::string_view key = lexer_.word();
      if (kFlags.contains(key)) {
        attributes.*kFlags.at(key) = true;
      } else if (kNumbers.contains(key)) {
        attributes.*kNumbers.at(key) = parse_setting();
      } else if (kPolicies.contains(key)) {
        attributes.bounds = kPolicies.at(key);
      } else {
        attributes.combiner = opcode_named(key);
      }
    }
    return attributes;
  }

  // op = (name,+ "=")? opcode modifiers (control | access | call | plain)
  void parse_op() {
    b_.site = lexer_.line();
    std::vector<std::string_view> names;
    if (lexer_.peek() == '%') parse_list("=", [&] { names.push_back(parse_name()); });
    const Opcode code = opcode_named(lexer_.word());
    Attributes attributes = parse_modifiers();
    Op* op = nullptr;
    if (effect_of(code) == Effect::Nested) {
      op = parse_control(code, attributes);
      op->attributes = attributes;
    } else if (is_access(code)) {
      op = parse_access(code, attributes);
    } else if (rule_of(code) == Rule::Call) {
      op = parse_call(code, attributes);
    } else {
      op = parse_plain(code, attributes);
    }
    if (names.size() != op->results.size()) {
      lexer_.fail(fmt::format("{} gives {} results", spelling(code), op->results.size()));
    }
    for (std::size_t k = 0; k < names.size(); ++k) bind(names[k], op->results[k]);
  }

  // range = name "in" value "to" value
  void parse_range(Region* body, Values& bounds) {
    const std::string_view index = parse_name();
    lexer_.expect("in");
    bounds.push_back(parse_value());
    lexer_.expect("to");
    bounds.push_back(parse_value());
    add_argument(body, index, bounds.back()->type);
  }

  // carry = ("carry" "(" (name "=" value),* ")")?
  Values parse_carry(Region* region) {
    Values initial;
    if (!lexer_.accept("carry(")) return initial;
    parse_list(")", [&] {
      const std::string_view name = parse_name();
      lexer_.expect("=");
      add_argument(region, name, initial.emplace_back(parse_value())->type);
    });
    return initial;
  }

  // control = "if" value region ("else" region)? | "for" range carry region
  //         | "while" carry region "do" name,* region | "parallel" range,+ ("#" integer)? region
  //         | "scope" name region
  Op* parse_control(Opcode code, Attributes& attributes) {
    Region* first = b_.new_region();
    if (code == Opcode::Scope) {
      add_argument(first, parse_name(), Type::label());
      return b_.scope(parse_region(first));
    }
    if (code == Opcode::For || code == Opcode::Parallel) {
      Values bounds;
      parse_range(first, bounds);
      while (code == Opcode::Parallel && lexer_.accept(",")) parse_range(first, bounds);
      if (code == Opcode::Parallel) {
        if (lexer_.accept("#")) attributes.immediate = lexer_.integer();
        return b_.parallel(bounds, parse_region(first));
      }
      const Values initial = parse_carry(first);
      return b_.for_(bounds[0], bounds[1], initial, parse_region(first));
    }
    const Values operands = code == Opcode::If ? Values{parse_value()} : parse_carry(first);
    parse_region(first);
    Region* second = b_.new_region();
    if (code == Opcode::If) {
      return b_.if_(operands[0], first, lexer_.accept("else") ? parse_region(second) : second);
    }
    lexer_.expect("do");
    for (const Value* initial : operands) {
      add_argument(second, parse_name(), initial->type);
      lexer_.accept(",");
    }
    return b_.while_(operands, first, parse_region(second));
  }

  // access = value ("[" values "]")+ ("," value)?
  Op* parse_access(Opcode code, const Attributes& attributes) {
    Value* array = parse_value();
    Values subscripts;
    while (lexer_.accept("[")) {
      subscripts = concat(subscripts, parse_values());
      lexer_.expect("]");
    }
    if (!array->type.is_array()) lexer_.fail("expected an array");
    if (code == Opcode::Load) {
      b_.load(array, subscripts);
    } else if (synchronizes(code)) {
      if (code != Opcode::Observe && lexer_.accept(",")) subscripts.push_back(parse_value());
      b_.value(code, concat({array}, subscripts), array->dtype());
    } else {
      lexer_.expect(",");
      Value* value = parse_value();
      if (code == Opcode::Store) b_.store(array, subscripts, value);
      if (code == Opcode::Atomic) b_.atomic(attributes.combiner, array, subscripts, value);
    }
    Op* op = b_.current_region().ops.back();
    op->attributes = attributes;
    return op;
  }

  // call = "@" word "(" values ")" (":" type,+)?
  Op* parse_call(Opcode code, const Attributes& attributes) {
    lexer_.expect("@");
    const std::string_view callee = lexer_.word();
    lexer_.expect("(");
    Values arguments = parse_values();
    lexer_.expect(")");
    Op* op = b_.create(code, std::move(arguments), parse_result_types(), attributes);
    calls_.push_back({op, callee});
    return op;
  }

  std::vector<Type> parse_result_types() {
    std::vector<Type> types;
    while (lexer_.accept(types.empty() ? ":" : ",")) types.push_back(parse_type(lexer_));
    return types;
  }

  // plain = string? values ("#" integer)? (":" type)?
  Op* parse_plain(Opcode code, Attributes attributes) {
    if (lexer_.peek() == '"') attributes.text = lexer_.quoted();
    Values operands = parse_values();
    if (lexer_.accept("#")) attributes.immediate = lexer_.integer();
    std::vector<Type> types = parse_result_types();
    if (has_inferred_type(code)) {
      if (operands.empty()) lexer_.fail("expected a value");
      types = {elementwise_type(code, operands)};
    }
    return b_.create(code, std::move(operands), types, std::move(attributes));
  }

  Lexer& lexer_;
  Builder b_;
  std::vector<PendingCall>& calls_;
  std::map<std::string_view, Value*> values_;
  int depth_ = 0;
};

}  // namespace

// module = (("func" | "task") "@" word function)+
Module parse_module(std::string_view text) {
  Lexer lexer(text);
  Module module;
  std::vector<PendingCall> calls;
  std::map<std::string_view, int> numbers;
  for (lexer.skip_blank_lines(); numbers.empty() || lexer.peek() != '\0';
       lexer.skip_blank_lines()) {
    const bool is_task = lexer.accept("task");
    if (!is_task) lexer.expect("func");
    lexer.expect("@");
    const std::string_view name = lexer.word();
    const int number = numbers[name] = module.add(std::string(name));
    FunctionParser(lexer, module[number], calls).parse_function(is_task);
  }
  for (const auto& [op, callee] : calls) {
    if (!numbers.contains(callee)) {
      throw ParseError(fmt::format("line {}: @{} is not defined", op->site, callee));
    }
    op->attributes.immediate = numbers[callee];
  }
  return module;
}

}  // namespace lanewise::ir
