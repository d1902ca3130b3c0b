// How the subscripts of an access follow the indices of the loops around it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/ir.h"
#include "passes/analysis/divergence.h"

namespace lanewise::passes {

/// How an access moves through memory as one index goes up.
enum class Motion : std::uint8_t { Still, Creeps, Leaps };

Motion motion_of(const ir::Op& access, const Divergence& steps);

/// One for each axis of a parallel loop.
std::vector<Divergence> steps_along_axes(const ir::Op& loop);
bool moves_along_some_axis(const ir::Op& access, std::span<const Divergence> axes, Motion how);

bool is_load_or_store(const ir::Op& op);
/// Whether it is an unchecked load or store of a whole element.
bool is_plain_access(const ir::Op& op);

/// The one invariant of `loop` that `subscript` adds to `index`, which is null if they are the
/// same. Absent if the subscript is anything else.
std::optional<const ir::Value*> shift_of(const ir::Value* subscript, const ir::Value* index,
                                         const ir::Op& loop);

/// Whether the indices of an access are those of a parallel loop.
bool is_at_point(const ir::Op& access, const ir::Op& loop);
/// Whether the first indices of an access are those of a parallel loop.
bool starts_at_point(const ir::Op& access, const ir::Op& loop);

/// Whether it is a parallel loop of a native function, or one like it: independent, free to take
/// lanes, and with indices so wide that tiles and shifts cannot wrap them.
bool is_free_box(const ir::Op& op);

}  // namespace lanewise::passes
