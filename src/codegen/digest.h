#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace lanewise::codegen {

inline constexpr std::size_t kDigestLength = 64;

/// BLAKE3 of the parts and their lengths, in lower-case hexadecimal. It is here because LLVM has
/// it.
std::string digest_of(std::initializer_list<std::string_view> parts);

}  // namespace lanewise::codegen
