/* pg/tables/rejection.h: the rows of the table `rejection`. */
#ifndef PG_TABLES_REJECTION_H
#define PG_TABLES_REJECTION_H

#include "core/session/event.h"
#include "pg/client/row.h"

struct rejection {
    struct slice topic;
    struct origin origin;
    struct slice code, message;
    struct slice tenant, session_id; /* Absent if unreadable. */
    struct slice key, headers, payload;
    bool withheld; /* The message had a value, which was erased or never kept. */
};

/* The select list for `rejection r` that rejection_read takes. */
#define REJECTION_COLUMNS                                                                                    \
    "r.topic, r.kafka_partition, r.kafka_offset, r.kafka_time, r.code, r.message, r.tenant, r.session_id, "  \
    "r.key, r.headers, r.payload, r.payload IS NULL AND r.payload_digest IS NOT NULL"

void rejection_read(struct row *r, struct rejection *out);

/* `headers` holds each header's name and then its value, each as a field of pg/client/wire.h. */
void rejection_add_header(struct buf *headers, struct slice name, struct slice value);
/* Takes the first header off *headers. False at the end. */
bool rejection_next_header(struct slice *headers, struct slice *name, struct slice *value);

#endif
