#include "worker/run/consume/partition.h"

void partition_set_last(struct partition *p, const struct partition_offset *reached)
{
    struct last_message last = reached->last;
    p->last_absent = last.offset == OFFSET_NONE && reached->next > 0 && reached->next > p->from;
    if (p->last_absent)
        last.offset = reached->next - 1;
    p->last_expired &= last.offset == p->last.offset;
    p->last = last;
}

void partition_init(struct partition *p, const struct partition_offset *stored)
{
    p->submitted = *stored;
    p->next = p->committed = p->end = stored->next;
    p->confirmed = stored->next >= p->until;
    partition_set_last(p, stored);
}

void partition_skip_gap(struct partition *p, int64_t offset)
{
    p->next = offset;
    p->committed = OFFSET_NONE;
    p->gap_pending = true;
    p->last_expired = false;
    partition_set_last(p, &(struct partition_offset){.next = offset, .last.offset = OFFSET_NONE});
}

int64_t partition_start_fetch(struct partition *p, int64_t now_ms)
{
    p->verifying = p->last.offset != OFFSET_NONE && !p->last_expired;
    p->at_end = p->suspect = false;
    p->unanswered = true;
    p->heard_ms = now_ms;
    return p->verifying ? p->last.offset : p->next != OFFSET_NONE ? p->next : p->from;
}

enum fetch_action partition_check_offset(struct partition *p, int64_t offset, const struct hash *fingerprint,
                                         bool compacted, int64_t now_ms)
{
    int64_t waited = now_ms - p->heard_ms;
    bool silent = p->unanswered ? p->suspect && waited > PARTITION_FIRST_ANSWER_MS
                                : p->suspect || (p->at_end && waited > PARTITION_SILENCE_MS);
    p->heard_ms = now_ms;
    p->at_end = p->suspect = p->unanswered = false;
    if (p->verifying) {
        bool same = offset == p->last.offset ? fingerprint && hash_equal(fingerprint, &p->last.fingerprint)
                                             : offset > p->last.offset && (compacted || p->last_absent);
        if (!same)
            return FETCH_REPLACED;
        p->verifying = false;
    } else if (silent && p->last.offset != OFFSET_NONE) {
        return FETCH_RECHECK;
    }
    p->confirmed = true;
    return offset < p->next ? FETCH_DROP : FETCH_TAKE;
}

enum fetch_action partition_check_range(struct partition *p, int64_t low, int64_t high)
{
    if (p->next == OFFSET_NONE) {
        p->from = p->from < low ? OFFSET_NONE : p->from > high ? high : p->from;
        return FETCH_REFETCH;
    }
    if (high < p->next)
        return FETCH_REPLACED;
    if (low > p->next)
        return FETCH_EXPIRED;
    p->last_expired = p->last.offset != OFFSET_NONE && p->last.offset < low;
    return FETCH_REFETCH;
}

int64_t partition_lag(const struct partition *p)
{
    int64_t lag = (p->end < p->until ? p->end : p->until) - (p->committed > 0 ? p->committed : 0);
    return lag > 0 ? lag : 0;
}

int64_t partition_lag_ms(struct partition *p, int64_t now_ms)
{
    bool caught_up = partition_lag(p) == 0;
    if (caught_up || p->awaited.offset <= 0 || p->committed >= p->awaited.offset) {
        p->last_wait_ms = caught_up || p->awaited.offset <= 0 ? 0 : now_ms - p->awaited.seen_ms;
        p->awaited = (struct end_sample){caught_up ? 0 : p->end, now_ms};
    }
    int64_t waited = now_ms - p->awaited.seen_ms;
    return waited > p->last_wait_ms ? waited : p->last_wait_ms;
}
