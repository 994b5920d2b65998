#include "core/base/names.h"

enum {
    TEXT_HEADROOM = 64, /* Spares a new session a reallocation for each of its first texts. */
};

static uint32_t find(const struct names *n, uint64_t hash, struct slice text)
{
    uint32_t name;
    for (struct table_probe p = table_probe(&n->index, hash); table_next(&p, &name);)
        if (slice_equal(names_text(n, name), text))
            return name;
    return NAME_NONE;
}

static size_t text_size(const struct names *n)
{
    return n->list.count ? n->list.items[n->list.count - 1].end : 0;
}

static void reserve_text(struct names *n, size_t size)
{
    if (!n->text || size > n->text_capacity) {
        n->text_capacity = size + size / 5 + TEXT_HEADROOM;
        n->text = mem_resize(n->text, n->text_capacity, 1);
    }
}

void names_expect(struct names *n, size_t count, size_t bytes)
{
    reserve_text(n, text_size(n) + bytes);
    SMALL_VEC_RESERVE(n->list, n->list.count + count);
    table_reserve(&n->index, n->list.count + count);
}

uint32_t names_find(const struct names *n, uint64_t seed, struct slice text)
{
    return find(n, table_hash(seed, text), text);
}

uint32_t names_intern(struct names *n, uint64_t seed, struct slice text)
{
    uint64_t hash = table_hash(seed, text);
    uint32_t name = find(n, hash, text);
    if (name != NAME_NONE)
        return name;

    name = n->list.count;
    size_t start = text_size(n), end = start + text.len;
    reserve_text(n, end);
    if (text.len)
        memcpy(n->text + start, text.ptr, text.len);
    SMALL_VEC_PUSH(n->list, (struct name){.end = end});
    table_add(&n->index, hash, name);
    return name;
}

size_t names_bytes(const struct names *n)
{
    return SMALL_VEC_BYTES(n->list) + heap_bytes(n->text_capacity) + heap_bytes(table_bytes(&n->index));
}

void names_free(struct names *n)
{
    free(n->list.items);
    free(n->text);
    table_free(&n->index);
    *n = (struct names){0};
}
