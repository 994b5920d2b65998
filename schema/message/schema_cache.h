/* schema/message/schema_cache.h: the writer schemas that a decoder has met, each compiled once. Not
 * thread-safe. */
#ifndef SCHEMA_MESSAGE_SCHEMA_CACHE_H
#define SCHEMA_MESSAGE_SCHEMA_CACHE_H

#include "core/base/hash_table.h"
#include "schema/avro/plan.h"
#include "schema/message/decode.h"

struct writer {
    struct schema_key key;
    const struct plan *plan; /* NULL if its messages have a JSON body. */
    const char *fault;       /* Why none of its messages can be read, or NULL. */
};

/* Zero, with any registry, is an empty catalog. It grows with the schemas that exist, not with messages. */
struct catalog {
    const struct schema_source *registry;
    VEC(struct writer) writers;
    struct table by_key;
    size_t latest;
    struct arena arena;
};

void catalog_free(struct catalog *c);

/* Makes a schema known by its fingerprint. */
MUST_CHECK bool catalog_add(struct catalog *c, struct slice schema, struct error *err);
/* Adds every .avsc and .json file in or under the folder. Fails with ERROR_FATAL, naming the file. */
MUST_CHECK bool catalog_add_folder(struct catalog *c, const char *path, struct error *err);

/* Asks the registry if need be. Valid until the next call. NULL with a rejection or ERROR_RETRY. */
const struct writer *catalog_find(struct catalog *c, const struct schema_key *key, struct error *err);

#endif
