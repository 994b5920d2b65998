/* pg/write/batch_write.h: what a batch's transaction does besides copying entries: it locks its sessions
 * first, and stores their rows, advisories, seals and rejections last. */
#ifndef PG_WRITE_BATCH_WRITE_H
#define PG_WRITE_BATCH_WRITE_H

#include "pg/tables/rejection.h"
#include "pg/tables/session.h"
#include "pg/write/outbox.h"

struct session_lock {
    struct session_row row; /* Its names are the caller's. */
    bool exists;            /* If not, the row is empty but for an id that is free. */
    char place[6];          /* Of the stored row, which cannot move while it is locked. */
};

/* Reads and locks the sessions that the rows name, in the order given: all callers must use the same. */
MUST_CHECK bool writes_lock(struct db *db, struct session_lock *const *locks, size_t count,
                            struct error *err);

/* Rows of one kind, ready for COPY. */
struct pending {
    struct buf rows;
    VEC(int64_t) keys;
    VEC(size_t) key_places; /* Where each row's key goes, if it is not known yet. */
};

/* Zero is empty. */
struct writes {
    VEC(const struct session_lock *) changed;
    struct pending outputs[OUTPUT_KINDS];
};

/* The lock, with the row as it is to be, must last until writes_store. All else is copied. */
void writes_session(struct writes *w, const struct session_lock *lock);
void writes_advisory(struct writes *w, int64_t session, const struct advisory *a);
void writes_seal(struct writes *w, int64_t session, const struct seal *s);
/* If r->withheld, only the digest of the payload is kept. */
void writes_rejection(struct writes *w, const struct rejection *r);

/* Stores it all, queues the seals for the ledger, and with `publish` fills the outbox. ERROR_RETRY if another
 * worker opened one of the sessions meanwhile. */
MUST_CHECK bool writes_store(struct writes *w, struct db *db, bool publish, struct error *err);
void writes_free(struct writes *w);

#endif
