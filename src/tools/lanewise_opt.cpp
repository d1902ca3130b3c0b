// Runs passes on IR text and prints the result.
#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "compiler/pipeline.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace lanewise {
namespace {

constexpr const char* kUsage = R"(usage: lanewise-opt [options] FILE
  FILE            IR text, or - for standard input
  --passes=A,B    the passes to run, or `all` for the whole pipeline; without it, only verifies
  --simd-width=N  lanes of 32 bits in a register (default 8)
  --gpu           compiles for a GPU
  --in-order, --always-vectorize, --overlapping, --huge, --large
                  what passes may assume; see src/passes/context.h
)";

struct Request {
  std::string path;
  std::vector<compiler::Pass> steps;
  passes::Context context;
};

std::vector<compiler::Pass> parse_passes(const std::string& list) {
  if (list == "all") return {compiler::pipeline().begin(), compiler::pipeline().end()};
  std::vector<compiler::Pass> steps;
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    const compiler::Pass* pass = compiler::find_pass(name);
    if (pass == nullptr) throw std::runtime_error(fmt::format("no pass is named '{}'", name));
    steps.push_back(*pass);
  }
  return steps;
}

Request parse_request(const std::vector<std::string>& arguments) {
  Request request;
  passes::Context& context = request.context;
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--passes=")) {
      request.steps = parse_passes(value);
    } else if (argument.starts_with("--simd-width=")) {
      context.target.simd_width = std::stoi(value);
    } else if (argument == "--gpu") {
      context.target.is_gpu = true;
    } else if (argument == "--in-order" || argument == "--always-vectorize") {
      (argument == "--in-order" ? context.in_order : context.always_vectorize) = true;
    } else if (argument == "--overlapping" || argument == "--huge") {
      (argument == "--huge" ? context.huge : context.overlapping) = true;
    } else if (argument == "--large") {
      context.is_large = true;
    } else if (argument.starts_with("--") || !request.path.empty()) {
      throw std::runtime_error(fmt::format("unexpected '{}'\n{}", argument, kUsage));
    } else {
      request.path = argument;
    }
  }
  if (request.path.empty()) throw std::runtime_error(fmt::format("no file is given\n{}", kUsage));
  return request;
}

std::string read_text(const std::string& path) {
  std::ifstream file(path);
  if (path != "-" && !file) throw std::runtime_error(fmt::format("cannot read {}", path));
  std::ostringstream text;
  text << (path == "-" ? std::cin.rdbuf() : file.rdbuf());
  return text.str();
}

void run(Request request) {
  ir::Module module = ir::parse_module(read_text(request.path));
  if (const std::optional<ir::Violation> violation = find_violation(module)) {
    const Site line = violation->op != nullptr ? violation->op->site : kNoSite;
    throw std::runtime_error(fmt::format("line {}: {}", line, violation->message));
  }
  compiler::run_passes(request.steps, module, request.context, {},
                       compiler::Dump::from_environment());
  for (const passes::Remark& remark : request.context.remarks)
    fmt::print("// remark: {}\n", remark.text);
  fmt::print("{}", to_string(module));
}

}  // namespace
}  // namespace lanewise

int main(int argc, char** argv) {
  try {
    lanewise::run(lanewise::parse_request({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
