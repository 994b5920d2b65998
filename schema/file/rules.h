/* schema/file/rules.h: a JSON map from each rule's name to the names that it depends on. */
#ifndef SCHEMA_FILE_RULES_H
#define SCHEMA_FILE_RULES_H

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/session/event.h"

/* Rule events in name order, whose tenant, session_id and leaf are still to be set. */
struct rules {
    VEC(struct event) events;
    struct arena arena;
};

/* Fills an empty *rules. The text is UTF-8, UTF-16 or UTF-32. Call rules_free whatever happens. */
MUST_CHECK bool rules_parse(struct slice text, struct rules *rules, struct error *err);
void rules_free(struct rules *rules);

#endif
