#include "worker/run/consume/partition.h"

void partition_set_last(struct partition *l, const struct partition_offset *reached)
{
    struct last_message last = reached->last;
    l->last_absent = last.offset == OFFSET_NONE && reached->next > 0 && reached->next > l->from;
    if (l->last_absent)
        last.offset = reached->next - 1;
    l->last_expired &= last.offset == l->last.offset;
    l->last = last;
}

void partition_init(struct partition *l, const struct partition_offset *stored)
{
    *l = (struct partition){
        .partition = l->partition,
        .from = l->from,
        .until = l->until,
        .next = stored->next,
        .committed = stored->next,
        .end = stored->next,
        .confirmed = stored->next >= l->until,
    };
    partition_set_last(l, stored);
}

void partition_skip_gap(struct partition *l, int64_t offset)
{
    l->next = offset;
    l->committed = OFFSET_NONE;
    l->gap_pending = true;
    l->last_expired = false;
    partition_set_last(l, &(struct partition_offset){.next = offset, .last.offset = OFFSET_NONE});
}

int64_t partition_start_fetch(struct partition *l, int64_t now_ms)
{
    l->verifying = l->last.offset != OFFSET_NONE && !l->last_expired;
    l->at_end = l->suspect = false;
    l->unanswered = true;
    l->heard_ms = now_ms;
    return l->verifying ? l->last.offset : l->next != OFFSET_NONE ? l->next : l->from;
}

enum fetch_action partition_check_offset(struct partition *l, int64_t offset, const struct hash *fingerprint,
                                         bool compacted, int64_t now_ms)
{
    int64_t waited = now_ms - l->heard_ms;
    bool silent = l->unanswered ? l->suspect && waited > PARTITION_FIRST_ANSWER_MS
                                : l->suspect || (l->at_end && waited > PARTITION_SILENCE_MS);
    l->heard_ms = now_ms;
    l->at_end = l->suspect = l->unanswered = false;
    if (l->verifying) {
        bool same = offset == l->last.offset ? fingerprint && hash_equal(fingerprint, &l->last.fingerprint)
                                             : offset > l->last.offset && (compacted || l->last_absent);
        if (!same)
            return FETCH_REPLACED;
        l->verifying = false;
    } else if (silent && l->last.offset != OFFSET_NONE) {
        return FETCH_RECHECK;
    }
    l->confirmed = true;
    return offset < l->next ? FETCH_DROP : FETCH_TAKE;
}

enum fetch_action partition_check_range(struct partition *l, int64_t low, int64_t high)
{
    if (l->next == OFFSET_NONE) {
        l->from = l->from < low ? OFFSET_NONE : l->from > high ? high : l->from;
        return FETCH_REFETCH;
    }
    if (high < l->next)
        return FETCH_REPLACED;
    if (low > l->next)
        return FETCH_EXPIRED;
    l->last_expired = l->last.offset != OFFSET_NONE && l->last.offset < low;
    return FETCH_REFETCH;
}
