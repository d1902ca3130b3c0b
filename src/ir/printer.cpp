#include "ir/printer.h"

#include <fmt/core.h>

#include <cctype>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace lanewise::ir {
namespace {

/// Hands out distinct identifiers that resemble the hints it is given.
class Names {
 public:
  std::string take(std::string hint) {
    for (char& c : hint) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '_';
    if (!hint.empty() && taken_.insert(hint).second) return hint;
    const std::string stem = hint.empty() ? "" : hint + "_";
    for (int& next = next_[stem];;) {
      std::string name = stem + std::to_string(next++);
      if (taken_.insert(name).second) return name;
    }
  }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> next_;
};

std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') result += '\\';
    result += c == '\n' ? 'n' : c;
  }
  return result + '"';
}

std::string modifiers(const Op& op) {
  const Attributes& attributes = op.attributes;
  std::string text;
  if (takes_combiner(op.code)) text += fmt::format(".{}", spelling(attributes.combiner));
  if (attributes.fast) text += ".fast";
  if (attributes.bounds == Bounds::Raise) text += ".raise";
  if (attributes.bounds == Bounds::Clamp) text += ".clamp";
  if (attributes.bounds == Bounds::Unchecked) text += ".unchecked";
  if (attributes.threads != 0) text += fmt::format(".threads={}", attributes.threads);
  if (attributes.lanes != 0) text += fmt::format(".lanes={}", attributes.lanes);
  if (attributes.cycles != 0) text += fmt::format(".cycles={}", attributes.cycles);
  if (attributes.whole) text += ".whole";
  if (attributes.read_only) text += ".read_only";
  if (attributes.independent) text += ".independent";
  if (attributes.alone) text += ".alone";
  if (attributes.automatic) text += ".auto";
  if (attributes.polls) text += ".polls";
  if (attributes.rare) text += ".rare";
  return text;
}

class Printer {
 public:
  Printer(const Module& module, bool is_canonical) : is_canonical_(is_canonical) {
    Names names;
    for (const auto& function : module.functions) {
      function_names_.push_back(names.take(is_canonical ? "" : function->name));
    }
    for (std::size_t k = 0; k < module.functions.size(); ++k) {
      if (k != 0) out_ += '\n';
      print_function(*module.functions[k], function_names_[k]);
    }
  }

  explicit Printer(const Function& function) : is_canonical_(true) { print_function(function, ""); }

  std::string text() && { return std::move(out_); }

 private:
  const std::string& define(const Value* value) {
    return value_names_[value->id] =
               "%" + (is_canonical_ ? std::to_string(defined_++) : names_.take(value->name));
  }

  [[nodiscard]] std::string use(const Value* value) const {
    if (const std::optional<Scalar> constant = value->constant()) {
      if (constant->dtype == DType::U1) return constant->bits != 0 ? "true" : "false";
      return fmt::format("{}:{}", to_string(*constant), spelling(constant->dtype));
    }
    const bool is_named = value->id < value_names_.size() && !value_names_[value->id].empty();
    return is_named ? value_names_[value->id] : "%<undefined>";
  }

  template <typename Item>
  void print_list(std::size_t count, const Item& item) {
    for (std::size_t k = 0; k < count; ++k) {
      if (k != 0) out_ += ", ";
      out_ += item(k);
    }
  }

  void print_uses(ValueSpan values) {
    print_list(values.size(), [&](std::size_t k) { return use(values[k]); });
  }

  void print_definitions(ValueSpan values) {
    print_list(values.size(), [&](std::size_t k) { return define(values[k]); });
  }

  void print_function(const Function& function, const std::string& name) {
    names_ = {};
    defined_ = 0;
    value_names_.assign(function.value_count(), {});
    const Values& parameters = function.parameters();
    out_ += fmt::format("{} @{}(", function.task ? "task" : "func", name);
    print_list(parameters.size(), [&](std::size_t k) {
      return define(parameters[k]) + ": " + to_string(parameters[k]->type);
    });
    out_ += ')';
    if (const std::optional<TaskInfo>& task = function.task) {
      out_ += fmt::format(" rank={} grain={} cost={}", task->rank, task->grain, task->cost);
      if (task->block_size != 0) out_ += fmt::format(" block={}", task->block_size);
      if (is_canonical_) out_ += fmt::format(" !{}", task->site);
      if (task->is_told_cost) out_ += " told_cost";
      if (!task->bounded) out_ += " unbounded";
      for (const Opcode combiner : task->combiners) out_ += fmt::format(" {}", spelling(combiner));
    }
    print_region(function.body(), "return");
    out_ += '\n';
  }

  void print_region(const Region& region, const char* yield = "yield") {
    out_ += " {\n";
    indent_ += 2;
    for (const Op* op : region.ops) print_op(*op);
    if (!region.yields.empty()) {
      out_ += fmt::format("{}{} ", std::string(indent_, ' '), yield);
      print_uses(region.yields);
      out_ += '\n';
    }
    indent_ -= 2;
    out_.append(indent_, ' ') += '}';
  }

  void print_range(const Value* index, ValueSpan bounds) {
    out_ += fmt::format(" {} in {} to {}", define(index), use(bounds[0]), use(bounds[1]));
  }

  void print_carried(ValueSpan arguments, ValueSpan initial) {
    if (initial.empty()) return;
    out_ += " carry(";
    print_list(initial.size(), [&](std::size_t k) {
      return fmt::format("{} = {}", define(arguments[k]), use(initial[k]));
    });
    out_ += ')';
  }

  void print_control(const Op& op) {
    const ValueSpan operands = op.operands;
    const ValueSpan arguments = op.regions[0]->arguments;
    if (op.code == Opcode::If) out_ += " " + use(operands[0]);
    if (op.code == Opcode::Scope) out_ += " " + define(arguments[0]);
    if (op.code == Opcode::While) print_carried(arguments, operands);
    if (op.code == Opcode::For) {
      print_range(arguments[0], operands);
      print_carried(arguments.subspan(1), operands.subspan(2));
    }
    for (std::size_t k = 0; op.code == Opcode::Parallel && k < arguments.size(); ++k) {
      if (k != 0) out_ += ',';
      print_range(arguments[k], operands.subspan(2 * k));
    }
    if (op.attributes.immediate != 0) out_ += fmt::format(" #{}", op.attributes.immediate);
    print_region(*op.regions[0]);
    if (op.regions.size() == 1) return;
    const Region& second = *op.regions[1];
    if (op.code == Opcode::If && second.ops.empty() && second.yields.empty()) return;
    out_ += op.code == Opcode::If ? " else" : " do";
    if (!second.arguments.empty()) out_ += ' ';
    print_definitions(second.arguments);
    print_region(second);
  }

  void print_access(const Access& access) {
    out_ += " " + use(access.array) + "[";
    print_uses(access.indices);
    if (!access.path.empty()) out_ += "][";
    print_uses(access.path);
    out_ += access.value != nullptr ? "], " + use(access.value) : "]";
  }

  void print_plain(const Op& op) {
    if (rule_of(op.code) == Rule::Message) out_ += " " + quoted(op.attributes.text);
    if (!op.operands.empty()) out_ += ' ';
    print_uses(op.operands);
    if (op.attributes.immediate != 0) out_ += fmt::format(" #{}", op.attributes.immediate);
    if (!has_inferred_type(op.code)) print_result_types(op);
  }

  void print_result_types(const Op& op) {
    if (!op.results.empty()) out_ += " : ";
    print_list(op.results.size(), [&](std::size_t k) { return to_string(op.results[k]->type); });
  }

  void print_op(const Op& op) {
    out_.append(indent_, ' ');
    print_definitions(op.results);
    if (!op.results.empty()) out_ += " = ";
    (out_ += spelling(op.code)) += modifiers(op);
    if (!op.regions.empty()) {
      print_control(op);
    } else if (is_access(op.code)) {
      print_access(Access(op));
    } else if (rule_of(op.code) == Rule::Call) {
      out_ += " @" +
              (is_canonical_ ? std::to_string(op.attributes.immediate)
                             : function_names_.at(op.attributes.immediate)) +
              "(";
      print_uses(op.operands);
      out_ += ')';
      print_result_types(op);
    } else {
      print_plain(op);
    }
    if (is_canonical_) out_ += " !" + std::to_string(op.site);
    out_ += '\n';
  }

  bool is_canonical_;
  std::vector<std::string> function_names_;
  std::vector<std::string> value_names_;
  Names names_;
  int defined_ = 0;
  std::string out_;
  std::size_t indent_ = 0;
};

}  // namespace

std::string to_string(const Module& module) { return Printer(module, false).text(); }

std::string canonical_text(const Module& module) { return Printer(module, true).text(); }

std::string canonical_text(const Function& function) { return Printer(function).text(); }

}  // namespace lanewise::ir
