/* pg/write/outbox.h: outputs that are committed and not yet acknowledged by Kafka.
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

struct outbox_state {
    int64_t ages_ms[OUTPUT_KINDS]; /* Of the oldest row of each kind, or -1 where there is none. */
    bool has_standby;
};

/* A transaction of its own. */
MUST_CHECK bool outbox_inspect(struct db *db, struct outbox_state *state, struct error *err);

/* Begins a transaction, waits until no other worker is publishing this kind, and deletes its oldest rows:
 * commit only once Kafka has acknowledged them. It takes no row that a synchronous standby may lack, and
 * keeps state->has_standby current. Returns their outputs in order, as ADVISORY_COLUMNS, SEAL_COLUMNS or
 * REJECTION_COLUMNS, or NULL on failure. *more says whether rows are left. */
PGresult *outbox_take(struct db *db, enum output_kind kind, struct outbox_state *state, bool *more,
                      struct error *err);

/* Shows the server that the transaction is still in use. */
MUST_CHECK bool outbox_keep_alive(struct db *db, struct error *err);

#endif
