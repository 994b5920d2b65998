/* worker/run/consume/partition.h: where a worker is in one partition, and whether it is still the same topic.
 *
 * Offsets alone cannot tell a topic from a later one of the same name. So reading always starts one message
 * early, at the last message, and goes on only if that message is the one that was applied. The same is done
 * after any silence long enough for the topic to have been replaced. Where offsets were passed without any
 * message, the check is that there is still none just before the next offset. A partition only decides; the
 * fetcher acts.
 */
#ifndef WORKER_RUN_CONSUME_PARTITION_H
#define WORKER_RUN_CONSUME_PARTITION_H

#include "pg/write/offsets.h"

/* Less than librdkafka's pause after a failed fetch, which a deleted topic causes. */
#define PARTITION_SILENCE_MS 400
/* A process that stands still makes no fetch that could fail, so for that a shorter time counts. */
#define PARTITION_STALL_MS 30
/* What the first answer to a fetch may take without being a silence, or a slow broker would never be
 * believed. */
#define PARTITION_FIRST_ANSWER_MS 5000

struct partition {
    int32_t partition;
    int64_t from, until;      /* Its span: OFFSET_NONE and INT64_MAX for all of it. */
    int64_t next;             /* The next offset to take; OFFSET_NONE before the first. */
    int64_t committed;        /* The stored `next`. */
    int64_t end;              /* On the broker, as last seen. */
    struct last_message last; /* The last message handed to the committer. */
    bool last_absent;  /* There was none, and the last message is an offset that no message may have. */
    bool gone;         /* The topic no longer has this partition; the partition only records the gap. */
    bool gap_pending;  /* Its gap is not yet handed over, so what is stored is of another time. */
    bool last_expired; /* Retention has removed it. */

    bool fetching;   /* Its messages are wanted. */
    bool verifying;  /* The next one should be the last message. */
    bool confirmed;  /* It has been heard from since it was placed, and was the right topic. */
    bool unanswered; /* Nothing has come since partition_start_fetch. */
    bool at_end, suspect;
    int64_t heard_ms, held_until_ms;
    unsigned holds; /* In a row. */
};

enum fetch_action {
    FETCH_TAKE,
    FETCH_DROP,
    FETCH_RECHECK,  /* Make sure of the topic before taking this. */
    FETCH_REFETCH,  /* Fetch again from partition_start_fetch. */
    FETCH_REPLACED, /* The topic is not the one that was read. */
    FETCH_EXPIRED,  /* Retention has passed the next offset. */
};

/* Puts it at its stored offset. */
void partition_init(struct partition *l, const struct partition_offset *stored);
/* Takes the last message of a offset that it has reached. */
void partition_set_last(struct partition *l, const struct partition_offset *reached);
/* Goes on at `offset` with nothing before it, after a gap. */
void partition_skip_gap(struct partition *l, int64_t offset);
/* The offset to fetch from, or OFFSET_NONE for the oldest. The caller must do so. */
int64_t partition_start_fetch(struct partition *l, int64_t now_ms);

/* Judges the offset of a message, or of the partition's end. `fingerprint` is the message's; it is needed
 * only where partition_wants_fingerprint says so. `compacted` says that the topic may lose its last message.
 */
enum fetch_action partition_check_offset(struct partition *l, int64_t offset, const struct hash *fingerprint,
                                         bool compacted, int64_t now_ms);

/* True if it has taken all that the broker had. Kafka says so only a fetch later. */
static inline bool partition_is_drained(const struct partition *l)
{
    return l->at_end || l->next >= l->end;
}

static inline bool partition_wants_fingerprint(const struct partition *l, int64_t offset)
{
    return l->verifying && offset == l->last.offset;
}

/* Judges the offsets that the broker has, from `low` up to `high`. */
enum fetch_action partition_check_range(struct partition *l, int64_t low, int64_t high);

#endif
