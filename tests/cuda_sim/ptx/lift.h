// Turns a lambda over C++ values into an instruction's handler.

#pragma once

#include <utility>

#include "cuda_sim/ptx/statement.h"
#include "cuda_sim/ptx/thread.h"

namespace cuda_sim::ptx {

template <class F, class... Inputs>
const Instruction* apply(const Instruction* i, Thread& t) {
  [&]<size_t... n>(std::index_sequence<n...>) {
    if constexpr (std::is_invocable_v<F, const Mode&, Inputs...>) {
      t.write(i->out[0], F{}(i->mode, t.read<Inputs>(i->in[n])...));
    } else {
      t.write(i->out[0], F{}(t.read<Inputs>(i->in[n])...));
    }
  }(std::index_sequence_for<Inputs...>{});
  return i + 1;
}

template <class F, class Result, class... Inputs>
Handler lift(Result (F::*)(Inputs...) const) {
  return apply<F, Inputs...>;
}

template <class F, class Result, class... Inputs>
Handler lift(Result (F::*)(const Mode&, Inputs...) const) {
  return apply<F, Inputs...>;
}

/// `f` captures nothing. It takes the instruction's inputs, after its `const Mode&` if it wants.
template <class F>
Handler lift(F /*f*/) {
  return lift(&F::operator());
}

/// Takes the statement's type, and returns what `make` returns for a value of that C++ type.
template <class Make>
Handler for_integer(Statement& s, Make make) {
  const Type type = s.mode.type = s.take_type();
  s.require(type.is_integer() && type.lanes == 1 && type.bits >= 16 && type.bits <= 64);
  const bool is_signed = type.kind == Type::Signed;
  if (type.bits == 16) return is_signed ? make(int16_t{}) : make(uint16_t{});
  if (type.bits == 32) return is_signed ? make(int32_t{}) : make(uint32_t{});
  return is_signed ? make(int64_t{}) : make(uint64_t{});
}

}  // namespace cuda_sim::ptx
