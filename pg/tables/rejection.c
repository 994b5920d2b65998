#include "pg/tables/rejection.h"

#include "pg/client/wire.h"

void rejection_read(struct row *r, struct rejection *out)
{
    out->topic = row_bytes(r);
    out->origin.partition = (int32_t)row_int(r);
    out->origin.offset = row_int(r);
    out->origin.instant = row_instant(r);
    struct slice *fields[] = {&out->code, &out->message, &out->tenant, &out->session_id,
                              &out->key,  &out->headers, &out->payload};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = row_bytes(r);
    out->withheld = row_bool(r);
}

void rejection_add_header(struct buf *headers, struct slice name, struct slice value)
{
    wire_bytes(headers, name);
    wire_bytes(headers, value);
}

bool rejection_next_header(struct slice *headers, struct slice *name, struct slice *value)
{
    return wire_take(headers, name) && wire_take(headers, value);
}
