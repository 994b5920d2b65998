/* worker/audit/verify/hashes.c: an entry against its own hashes. The digest and the leaf cover different
 * fields, so which of them fail narrows down what was changed. */
#include "worker/audit/verify/verification.h"

static bool gives_leaf(const struct event *e, const struct hash *leaf, struct buf *scratch)
{
    struct hash found = event_leaf(e, scratch);
    return hash_equal(&found, leaf);
}

static void check_leaf(struct verification *v, const struct entry *entry, const struct hash *leaf,
                       struct buf *scratch)
{
    const struct event *stored = &entry->event;
    struct event fresh = *stored;
    event_digest_prose(&fresh, scratch);
    bool content_ok = fresh.has_digest == stored->has_digest && hash_equal(&fresh.digest, &stored->digest);
    bool attributes_ok = hash_equal(&fresh.attributes_digest, &stored->attributes_digest);
    uint32_t at = entry->position;

    if (hash_equal(leaf, &stored->leaf)) {
        if (!content_ok)
            verification_differ(v, "entry", at, "content", "it is not the text that the digest was taken of");
        if (!attributes_ok)
            verification_differ(v, "entry", at, "attributes",
                                "they are not those that the digest was taken of");
        return;
    }

    if (stored->kind == EVENT_RECORD && hash_equal(&stored->hash, &stored->digest))
        fresh.hash = fresh.digest;
    if (gives_leaf(&fresh, &stored->leaf, scratch))
        verification_differ(v, "entry", at, content_ok ? "attributes_digest" : "digest",
                            "it is not the one that the prose and the leaf agree on");
    else if (!content_ok && stored->kind == EVENT_RECORD)
        verification_differ(
            v, "entry", at, "leaf",
            "neither it nor the digest matches: id, prev_hash, task_id, timestamp or type was changed");
    else if (stored->content.ptr && stored->kind == EVENT_RECORD)
        verification_differ(
            v, "entry", at, "leaf",
            "it does not match, though the digest does: it was changed, or agent_id, claim, hash, "
            "layer, refs or the session's name was");
    else
        verification_differ(v, "entry", at, "leaf", "stored %s, but the entry's fields give %s",
                            hash_hex(&stored->leaf).text, hash_hex(leaf).text);
}

void verify_entry(struct verification *v, const PGresult *row, struct entry *entry, struct buf *scratch)
{
    const char *column = verify_query_irregular_column(row, entry, scratch);
    if (column)
        verification_differ(v, "entry", entry->position, column,
                            "it is not the stored form of the hashed value");
    struct hash leaf = event_leaf(&entry->event, scratch);
    check_leaf(v, entry, &leaf, scratch);
    entry->event.leaf = leaf;
}
