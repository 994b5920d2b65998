#include "core/base/arena.h"

#include <stdint.h>

#include "core/base/mem.h"

enum {
    BLOCK_MIN = 512,
    BLOCK_MAX = 256 * 1024,
};

struct arena_block {
    struct arena_block *next;
    size_t size;
    char bytes[];
};

static void add_block(struct arena *a, size_t needed)
{
    struct arena_block *block = a->spare;
    if (block && block->size >= needed) {
        a->spare = block->next;
    } else {
        size_t size = a->size < BLOCK_MIN ? BLOCK_MIN : a->size > BLOCK_MAX ? BLOCK_MAX : a->size;
        size = needed > size ? needed : size;
        block = mem_resize(NULL, 1, sizeof *block + size);
        block->size = size;
    }
    block->next = a->used;
    a->used = block;
    a->next = block->bytes;
    a->left = block->size;
    a->size += block->size;
}

void *arena_alloc(struct arena *a, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        abort();
    bytes = (bytes + 7) & ~(size_t)7;
    if (!a->next || bytes > a->left)
        add_block(a, bytes);
    void *memory = a->next;
    a->next += bytes;
    a->left -= bytes;
    return memory;
}

void arena_lend(struct arena *a, void *memory, size_t size)
{
    a->next = memory;
    a->left = a->size = size;
}

struct slice arena_copy(struct arena *a, struct slice s)
{
    if (!s.ptr)
        return s;
    return (struct slice){memcpy(arena_alloc(a, s.len, 1), s.ptr, s.len), s.len};
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void arena_reset(struct arena *a)
{
    /* Blocks that went unused since the last reset are given back, so one burst does not set the size. */
    free_blocks(a->spare);
    struct arena_block *spare = NULL;
    for (struct arena_block *block = a->used, *next; block; block = next) {
        next = block->next;
        if (block->size > BLOCK_MAX) {
            free(block);
        } else {
            block->next = spare;
            spare = block;
        }
    }
    *a = (struct arena){.spare = spare};
}

void arena_free(struct arena *a)
{
    free_blocks(a->used);
    free_blocks(a->spare);
    *a = (struct arena){0};
}
