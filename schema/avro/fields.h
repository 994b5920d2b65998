/* schema/avro/fields.h: one Avro datum to a raw event, by the names in its writer's schema. */
#ifndef SCHEMA_AVRO_FIELDS_H
#define SCHEMA_AVRO_FIELDS_H

#include "schema/avro/cursor.h"
#include "schema/event/raw_event.h"

/* Begins the raw event and fills it from the datum at the cursor, which is a record or a union's branch that
 * is one, or from the event that it is an envelope of. Its values point into the cursor's bytes and `arena`,
 * never into the plan. */
MUST_CHECK bool datum_read_fields(struct raw_event *raw, const struct plan *plan, struct cursor *c,
                                  struct arena *arena);

#endif
