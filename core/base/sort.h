/* core/base/sort.h: sorts many texts into byte order. */
#ifndef CORE_BASE_SORT_H
#define CORE_BASE_SORT_H

#include <stdint.h>

#include "core/base/slice.h"

struct sort_item {
    struct slice text; /* Holds no NUL. */
    uint64_t key;      /* Working memory. */
    uint32_t tag;      /* The caller's. */
};

/* Sorts the items, keeps one of each text, and returns how many are left. */
size_t sort_distinct(struct sort_item *items, size_t count);

#endif
