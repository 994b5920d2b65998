/* core/base/names.h: interns the texts of one session (ids, tasks and layers), numbered from 0 as they are
 * first met. Zero is an empty set. */
#ifndef CORE_BASE_NAMES_H
#define CORE_BASE_NAMES_H

#include "core/base/hash_table.h"
#include "core/base/small_vec.h"

#define NAME_NONE UINT32_MAX

/* The widths cover a session at its limits, with every text at its longest. */
struct name {
    uint64_t end : 36;  /* Its text runs from the end of the name before to here. */
    uint64_t known : 1; /* A record, rule or claim has this id. */
    uint64_t link : 27; /* If so, the first such entry; if not, its queue of pending edges. */
};

struct names {
    SMALL_VEC(struct name) list;
    char *text;
    size_t text_capacity;
    struct table index;
};

/* The number of `text`, or NAME_NONE. Each call on one set takes the same seed. */
uint32_t names_find(const struct names *n, uint64_t seed, struct slice text);
/* The same, but adds a text that is missing. That moves every name and every text. */
uint32_t names_intern(struct names *n, uint64_t seed, struct slice text);
/* Makes room for that many more names, with that much text in all. */
void names_expect(struct names *n, size_t count, size_t bytes);
size_t names_bytes(const struct names *n);
void names_free(struct names *n);

static inline struct slice names_text(const struct names *n, uint32_t name)
{
    size_t start = name ? n->list.items[name - 1].end : 0;
    return (struct slice){n->text + start, (size_t)n->list.items[name].end - start};
}

#endif
