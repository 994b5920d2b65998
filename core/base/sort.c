/* Texts lie all over memory, so comparing two of them is two cache misses. This reads each eight bytes at a
 * time into a key beside it, sorts by key, and reads on only among those that tie. */
#include "core/base/sort.h"

#include "core/base/mem.h"

enum {
    KEY_BYTES = sizeof(uint64_t),
};

/* Items that agree in their first `depth` bytes. */
struct run {
    size_t start, end, depth;
};

static uint64_t key_at(struct slice text, size_t depth)
{
    uint64_t key = 0;
    for (size_t i = depth; i < depth + KEY_BYTES; i++)
        key = key << 8 | (i < text.len ? (unsigned char)text.ptr[i] : 0);
    return key;
}

static int key_order(const void *left, const void *right)
{
    uint64_t a = ((const struct sort_item *)left)->key;
    uint64_t b = ((const struct sort_item *)right)->key;
    return (a > b) - (a < b);
}

static void sort_run(struct sort_item *items, struct run run)
{
    bool sorted = true;
    for (size_t i = run.start; i < run.end; i++) {
        items[i].key = key_at(items[i].text, run.depth);
        sorted &= i == run.start || items[i - 1].key <= items[i].key;
    }
    if (!sorted)
        qsort(items + run.start, run.end - run.start, sizeof *items, key_order);
}

size_t sort_distinct(struct sort_item *items, size_t count)
{
    VEC(struct run) runs = {0};
    VEC_PUSH(runs, (struct run){0, count, 0});
    while (runs.count) {
        struct run run = runs.items[--runs.count];
        sort_run(items, run);
        for (size_t start = run.start, end = start; start < run.end; start = end) {
            while (end < run.end && items[end].key == items[start].key)
                end++;
            if (end - start > 1 && items[start].key != 0) {
                VEC_PUSH(runs, (struct run){start, end, run.depth + KEY_BYTES});
                continue;
            }
            /* These ended together, so they are one text. */
            for (size_t i = start + 1; i < end; i++)
                items[i].text.ptr = NULL;
        }
    }
    free(runs.items);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (items[i].text.ptr)
            items[kept++] = items[i];
    return kept;
}
