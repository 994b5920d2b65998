/* pg/write/outbox.h: outputs that are committed and not yet acknowledged by Kafka. All calls are within a
 * transaction.
 *
 * A batch adds its row while it holds its sessions' locks, so a session's rows commit in the order of their
 * ids, and whoever publishes from the oldest row on publishes each session in order. */
#ifndef PG_WRITE_OUTBOX_H
#define PG_WRITE_OUTBOX_H

#include "pg/client/db.h"

/* The numbers are stored. */
enum output_kind {
    OUTPUT_ADVISORY = 0,
    OUTPUT_SEAL = 1,
    OUTPUT_REJECTION = 2,
    OUTPUT_KINDS,
};

MUST_CHECK bool outbox_add(struct db *db, enum output_kind kind, const int64_t *ids, size_t count,
                           size_t bytes, struct error *err);

/* The age in milliseconds of the oldest row of each kind, or -1 where there is none. */
MUST_CHECK bool outbox_ages(struct db *db, int64_t ages[static OUTPUT_KINDS], struct error *err);

/* Waits until no other worker is publishing this kind, and deletes its oldest rows: commit only once Kafka
 * has acknowledged them. Returns their outputs in order, as ADVISORY_COLUMNS, SEAL_COLUMNS or
 * REJECTION_COLUMNS, or NULL on failure. *more says whether rows may be left. */
PGresult *outbox_take(struct db *db, enum output_kind kind, bool *more, struct error *err);

/* Shows the server that the transaction is still in use. */
MUST_CHECK bool outbox_keep_alive(struct db *db, struct error *err);

#endif
