#include "worker/run/consume/partition.h"

void lane_anchor(struct lane *l, const struct partition_offset *reached)
{
    struct anchor anchor = reached->anchor;
    l->vacant = anchor.offset == OFFSET_NONE && reached->next > 0 && reached->next > l->from;
    if (l->vacant)
        anchor.offset = reached->next - 1;
    l->anchor_expired &= anchor.offset == l->anchor.offset;
    l->anchor = anchor;
}

void lane_place(struct lane *l, const struct partition_offset *stored)
{
    *l = (struct lane){
        .partition = l->partition,
        .from = l->from,
        .until = l->until,
        .next = stored->next,
        .committed = stored->next,
        .end = stored->next,
        .confirmed = stored->next >= l->until,
    };
    lane_anchor(l, stored);
}

void lane_jump(struct lane *l, int64_t offset)
{
    l->next = offset;
    l->committed = OFFSET_NONE;
    l->jumped = true;
    l->anchor_expired = false;
    lane_anchor(l, &(struct partition_offset){.next = offset, .anchor.offset = OFFSET_NONE});
}

int64_t lane_start(struct lane *l, int64_t now_ms)
{
    l->verifying = l->anchor.offset != OFFSET_NONE && !l->anchor_expired;
    l->at_end = l->suspect = false;
    l->unanswered = true;
    l->heard_ms = now_ms;
    return l->verifying ? l->anchor.offset : l->next != OFFSET_NONE ? l->next : l->from;
}

enum verdict lane_judge(struct lane *l, int64_t offset, const struct hash *fingerprint, bool compacted,
                        int64_t now_ms)
{
    int64_t waited = now_ms - l->heard_ms;
    bool silent = l->unanswered ? l->suspect && waited > LANE_FIRST_ANSWER_MS
                                : l->suspect || (l->at_end && waited > LANE_SILENCE_MS);
    l->heard_ms = now_ms;
    l->at_end = l->suspect = l->unanswered = false;
    if (l->verifying) {
        bool same = offset == l->anchor.offset
                        ? fingerprint && hash_equal(fingerprint, &l->anchor.fingerprint)
                        : offset > l->anchor.offset && (compacted || l->vacant);
        if (!same)
            return VERDICT_REPLACED;
        l->verifying = false;
    } else if (silent && l->anchor.offset != OFFSET_NONE) {
        return VERDICT_RECHECK;
    }
    l->confirmed = true;
    return offset < l->next ? VERDICT_DROP : VERDICT_TAKE;
}

enum verdict lane_judge_range(struct lane *l, int64_t low, int64_t high)
{
    if (l->next == OFFSET_NONE) {
        l->from = l->from < low ? OFFSET_NONE : l->from > high ? high : l->from;
        return VERDICT_REFETCH;
    }
    if (high < l->next)
        return VERDICT_REPLACED;
    if (low > l->next)
        return VERDICT_EXPIRED;
    l->anchor_expired = l->anchor.offset != OFFSET_NONE && l->anchor.offset < low;
    return VERDICT_REFETCH;
}
