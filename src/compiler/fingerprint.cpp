#include "compiler/fingerprint.h"

#include <elf.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <span>
#include <sstream>

#include "codegen/digest.h"
#include "codegen/machine.h"

namespace lanewise::compiler {
namespace {

using Segment = ElfW(Phdr);

std::string_view find_build_id(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) { return (size + alignment - 1) & -alignment; };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t contents = aligned(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with(ELF_NOTE_GNU)) {
      return notes.substr(contents, note.n_descsz);
    }
    notes.remove_prefix(std::min(aligned(contents + note.n_descsz), notes.size()));
  }
  return {};
}

/// For `dl_iterate_phdr`: stops at the binary that holds this function.
int visit_binary(dl_phdr_info* binary, std::size_t /*size*/, void* result) {
  const std::span segments(binary->dlpi_phdr, binary->dlpi_phnum);
  const auto here = reinterpret_cast<ElfW(Addr)>(&visit_binary) - binary->dlpi_addr;
  const auto is_here = [&](const Segment& segment) {
    return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, is_here)) return 0;
  std::string_view& id = *static_cast<std::string_view*>(result);
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    const auto* notes = std::bit_cast<const char*>(binary->dlpi_addr + segment.p_vaddr);
    id = find_build_id({notes, segment.p_memsz}, std::max<std::size_t>(segment.p_align, 4));
  }
  return 1;
}

std::string contents_of(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

// These two name every member, so that a new one does not compile until it is in the fingerprint.

std::string describe(const CudaOptions& card) {
  const auto& [compute_capability, driver_version, libdevice] = card;
  return fmt::format("{} {} {}", compute_capability, driver_version, contents_of(libdevice));
}

std::string describe(const Options& options) {
  const auto& [simd_width, in_order, always_vectorize, interpret, cuda] = options;
  return fmt::format("{} {} {} {} {}", simd_width, in_order, always_vectorize, interpret,
                     cuda ? describe(*cuda) : "");
}

}  // namespace

std::string_view build_id() {
  std::string_view id;
  dl_iterate_phdr(visit_binary, static_cast<void*>(&id));
  return id;
}

Fingerprint fingerprint_of(const Options& options) {
  const codegen::Machine machine = codegen::host_machine(0);
  return {.options = codegen::digest_of({describe(options)}),
          .processor = codegen::digest_of({machine.triple, machine.cpu, machine.features}),
          .build = codegen::digest_of({build_id()})};
}

}  // namespace lanewise::compiler
