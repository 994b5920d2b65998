/* worker/run/replay_entries.h: a replay that takes its events from another audit's stored entries. */
#ifndef WORKER_RUN_REPLAY_ENTRIES_H
#define WORKER_RUN_REPLAY_ENTRIES_H

#include "worker/run/shared/settings.h"

/* Applies the entries of `old` to the replay `db`, from where that stands, and checkpoints its ledger. The
 * place is stored with each batch, so it can be killed, and run by several processes, which take turns. */
MUST_CHECK bool replay_stored_entries(const struct run_settings *settings, struct db *old, struct db *db,
                                      struct error *err);

#endif
