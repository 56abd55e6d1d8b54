#pragma once

#include "fanin/detail/dataset/session.hpp"

namespace fanin::detail {

/// Throws now if the metrics file that the options name could not be written later. Collective.
void check_metrics_file(Session& session);

/// Writes that file, if there is one. docs/metrics.md describes it. Collective.
void write_metrics_file(Session& session);

}  // namespace fanin::detail
