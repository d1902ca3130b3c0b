// Reading and writing variables, array elements and their components.
#pragma once

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

/// A new variable that holds `initial`.
Reference declare(Context& context, ir::Value* initial, std::string name = {});

/// The reference that `target` is. Throws if it cannot be written.
const Reference& writable(Context& context, const Value& target);

ir::Value* load(Context& context, const Reference& reference);
/// `value` has the reference's type.
void store(Context& context, const Reference& reference, ir::Value* value);
/// `value` has the reference's type. Gives the old value.
ir::Value* update(Context& context, ir::Opcode combiner, const Reference& reference,
                  ir::Value* value);
/// Applies `exchange`, `cas` or `observe` to each component, with its part of each of the values
/// given, which have the reference's type. Gives the old value.
ir::Value* synchronize(Context& context, ir::Opcode code, Reference reference,
                       const ir::Values& values);

/// Assigns to a reference, or to a struct or list of them.
void overwrite(Context& context, const Value& target, const Value& value);

/// `value`, with every reference in it read.
Value snapshot(Context& context, const Value& value);

}  // namespace lanewise::frontend::kernel
