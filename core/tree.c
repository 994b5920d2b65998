#include "core/tree.h"

#include <assert.h>
#include <limits.h>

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
    if (count == 0)
        return hash_of("", 0);

    /* The roots of the complete subtrees so far, largest first: one for each set bit of the leaf count. */
    struct hash peaks[sizeof count * CHAR_BIT];
    size_t height = 0;
    for (size_t i = 0; i < count; i++) {
        struct hash root = leaves[i];
        for (size_t carry = i; height > 0 && (carry & 1); carry >>= 1)
            root = tree_node(&peaks[--height], &root);
        peaks[height++] = root;
    }
    struct hash root = peaks[--height];
    while (height > 0)
        root = tree_node(&peaks[--height], &root);
    return root;
}

static int byte_order(const void *a, const void *b)
{
    return memcmp(a, b, HASH_SIZE);
}

struct hash tree_sorted_node(const struct hash *a, const struct hash *b)
{
    bool swap = byte_order(a, b) > 0;
    const struct hash pair[] = {swap ? *b : *a, swap ? *a : *b};
    return hash_of(pair, sizeof pair);
}

void tree_sort(struct hash *hashes, size_t count)
{
    if (count > 1)
        qsort(hashes, count, sizeof *hashes, byte_order);
}

struct hash tree_sorted_root(struct hash *hashes, size_t count)
{
    assert(count > 0);
    tree_sort(hashes, count);
    while (count > 1) {
        size_t pairs = count / 2;
        for (size_t i = 0; i < pairs; i++)
            hashes[i] = tree_sorted_node(&hashes[2 * i], &hashes[2 * i + 1]);
        if (count % 2)
            hashes[pairs] = hashes[count - 1];
        count -= pairs;
    }
    return hashes[0];
}
