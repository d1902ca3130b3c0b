#include "runtime/cuda/card.h"

#include <array>

namespace lanewise::runtime::cuda {

Card::Card(int ordinal) : ordinal_(ordinal) {
  LW_CUDA(cuDeviceGet, &handle_, ordinal);
  LW_CUDA(cuDevicePrimaryCtxRetain, &context_, handle_);
}

Card::Scope::Scope(const Card& card) : driver_(driver()) {
  LW_CUDA(cuCtxPushCurrent, card.context_);
  driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
}

Card::Scope::~Scope() {
  Context popped = nullptr;
  driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
  driver_.cuCtxPopCurrent(&popped);
}

int Card::attribute(int which) const {
  int value = 0;
  LW_CUDA(cuDeviceGetAttribute, &value, which, handle_);
  return value;
}

std::string Card::name() const {
  std::array<char, 256> text{};
  LW_CUDA(cuDeviceGetName, text.data(), text.size() - 1, handle_);
  return text.data();
}

int Card::compute_capability() const {
  return (10 * attribute(kCapabilityMajor)) + attribute(kCapabilityMinor);
}

}  // namespace lanewise::runtime::cuda
