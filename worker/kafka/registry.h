/* worker/kafka/registry.h: a client of the Confluent Schema Registry API (docs/events.md). Not
 * thread-safe.
 *
 * Only the registry's own "no such schema" rejects an event. Every other failure is ERROR_RETRY. */
#ifndef WORKER_KAFKA_REGISTRY_H
#define WORKER_KAFKA_REGISTRY_H

#include "schema/message/decode.h"
#include "worker/kafka/registry_http.h"

struct registry;

/* Requires a URL. Borrows the settings, and contacts nobody. NULL on failure. */
struct registry *registry_open(const struct registry_settings *settings, struct error *err);
void registry_close(struct registry *r); /* Accepts NULL. */

/* For a decoder, which keeps what is found. A miss is remembered here, for two seconds. */
const struct schema_source *registry_source(struct registry *r);

/* Registers an Avro schema under the subject "<topic>-value", or finds it there. */
MUST_CHECK bool registry_register(struct registry *r, const char *topic, struct slice schema, uint32_t *id,
                                  struct error *err);

#endif
