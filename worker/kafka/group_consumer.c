#include "worker/kafka/group_consumer.h"

#include <inttypes.h>

#include "core/base/mem.h"

struct group_consumer {
    struct kafka *client;
    const char *topic;
    rd_kafka_message_t *message;
    rd_kafka_topic_partition_list_t *unfinished; /* The assigned partitions that are not at their end. */
    bool assigned, uncommitted;
};

static void set_unfinished(struct group_consumer *c, int32_t partition, bool unfinished)
{
    rd_kafka_topic_partition_list_del(c->unfinished, c->topic, partition);
    if (unfinished)
        rd_kafka_topic_partition_list_add(c->unfinished, c->topic, partition);
}

static void on_rebalance(void *context, rd_kafka_resp_err_t what, rd_kafka_topic_partition_list_t *partitions)
{
    struct group_consumer *c = context;
    rd_kafka_t *handle = kafka_handle(c->client);
    bool gained = what == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    bool cooperative = slice_equal(slice_of(rd_kafka_rebalance_protocol(handle)), SLICE("COOPERATIVE"));
    for (int i = 0; i < partitions->cnt; i++)
        set_unfinished(c, partitions->elems[i].partition, gained);
    c->assigned = gained || (cooperative && !rd_kafka_assignment_lost(handle));
    if (!cooperative)
        rd_kafka_assign(handle, gained ? partitions : NULL);
    else
        rd_kafka_error_destroy(gained ? rd_kafka_incremental_assign(handle, partitions)
                                      : rd_kafka_incremental_unassign(handle, partitions));
}

struct group_consumer *group_consumer_open(const struct kafka_settings *settings, const char *group,
                                           const char *topic, struct error *err)
{
    const struct kafka_property properties[] = {
        {"group.id", group, true},
        {"enable.auto.offset.store", "true", true}, /* So a commit covers exactly what was polled. */
        {"enable.partition.eof", "true", true},
        {"auto.offset.reset", "earliest", false},
        {"heartbeat.interval.ms", "1000", false},
        {"topic.metadata.refresh.interval.ms", "10000", false}, /* How soon a new topic is found. */
        {0},
    };
    struct group_consumer *c = mem_new(1, sizeof *c);
    c->topic = topic;
    c->unfinished = rd_kafka_topic_partition_list_new(8);
    c->client =
        kafka_open(settings, &(struct kafka_plan){RD_KAFKA_CONSUMER, properties, NULL, on_rebalance, c}, err);
    if (c->client) {
        rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
        rd_kafka_topic_partition_list_add(topics, topic, RD_KAFKA_PARTITION_UA);
        rd_kafka_resp_err_t code = rd_kafka_subscribe(kafka_handle(c->client), topics);
        rd_kafka_topic_partition_list_destroy(topics);
        if (!code || kafka_explain(c->client, topic, code, err))
            return c;
    }
    group_consumer_close(c);
    return NULL;
}

void group_consumer_close(struct group_consumer *c)
{
    if (!c)
        return;
    if (c->message)
        rd_kafka_message_destroy(c->message);
    if (c->client)
        rd_kafka_consumer_close(kafka_handle(c->client));
    kafka_close(c->client);
    rd_kafka_topic_partition_list_destroy(c->unfinished);
    free(c);
}

struct kafka *group_consumer_client(const struct group_consumer *c)
{
    return c->client;
}

bool group_consumer_poll(struct group_consumer *c, int timeout_ms, const rd_kafka_message_t **message,
                         struct error *err)
{
    if (c->message)
        rd_kafka_message_destroy(c->message);
    const rd_kafka_message_t *m = c->message = rd_kafka_consumer_poll(kafka_handle(c->client), timeout_ms);
    *message = m && !m->err ? m : NULL;
    if (!m)
        return true;
    switch (m->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        set_unfinished(c, m->partition, !m->err);
        c->uncommitted = true;
        return true;
    /* librdkafka goes on past messages that it cannot read, and the next commit would lose them. */
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR__FATAL:
        return error_set(err, ERROR_FATAL, "cannot read partition %" PRId32 " of %s: %s", m->partition,
                         c->topic, rd_kafka_message_errstr(m));
    default:
        return kafka_explain(c->client, c->topic, m->err, err);
    }
}

bool group_consumer_commit(struct group_consumer *c, struct error *err)
{
    if (!c->uncommitted)
        return true;
    rd_kafka_resp_err_t code = rd_kafka_commit(kafka_handle(c->client), NULL, false);
    c->uncommitted = code && code != RD_KAFKA_RESP_ERR__NO_OFFSET;
    return !c->uncommitted || kafka_explain(c->client, c->topic, code, err) ||
           error_prefix(err, "cannot commit offsets");
}

bool group_consumer_is_assigned(const struct group_consumer *c)
{
    return c->assigned;
}

bool group_consumer_is_at_end(const struct group_consumer *c)
{
    return c->assigned && c->unfinished->cnt == 0;
}
