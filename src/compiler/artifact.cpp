#include "compiler/artifact.h"

#include <concepts>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>

namespace lanewise::compiler {
namespace {

template <typename T, typename Plain>
concept MaybeConst = std::same_as<const T, const Plain>;

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

// A structured binding must name every member, so a new one does not compile until it is stored.

auto members_of(MaybeConst<Artifact> auto& artifact) {
  auto& [objects, machine, remarks, task_sites, frame_bytes, is_brief, device_code] = artifact;
  return std::tie(objects, machine, remarks, task_sites, frame_bytes, is_brief, device_code);
}

auto members_of(MaybeConst<passes::Remark> auto& remark) {
  auto& [site, text] = remark;
  return std::tie(site, text);
}

auto members_of(MaybeConst<abi::DeviceCode> auto& code) {
  auto& [ptx, messages, stack_bytes] = code;
  return std::tie(ptx, messages, stack_bytes);
}

auto members_of(MaybeConst<abi::DeviceMessage> auto& message) {
  auto& [kind, site, value_count, format, is_component, is_fatal] = message;
  return std::tie(kind, site, value_count, format, is_component, is_fatal);
}

/// A number takes eight bytes. A string or vector is its length, then its items.
template <typename T>
void put(std::string& bytes, const T& value) {
  if constexpr (Number<T>) {
    const auto word = static_cast<std::uint64_t>(value);
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  } else if constexpr (std::same_as<T, std::string>) {
    put(bytes, value.size());
    bytes += value;
  } else if constexpr (requires { value.size(); }) {
    put(bytes, value.size());
    for (const auto& item : value) put(bytes, item);
  } else {
    std::apply([&](const auto&... members) { (put(bytes, members), ...); }, members_of(value));
  }
}

/// Returns false if there are too few bytes.
template <typename T>
bool take(std::string_view& bytes, T& value) {
  if constexpr (Number<T>) {
    std::uint64_t word = 0;
    if (bytes.size() < sizeof word) return false;
    std::memcpy(&word, bytes.data(), sizeof word);
    bytes.remove_prefix(sizeof word);
    value = static_cast<T>(word);
    return true;
  } else if constexpr (requires { value.size(); }) {
    std::size_t size = 0;
    if (!take(bytes, size) || size > bytes.size()) return false;
    if constexpr (std::same_as<T, std::string>) {
      value = bytes.substr(0, size);
      bytes.remove_prefix(size);
    } else {
      while (value.size() < size) {
        if (!take(bytes, value.emplace_back())) return false;
      }
    }
    return true;
  } else {
    return std::apply([&](auto&... members) { return (take(bytes, members) && ...); },
                      members_of(value));
  }
}

}  // namespace

std::string serialize(const Artifact& artifact) {
  std::string bytes;
  put(bytes, artifact);
  return bytes;
}

std::optional<Artifact> deserialize(std::string_view bytes) {
  Artifact artifact;
  if (!take(bytes, artifact) || !bytes.empty()) return std::nullopt;
  return artifact;
}

}  // namespace lanewise::compiler
