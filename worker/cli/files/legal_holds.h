/* worker/cli/files/legal_holds.h: the file of sessions that `prune --keep` must leave alone. */
#ifndef WORKER_CLI_FILES_LEGAL_HOLDS_H
#define WORKER_CLI_FILES_LEGAL_HOLDS_H

#include "pg/admin/prune.h"

/* Each line is a session id, for any tenant; a tenant, a tab and an id; or a line of `sessions --json`.
 * Warns of each that names nothing stored, as it may be mistyped. Runs its own transaction. */
MUST_CHECK bool legal_holds_read(const char *path, struct db *db, struct arena *arena,
                                 struct legal_holds *holds, struct error *err);

#endif
