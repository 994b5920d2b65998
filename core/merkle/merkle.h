/* core/merkle/merkle.h: proofs about the two trees of core/merkle/tree.h (RFC 6962, sections 2.1.1
 * and 2.1.2).
 *
 * A proof in a log is planned as the ranges of leaves whose roots it lists, so that one plan serves a log in
 * memory and a log in a database. Sizes are at most INT64_MAX. */
#ifndef CORE_MERKLE_MERKLE_H
#define CORE_MERKLE_MERKLE_H

#include "core/base/hash.h"

enum {
    MERKLE_MAX_PATH = 64,
};

/* The leaves [begin, end). */
struct range {
    uint64_t begin, end;
};

struct ranges {
    struct range items[MERKLE_MAX_PATH];
    size_t count;
};

/* From the bottom of the tree up. */
struct path {
    struct hash hashes[MERKLE_MAX_PATH];
    size_t count;
};

/* Requires index < size. */
void merkle_plan_inclusion(uint64_t index, uint64_t size, struct ranges *out);
/* Requires 0 < old_size <= size. */
void merkle_plan_consistency(uint64_t old_size, uint64_t size, struct ranges *out);
/* The complete subtrees that make up a range of a plan, or a whole log, largest first. */
void merkle_split(struct range range, struct ranges *out);
/* Carries out a plan on leaves in memory. O(leaves). */
void merkle_path(const struct hash *leaves, const struct ranges *plan, struct path *out);

/* These accept untrusted sizes and indexes. An old_size of 0 fails, since it would prove nothing. */
MUST_CHECK bool merkle_includes(const struct hash *root, uint64_t size, const struct hash *leaf,
                                uint64_t index, const struct path *path);
MUST_CHECK bool merkle_extends(const struct hash *root, uint64_t size, const struct hash *old_root,
                               uint64_t old_size, const struct path *path);

/* All that is needed to extend a log: the roots of merkle_split of it. Zero is an empty log. */
struct frontier {
    uint64_t size;
    struct path peaks;
};

/* Appends a leaf. If `completed` is not NULL, it gets the leaf and then the root of each complete subtree
 * that ends at it, smallest first. */
void frontier_add(struct frontier *f, const struct hash *leaf, struct path *completed);
struct hash frontier_root(const struct frontier *f);

/* The proof in Colibri's tree for the last occurrence of `leaf`, as merkletreejs gives it, and its *index in
 * sorted order. False if it is not among `hashes`, which are overwritten.
 *
 * Moving an odd node up gives the shape of RFC 6962, so merkle_plan_inclusion tells each sibling's side. */
MUST_CHECK bool merkle_sorted_path(struct hash *hashes, size_t count, const struct hash *leaf, size_t *index,
                                   struct path *out);
bool merkle_sorted_includes(const struct hash *root, const struct hash *leaf, const struct path *path);
/* "left" or "right": where a range of a plan lies from the leaf that the plan is for. */
const char *merkle_side(struct range sibling, uint64_t index);

#endif
