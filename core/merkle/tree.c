#include "core/merkle/tree.h"

#include <assert.h>

#include "core/merkle/merkle.h"

struct hash tree_node(const struct hash *left, const struct hash *right)
{
    const struct {
        uint8_t prefix;
        struct hash left, right;
    } node = {0x01, *left, *right};
    static_assert(sizeof node == 1 + 2 * HASH_SIZE, "a node has no padding");
    return hash_of(&node, sizeof node);
}

struct hash tree_log_root(const struct hash *leaves, size_t count)
{
    struct frontier f;
    f.size = f.peaks.count = 0;
    for (size_t i = 0; i < count; i++)
        frontier_add(&f, &leaves[i], NULL);
    return frontier_root(&f);
}

static int byte_order(const void *a, const void *b)
{
    return memcmp(a, b, HASH_SIZE);
}

struct hash tree_sorted_node(const struct hash *a, const struct hash *b)
{
    bool swap = byte_order(a, b) > 0;
    const struct hash pair[] = {*(swap ? b : a), *(swap ? a : b)};
    return hash_of(pair, sizeof pair);
}

void tree_sort(struct hash *hashes, size_t count)
{
    if (count > 1)
        qsort(hashes, count, sizeof *hashes, byte_order);
}

size_t tree_sorted_level(struct hash *level, size_t count)
{
    for (size_t i = 0; i < count; i += 2)
        level[i / 2] = i + 1 < count ? tree_sorted_node(&level[i], &level[i + 1]) : level[i];
    return (count + 1) / 2;
}

struct hash tree_sorted_root(struct hash *hashes, size_t count)
{
    assert(count > 0);
    tree_sort(hashes, count);
    while (count > 1)
        count = tree_sorted_level(hashes, count);
    return hashes[0];
}
