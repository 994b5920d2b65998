/* worker/kafka/group_consumer.h: a member of a consumer group that passes messages on, at least once. Nothing
 * is committed until the caller says that all it has polled was delivered. Not thread-safe.
 *
 * A caller that is stuck on a delivery need not poll. After max.poll.interval.ms its partitions go to other
 * members, which start from the last commit. */
#ifndef WORKER_KAFKA_GROUP_CONSUMER_H
#define WORKER_KAFKA_GROUP_CONSUMER_H

#include "worker/kafka/client.h"

struct group_consumer;

/* Subscribes to the topic, whose name it borrows. A new group starts at the oldest message, unless the user
 * sets auto.offset.reset. NULL on a bad setting. */
struct group_consumer *group_consumer_open(const struct kafka_settings *settings, const char *group,
                                           const char *topic, struct error *err);
/* Leaves the group, and commits nothing. Accepts NULL. */
void group_consumer_close(struct group_consumer *c);
struct kafka *group_consumer_client(const struct group_consumer *c);

/* Sets *message to the next message, valid until the next poll, or to NULL if none came in time. After
 * ERROR_RETRY, such as a missing topic or ACL, poll again. After ERROR_FATAL, do not commit. */
MUST_CHECK bool group_consumer_poll(struct group_consumer *c, int timeout_ms,
                                    const rd_kafka_message_t **message, struct error *err);

/* Commits every message polled so far, and waits for the answer. Costs nothing if there is none. After a
 * failure, which is ERROR_RETRY, go on: the next commit covers them, or they are delivered again. */
MUST_CHECK bool group_consumer_commit(struct group_consumer *c, struct error *err);

/* True while the group has given this member its partitions, which may be none. */
bool group_consumer_is_assigned(const struct group_consumer *c);
/* True if it is assigned, and the last thing polled from each of its partitions was the end. */
bool group_consumer_is_at_end(const struct group_consumer *c);

#endif
