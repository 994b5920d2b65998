#include "worker/run/shared/job.h"

#include <assert.h>
#include <stdio.h>

#include "pg/client/wire.h"

struct hash job_fingerprint(int64_t instant, struct slice key, struct slice value)
{
    SCOPED_BUF(fields);
    struct hash digest = hash_of(value.ptr, value.len);
    wire_instant(&fields, instant);
    wire_bytes(&fields, key);
    wire_hash(&fields, &digest);
    return hash_of(fields.data, fields.len);
}

/* `anchor` is the last item of the partition that is no skip, if there is one. */
static void move(struct partition_offset *m, const struct item *first, const struct item *last,
                 const struct item *anchor)
{
    if (m->next == OFFSET_NONE)
        m->first = first->origin.offset;
    m->next = last->origin.offset + (last->kind == ITEM_EVENT || last->kind == ITEM_REJECTED);
    if (anchor && anchor->kind == ITEM_GAP)
        m->last = (struct last_message){.offset = OFFSET_NONE};
    else if (anchor)
        m->last = (struct last_message){anchor->origin.offset,
                                        job_fingerprint(anchor->origin.instant, anchor->key, anchor->value)};
}

void job_advance(const struct job *job, const struct item_ref *refs, size_t count,
                 struct partition_offsets *offsets)
{
    struct {
        const struct item *first, *last, *anchor;
    } *ends = mem_new(offsets->count, sizeof *ends);
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        const struct item_ref *ref = &refs[i];
        /* Messages come in long runs from one partition, so this seldom searches. */
        for (size_t tried = 0; offsets->items[at].partition != ref->partition; tried++) {
            assert(tried < offsets->count);
            at = (at + 1) % offsets->count;
        }
        ends[at].first = ends[at].first ? ends[at].first : ref->item;
        ends[at].last = ref->item;
        ends[at].anchor = ref->kind == ITEM_SKIP ? ends[at].anchor : ref->item;
    }
    for (size_t i = 0; i < offsets->count; i++) {
        if (ends[i].first) {
            move(&offsets->items[i], ends[i].first, ends[i].last, ends[i].anchor);
            (void)snprintf(offsets->items[i].cluster_id, sizeof offsets->items[i].cluster_id, "%s",
                           job->cluster_id);
        }
    }
    free(ends);
}

void offsets_copy(struct partition_offsets *to, const struct partition_offsets *from)
{
    to->count = 0;
    for (size_t i = 0; i < from->count; i++)
        VEC_PUSH(*to, from->items[i]);
}

void job_free(struct job *job)
{
    batch_free(&job->batch);
    free(job->offsets.items);
    free(job->stored.items);
}
