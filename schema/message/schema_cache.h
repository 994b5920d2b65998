/* schema/message/schema_cache.h: the writer schemas that a decoder has met, each compiled once. Not
 * thread-safe. */
#ifndef SCHEMA_MESSAGE_SCHEMA_CACHE_H
#define SCHEMA_MESSAGE_SCHEMA_CACHE_H

#include "core/base/hash_table.h"
#include "schema/avro/plan.h"
#include "schema/message/decode.h"

struct writer_schema {
    struct schema_key key;
    const struct plan *plan; /* NULL if its messages have a JSON body. */
    const char *fault;       /* Why none of its messages can be read, or NULL. */
};

/* Zero, with any registry, is an empty cache. It grows with the schemas that exist, not with messages. */
struct schema_cache {
    const struct schema_source *registry;
    VEC(struct writer_schema) writers;
    struct table by_key;
    size_t latest;
    struct arena arena;
};

void schema_cache_free(struct schema_cache *c);

/* Makes a schema known by its fingerprint. */
MUST_CHECK bool schema_cache_add(struct schema_cache *c, struct slice schema, struct error *err);
/* Adds every .avsc and .json file in or under the folder. Fails with ERROR_FATAL, naming the file. */
MUST_CHECK bool schema_cache_add_folder(struct schema_cache *c, const char *path, struct error *err);

/* Asks the registry if need be. Valid until the next call. NULL with a rejection or ERROR_RETRY. */
const struct writer_schema *schema_cache_find(struct schema_cache *c, const struct schema_key *key,
                                              struct error *err);

#endif
