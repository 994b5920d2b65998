/* worker/run/consume/consumer.h: a member of the audit's consumer group, which fetches only what it is told
 * to.
 *
 * Owning a partition and fetching it are kept apart: the group says what is owned, and the caller says what
 * to fetch and from where, once it knows the stored offsets. Nothing is ever paused or resumed. */
#ifndef WORKER_RUN_CONSUME_CONSUMER_H
#define WORKER_RUN_CONSUME_CONSUMER_H

#include "worker/kafka/client.h"
#include "worker/run/shared/context.h"

struct consumer {
    struct kafka *kafka;
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    const char *topic;
    rd_kafka_topic_partition_list_t *owned;
    bool reassigned; /* Set when `owned` changes, and nothing is being fetched then. The caller clears it. */
    bool settled;    /* The last rebalance event was an assignment. */
    unsigned assignments;
    bool subscribed;
};

/* *c must not move. Close it even after a failure. */
MUST_CHECK bool consumer_open(struct consumer *c, const struct run_context *context, struct error *err);
void consumer_close(struct consumer *c);

/* Joins the group, or joins it again. */
void consumer_subscribe(struct consumer *c);
/* Fetches these partitions from their offsets, and no others. What was fetched ahead is dropped. */
MUST_CHECK bool consumer_fetch(struct consumer *c, const rd_kafka_topic_partition_list_t *wanted,
                               struct error *err);
/* The same for one partition that is being fetched. */
MUST_CHECK bool consumer_seek(struct consumer *c, int32_t partition, int64_t offset);

/* Sets the offset of each partition to its end, short of any open transaction. */
MUST_CHECK bool consumer_ends(struct consumer *c, rd_kafka_topic_partition_list_t *partitions, int timeout_ms,
                              struct error *err);
/* The partition's end as the last fetch gave it, without asking. */
int64_t consumer_known_end(const struct consumer *c, int32_t partition, int64_t otherwise);
/* Restarts fetching that a full queue has stopped, where librdkafka would wait up to a second to. */
void consumer_wake_fetchers(struct consumer *c);

/* Adds a partition of the topic to a list. */
void consumer_list(const struct consumer *c, rd_kafka_topic_partition_list_t *list, int32_t partition,
                   int64_t offset);
void consumer_list_clear(rd_kafka_topic_partition_list_t **list);
#define SCOPED_PARTITIONS(name)                                                                              \
    __attribute__((cleanup(consumer_list_clear))) rd_kafka_topic_partition_list_t *name =                    \
        rd_kafka_topic_partition_list_new(8)

#endif
