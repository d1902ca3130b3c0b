#include "cuda_sim/ptx/builtins.h"

#include <cstdio>
#include <cstring>

#include "cuda_sim/ptx/statement.h"
#include "cuda_sim/ptx/thread.h"

namespace cuda_sim::ptx {
namespace {

/// Reads what a builtin is given.
struct Arguments {
  template <class T>
  T load(uint64_t address) const {
    Space space = Space::Generic;
    T value;
    std::memcpy(&value, thread.locate(instruction, space, address, sizeof(T), Access::Read),
                sizeof(T));
    return value;
  }

  template <class T = uint64_t>
  T parameter(size_t n) const {
    const Slot slot = thread.frames.back().function->parameters[n];
    return load<T>(kLocalWindow + thread.registers[kFrameRegister] + slot.offset);
  }

  template <class T>
  T next(uint64_t& cursor) const {
    cursor = (cursor + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    return load<T>(cursor - sizeof(T));
  }

  std::string text(uint64_t address) const {
    std::string result;
    while (const char c = load<char>(address++)) result += c;
    return result;
  }

  const Instruction* instruction;
  Thread& thread;
};

const Instruction* print(const Instruction* i, Thread& t) {
  const Arguments arguments{i, t};
  const std::string format = arguments.text(arguments.parameter(0));
  uint64_t cursor = arguments.parameter(1);
  int32_t count = 0;
  for (size_t start = 0; start < format.size(); ++start) {
    const size_t end = format[start] == '%'
                           ? format.find_first_not_of("#0- +.123456789hl", start + 1)
                           : std::string::npos;
    if (end == std::string::npos || format[end] == '%') {
      std::putchar(format[start]);
      start += end != std::string::npos;
      continue;
    }
    const std::string field = format.substr(start, end + 1 - start);
    if (format[end] == 's') {
      std::printf(field.c_str(), arguments.text(arguments.next<uint64_t>(cursor)).c_str());
    } else if (std::strchr("aAeEfFgG", format[end])) {
      std::printf(field.c_str(), arguments.next<double>(cursor));
    } else if (!std::strchr("cdiouxXp", format[end])) {
      fail(CUDA_ERROR_NOT_SUPPORTED, "printf's '{}' is not simulated", field);
    } else if (field.find_first_of("lp") != std::string::npos) {
      std::printf(field.c_str(), arguments.next<uint64_t>(cursor));
    } else {
      std::printf(field.c_str(), arguments.next<uint32_t>(cursor));
    }
    start = end;
    ++count;
  }
  std::fflush(stdout);
  std::memcpy(t.frame_bytes() + t.frames.back().function->results[0].offset, &count, sizeof(count));
  return i + 1;
}

const Instruction* fail_assertion(const Instruction* i, Thread& t) {
  const Arguments arguments{i, t};
  fail(CUDA_ERROR_ASSERT, "{}:{}: assertion `{}` failed", arguments.text(arguments.parameter(1)),
       arguments.parameter<uint32_t>(2), arguments.text(arguments.parameter(0)));
}

}  // namespace

bool define_builtin(Function& function) {
  const size_t count = function.parameters.size();
  if (function.name == "vprintf" && count == 2 && function.results.size() == 1) {
    function.code.push_back({.run = print});
  } else if (function.name == "__assertfail" && count == 5) {
    function.code.push_back({.run = fail_assertion});
  } else {
    return false;
  }
  Statement end("ret", {}, function, 0);
  decode(end);
  function.code.push_back(end.instruction);
  return true;
}

}  // namespace cuda_sim::ptx
