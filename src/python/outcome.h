#pragma once

#include "python/session.h"
#include "runtime/launch.h"
#include "support/source.h"

namespace lanewise::python {

/// Tells the user what happened in a launch: its text goes to `sys.stdout`, skipped accesses become
/// warnings, and a failure is thrown. If a warning is not delivered, because a filter made it or an
/// earlier one an error, its site leaves `recorded` so that the next launch reports it again.
void deliver(const runtime::Outcome& outcome, const SiteTable& sites,
             runtime::RecordedSites& recorded, Session& session);

}  // namespace lanewise::python
