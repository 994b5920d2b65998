#include "core/merkle/merkle.h"

#include <assert.h>

#include "core/merkle/tree.h"

/* The largest power of two that is at most n, which is not 0. */
static uint64_t floor_power(uint64_t n)
{
    return UINT64_C(1) << (63 - __builtin_clzll(n));
}

/* Moves *at down to its child that holds `index`, and returns the other child. */
static struct range descend(struct range *at, uint64_t index)
{
    uint64_t middle = at->begin + floor_power(at->end - at->begin - 1);
    struct range left = {at->begin, middle}, right = {middle, at->end};
    *at = index < middle ? left : right;
    return index < middle ? right : left;
}

static void reverse(struct ranges *r)
{
    for (size_t i = 0; i < r->count / 2; i++) {
        struct range kept = r->items[i];
        r->items[i] = r->items[r->count - 1 - i];
        r->items[r->count - 1 - i] = kept;
    }
}

void merkle_plan_inclusion(uint64_t index, uint64_t size, struct ranges *out)
{
    assert(index < size && size <= INT64_MAX);
    out->count = 0;
    for (struct range at = {0, size}; at.end - at.begin > 1;)
        out->items[out->count++] = descend(&at, index);
    reverse(out);
}

void merkle_plan_consistency(uint64_t old_size, uint64_t size, struct ranges *out)
{
    assert(old_size > 0 && old_size <= size && size <= INT64_MAX);
    out->count = 0;
    struct range at = {0, size};
    while (at.end != old_size)
        out->items[out->count++] = descend(&at, old_size - 1);
    if (at.begin > 0) /* Otherwise this is the old root, which the verifier has. */
        out->items[out->count++] = at;
    reverse(out);
}

void merkle_split(struct range range, struct ranges *out)
{
    out->count = 0;
    while (range.begin < range.end) {
        uint64_t end = range.begin + floor_power(range.end - range.begin);
        out->items[out->count++] = (struct range){range.begin, end};
        range.begin = end;
    }
}

void merkle_path(const struct hash *leaves, const struct ranges *plan, struct path *out)
{
    out->count = plan->count;
    for (size_t i = 0; i < plan->count; i++) {
        struct range r = plan->items[i];
        out->hashes[i] = tree_log_root(leaves + r.begin, r.end - r.begin);
    }
}

bool merkle_includes(const struct hash *root, uint64_t size, const struct hash *leaf, uint64_t index,
                     const struct path *path)
{
    if (index >= size || size > INT64_MAX)
        return false;
    struct ranges plan;
    merkle_plan_inclusion(index, size, &plan);
    if (plan.count != path->count)
        return false;

    struct hash h = *leaf;
    for (size_t i = 0; i < plan.count; i++)
        h = plan.items[i].end <= index ? tree_node(&path->hashes[i], &h) : tree_node(&h, &path->hashes[i]);
    return hash_equal(&h, root);
}

bool merkle_extends(const struct hash *root, uint64_t size, const struct hash *old_root, uint64_t old_size,
                    const struct path *path)
{
    if (old_size == 0 || old_size > size || size > INT64_MAX)
        return false;
    struct ranges plan;
    merkle_plan_consistency(old_size, size, &plan);
    if (plan.count != path->count)
        return false;

    /* Both roots grow from the subtree that ends the old log. Hashes to its right enter only the new root. */
    bool listed = plan.count > 0 && plan.items[0].end == old_size;
    struct hash before = listed ? path->hashes[0] : *old_root, after = before;
    for (size_t i = listed; i < plan.count; i++) {
        if (plan.items[i].end < old_size) {
            before = tree_node(&path->hashes[i], &before);
            after = tree_node(&path->hashes[i], &after);
        } else {
            after = tree_node(&after, &path->hashes[i]);
        }
    }
    return hash_equal(&before, old_root) && hash_equal(&after, root);
}

void frontier_add(struct frontier *f, const struct hash *leaf, struct path *completed)
{
    assert(f->peaks.count == (size_t)__builtin_popcountll(f->size));
    struct hash h = *leaf;
    size_t level = 0;
    for (;; level++) {
        if (completed)
            completed->hashes[level] = h;
        if (!(f->size >> level & 1))
            break;
        h = tree_node(&f->peaks.hashes[--f->peaks.count], &h);
    }
    if (completed)
        completed->count = level + 1;
    f->peaks.hashes[f->peaks.count++] = h;
    f->size++;
}

struct hash frontier_root(const struct frontier *f)
{
    if (f->peaks.count == 0)
        return hash_of("", 0);
    struct hash h = f->peaks.hashes[f->peaks.count - 1];
    for (size_t i = f->peaks.count - 1; i-- > 0;)
        h = tree_node(&f->peaks.hashes[i], &h);
    return h;
}

bool merkle_sorted_path(struct hash *hashes, size_t count, const struct hash *leaf, size_t *index,
                        struct path *out)
{
    tree_sort(hashes, count);
    size_t at = count;
    while (at > 0 && !hash_equal(&hashes[at - 1], leaf))
        at--;
    if (at-- == 0)
        return false;

    *index = at;
    out->count = 0;
    for (; count > 1; count = tree_sorted_level(hashes, count), at /= 2)
        if ((at ^ 1) < count)
            out->hashes[out->count++] = hashes[at ^ 1];
    return true;
}

bool merkle_sorted_includes(const struct hash *root, const struct hash *leaf, const struct path *path)
{
    struct hash h = *leaf;
    for (size_t i = 0; i < path->count; i++)
        h = tree_sorted_node(&h, &path->hashes[i]);
    return hash_equal(&h, root);
}

const char *merkle_side(struct range sibling, uint64_t index)
{
    return sibling.end <= index ? "left" : "right";
}
