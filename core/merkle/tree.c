#include "core/merkle/tree.h"

#include <assert.h>
#include <endian.h>
#include <limits.h>

enum {
    FEW = 128, /* Hashes that are worked on in place or on the stack. A power of two. */
};

/* The input of an inner node's hash. Colibri's tree has no prefix. */
struct node {
    char prefix;
    struct hash left, right;
};
static_assert(sizeof(struct node) == 1 + 2 * HASH_SIZE, "a node has no padding");

static inline bool precedes(const struct hash *a, const struct hash *b)
{
    uint64_t x = be64toh(slice_load64((const char *)a)), y = be64toh(slice_load64((const char *)b));
    return x != y ? x < y : memcmp(a, b, HASH_SIZE) < 0;
}

static inline struct slice node_of(struct node *n, const struct hash *a, const struct hash *b, bool sorted)
{
    bool swap = sorted && precedes(b, a);
    *n = (struct node){0x01, *(swap ? b : a), *(swap ? a : b)};
    return slice_from((struct slice){&n->prefix, sizeof *n}, sorted);
}

static struct hash parent(const struct hash *a, const struct hash *b, bool sorted)
{
    struct slice input = node_of(&(struct node){0}, a, b, sorted);
    return hash_of(input.ptr, input.len);
}

/* Both trees pair the nodes of a level from the left, and pass an odd one up. Overwrites `level`. */
static struct hash reduce(struct hash *level, size_t count, bool sorted)
{
    for (; count > 1; count -= count / 2) {
        size_t i = 0;
        for (struct node nodes[2]; count - i >= 4; i += 4)
            hash_two(node_of(&nodes[0], &level[i], &level[i + 1], sorted),
                     node_of(&nodes[1], &level[i + 2], &level[i + 3], sorted), &level[i / 2]);
        for (; i < count; i += 2)
            level[i / 2] = i + 1 < count ? parent(&level[i], &level[i + 1], sorted) : level[i];
    }
    return level[0];
}

struct hash tree_node(const struct hash *left, const struct hash *right)
{
    return parent(left, right, false);
}

struct hash tree_log_root(const struct hash *leaves, size_t count)
{
    if (count == 0)
        return hash_of("", 0);

    /* The roots of the subtrees so far, largest first: one for each set bit of the number of runs. */
    struct hash peaks[sizeof count * CHAR_BIT], run[FEW];
    size_t height = 0;
    for (size_t at = 0; at < count; at += FEW) {
        size_t size = count - at < FEW ? count - at : FEW;
        struct hash root = reduce(memcpy(run, leaves + at, size * sizeof *run), size, false);
        for (size_t carry = at / FEW; height > 0 && (carry & 1); carry >>= 1)
            root = tree_node(&peaks[--height], &root);
        peaks[height++] = root;
    }
    struct hash root = peaks[--height];
    while (height > 0)
        root = tree_node(&peaks[--height], &root);
    return root;
}

struct hash tree_sorted_node(const struct hash *a, const struct hash *b)
{
    return parent(a, b, true);
}

static int byte_order(const void *a, const void *b)
{
    return precedes(b, a) - precedes(a, b);
}

void tree_sort(struct hash *hashes, size_t count)
{
    if (count > FEW) {
        qsort(hashes, count, sizeof *hashes, byte_order);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        struct hash moving = hashes[i];
        size_t at = i;
        for (; at > 0 && precedes(&moving, &hashes[at - 1]); at--)
            hashes[at] = hashes[at - 1];
        hashes[at] = moving;
    }
}

struct hash tree_sorted_root(struct hash *hashes, size_t count)
{
    assert(count > 0);
    tree_sort(hashes, count);
    return reduce(hashes, count, true);
}
