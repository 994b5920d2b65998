#include "core/base/mem.h"

static void (*exhaustion_handler)(void);

static void *or_abort(void *memory)
{
    if (memory)
        return memory;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void mem_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void *mem_new(size_t count, size_t size)
{
    return or_abort(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *items, size_t count, size_t size)
{
    return or_abort(reallocarray(items, count ? count : 1, size ? size : 1));
}

char *mem_string(struct slice text)
{
    char *copy = mem_new(text.len + 1, 1);
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    return copy;
}

void *mem_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    size_t grown = *capacity + *capacity / 2 + 4;
    *capacity = grown > needed ? grown : needed;
    return mem_resize(items, *capacity, size);
}
