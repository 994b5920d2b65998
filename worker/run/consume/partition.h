/* worker/run/consume/partition.h: where a worker is in one partition, and whether it is still the same topic.
 *
 * Offsets alone cannot tell a topic from a later one of the same name. So reading always starts one message
 * early, at the anchor, and goes on only if that message is the one that was applied. The same is done after
 * any silence long enough for the topic to have been replaced. Where offsets were passed without any message,
 * the check is that there is still none just before the next offset. A lane only decides; the fetcher acts.
 */
#ifndef WORKER_RUN_CONSUME_PARTITION_H
#define WORKER_RUN_CONSUME_PARTITION_H

#include "pg/write/offsets.h"

/* Less than librdkafka's pause after a failed fetch, which a deleted topic causes. */
#define LANE_SILENCE_MS 400
/* A process that stands still makes no fetch that could fail, so for that a shorter time counts. */
#define LANE_STALL_MS 30
/* What the first answer to a fetch may take without being a silence, or a slow broker would never be
 * believed. */
#define LANE_FIRST_ANSWER_MS 5000

struct lane {
    int32_t partition;
    int64_t from, until;  /* Its span: OFFSET_NONE and INT64_MAX for all of it. */
    int64_t next;         /* The next offset to take; OFFSET_NONE before the first. */
    int64_t committed;    /* The stored `next`. */
    int64_t end;          /* On the broker, as last seen. */
    struct anchor anchor; /* The last message handed to the committer. */
    bool vacant;          /* There was none, and the anchor is an offset that no message may have. */
    bool gone;            /* The topic no longer has this partition; the lane only records the gap. */
    bool jumped;          /* Its gap is not yet handed over, so what is stored is of another time. */
    bool anchor_expired;  /* Retention has removed it. */

    bool fetching;   /* Its messages are wanted. */
    bool verifying;  /* The next one should be the anchor. */
    bool confirmed;  /* It has been heard from since it was placed, and was the right topic. */
    bool unanswered; /* Nothing has come since lane_start. */
    bool at_end, suspect;
    int64_t heard_ms, held_until_ms;
    unsigned holds; /* In a row. */
};

enum verdict {
    VERDICT_TAKE,
    VERDICT_DROP,
    VERDICT_RECHECK,  /* Make sure of the topic before taking this. */
    VERDICT_REFETCH,  /* Fetch again from lane_start. */
    VERDICT_REPLACED, /* The topic is not the one that was read. */
    VERDICT_EXPIRED,  /* Retention has passed the next offset. */
};

/* Puts it at its stored mark. */
void lane_place(struct lane *l, const struct partition_offset *stored);
/* Takes the anchor of a mark that it has reached. */
void lane_anchor(struct lane *l, const struct partition_offset *reached);
/* Goes on at `offset` with nothing before it, after a gap. */
void lane_jump(struct lane *l, int64_t offset);
/* The offset to fetch from, or OFFSET_NONE for the oldest. The caller must do so. */
int64_t lane_start(struct lane *l, int64_t now_ms);

/* Judges the offset of a message, or of the partition's end. `fingerprint` is the message's; it is needed
 * only where lane_wants_fingerprint says so. `compacted` says that the topic may lose its anchor. */
enum verdict lane_judge(struct lane *l, int64_t offset, const struct hash *fingerprint, bool compacted,
                        int64_t now_ms);

/* True if it has taken all that the broker had. Kafka says so only a fetch later. */
static inline bool lane_is_drained(const struct lane *l)
{
    return l->at_end || l->next >= l->end;
}

static inline bool lane_wants_fingerprint(const struct lane *l, int64_t offset)
{
    return l->verifying && offset == l->anchor.offset;
}

/* Judges the offsets that the broker has, from `low` up to `high`. */
enum verdict lane_judge_range(struct lane *l, int64_t low, int64_t high);

#endif
