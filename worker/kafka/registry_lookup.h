/* worker/kafka/registry_lookup.h: the requests of the Confluent Schema Registry API. Each call blocks, and
 * tries the URLs in turn. */
#ifndef WORKER_KAFKA_REGISTRY_LOOKUP_H
#define WORKER_KAFKA_REGISTRY_LOOKUP_H

#include "schema/message/decode.h"
#include "worker/kafka/registry_http.h"

/* Fetches a schema, with all that it refers to, into `arena`. ERR_UNKNOWN_SCHEMA only if every URL says that
 * it has no such schema or reference, and ERR_TOO_LARGE for too many references. Otherwise ERROR_RETRY. */
MUST_CHECK bool registry_lookup(struct registry_http *h, const struct registry_settings *settings,
                                const struct schema_key *key, struct arena *arena, struct schema_text *out,
                                struct error *err);

/* Registers an Avro schema under the subject "<topic>-value", or finds it there. */
MUST_CHECK bool registry_post_schema(struct registry_http *h, const struct registry_settings *settings,
                                     const char *topic, struct slice schema, uint32_t *id, struct error *err);

#endif
