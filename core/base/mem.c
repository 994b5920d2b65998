#include "core/base/mem.h"

static void (*exhausted)(void);

static void *must(void *memory)
{
    if (memory)
        return memory;
    if (exhausted)
        exhausted();
    abort();
}

void mem_on_exhaustion(void (*last_words)(void))
{
    exhausted = last_words;
}

void *mem_new(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *items, size_t count, size_t size)
{
    return must(reallocarray(items, count ? count : 1, size ? size : 1));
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
