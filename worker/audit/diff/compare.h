/* worker/audit/diff/compare.h: prints the differences between two audits (docs/upkeep.md). */
#ifndef WORKER_AUDIT_DIFF_COMPARE_H
#define WORKER_AUDIT_DIFF_COMPARE_H

#include "core/base/error.h"
#include "worker/os/status.h"

/* With `common_only`, it passes over what one audit has read beyond the other's
 * offsets. It streams, and holds one session at a time. */
enum status compare_audits(const char *conninfo, const char *first, const char *second, bool common_only,
                           bool json, struct error *err);

#endif
