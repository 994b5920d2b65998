/* Kafka and the schema registry, as a worker's consumer sees them. */
#include <inttypes.h>

#include "tests/unit/simulation/world.h"
#include "tests/unit/support/draw.h"

void broker_produce(int32_t partition, size_t session)
{
    SCOPED_BUF(value);
    buf_printf(&value,
               "{\"session_id\":\"%zu\",\"id\":\"%" PRId32
               "-%zu\",\"type\":\"t\",\"task_id\":\"t\",\"agent_id\":%s,"
               "\"timestamp\":\"t\",\"content\":\"c\"}",
               session, partition, world.topic[partition].count, session < SESSIONS ? "\"a\"" : "null");
    VEC_PUSH(world.topic[partition], (struct stored_message){arena_copy(&world.arena, buf_slice(&value)), 0});
}

void broker_rebalance(size_t workers, int64_t delay_ms)
{
    for (struct worker *w = world.workers; w < world.workers + WORKERS; w++) {
        w->assigned = 0;
        w->assign_ms = world.now_ms + draw_below(&world.seed, (uint32_t)delay_ms + 1);
    }
    for (unsigned p = 0; p < PARTITIONS; p++)
        world.workers[draw_below(&world.seed, (uint32_t)workers)].assigned |= 1U << p;
}

FAKE(consumer_open);
bool fake_consumer_open(struct consumer *c, const struct run_context *context, struct error *err)
{
    (void)err;
    *c = (struct consumer){.topic = context->settings->kafka.topic,
                           .owned = rd_kafka_topic_partition_list_new(8)};
    return true;
}

FAKE(consumer_seek);
bool fake_consumer_seek(struct consumer *c, int32_t partition, int64_t offset)
{
    (void)c;
    world.worker->positions[partition].fetched = true;
    world.worker->positions[partition].told_end = false;
    world.worker->positions[partition].offset = offset == RD_KAFKA_OFFSET_BEGINNING ? 0 : offset;
    return true;
}

FAKE(consumer_fetch);
bool fake_consumer_fetch(struct consumer *c, const rd_kafka_topic_partition_list_t *wanted, struct error *err)
{
    (void)err;
    memset(world.worker->positions, 0, sizeof world.worker->positions);
    bool ok = true;
    for (int i = 0; i < wanted->cnt; i++)
        ok &= fake_consumer_seek(c, wanted->elems[i].partition, wanted->elems[i].offset);
    return ok;
}

FAKE(consumer_known_end);
int64_t fake_consumer_known_end(const struct consumer *c, int32_t partition, int64_t otherwise)
{
    (void)c;
    (void)otherwise;
    return (int64_t)world.topic[partition].count;
}

FAKE(kafka_partitions);
bool fake_kafka_partitions(struct kafka *k, const char *topic, int timeout_ms, int32_t *count,
                           struct error *err)
{
    (void)k;
    (void)topic;
    *count = PARTITIONS;
    if (world.now_ms >= world.broker_away_until)
        return true;
    world.now_ms += timeout_ms;
    return error_set(err, ERROR_RETRY, "no broker answers");
}

static void assign(struct worker *w)
{
    struct consumer *c = &w->loop.fetcher.assignment.consumer;
    memset(w->positions, 0, sizeof w->positions);
    while (c->owned->cnt)
        rd_kafka_topic_partition_list_del_by_idx(c->owned, 0);
    for (int32_t p = 0; p < PARTITIONS; p++)
        if (w->assigned >> p & 1)
            consumer_list(c, c->owned, p, RD_KAFKA_OFFSET_INVALID);
    c->reassigned = c->settled = true;
    w->assign_ms = 0;
}

static rd_kafka_message_t polled;

FAKE(rd_kafka_consumer_poll);
rd_kafka_message_t *fake_rd_kafka_consumer_poll(rd_kafka_t *handle, int timeout_ms)
{
    (void)handle;
    struct worker *w = world.worker;
    if (w->assign_ms && w->assign_ms <= world.now_ms) {
        assign(w);
        return NULL;
    }
    uint32_t first = draw_below(&world.seed, PARTITIONS);
    for (uint32_t i = 0; i < PARTITIONS && world.now_ms >= world.broker_away_until; i++) {
        int32_t p = (int32_t)((first + i) % PARTITIONS);
        bool at_end = w->positions[p].offset == (int64_t)world.topic[p].count;
        if (!w->positions[p].fetched || (at_end && w->positions[p].told_end))
            continue;
        struct slice value = at_end ? (struct slice){0} : world.topic[p].items[w->positions[p].offset].value;
        polled = (rd_kafka_message_t){.err = at_end ? RD_KAFKA_RESP_ERR__PARTITION_EOF : 0,
                                      .rkt = (rd_kafka_topic_t *)&world,
                                      .partition = p,
                                      .offset = w->positions[p].offset,
                                      .payload = (void *)value.ptr,
                                      .len = value.len};
        w->positions[p].told_end = at_end;
        w->positions[p].offset += !at_end;
        return &polled;
    }
    world.now_ms += timeout_ms;
    return NULL;
}

FAKE(rd_kafka_message_destroy);
void fake_rd_kafka_message_destroy(rd_kafka_message_t *m)
{
    (void)m;
}

FAKE(rd_kafka_message_timestamp);
int64_t fake_rd_kafka_message_timestamp(const rd_kafka_message_t *m, rd_kafka_timestamp_type_t *type)
{
    (void)type;
    return m->offset;
}

FAKE(rd_kafka_message_headers);
rd_kafka_resp_err_t fake_rd_kafka_message_headers(const rd_kafka_message_t *m, rd_kafka_headers_t **headers)
{
    (void)m;
    (void)headers;
    return RD_KAFKA_RESP_ERR__NOENT;
}

REAL(codec_decode);
FAKE(codec_decode);
bool fake_codec_decode(struct codec *c, const struct message *m, int64_t seen_ms, struct arena *arena,
                       struct event *out, struct error *err)
{
    return world.now_ms < world.registry_away_until[polled.partition]
               ? error_set(err, ERROR_RETRY, "the registry does not answer")
               : real_codec_decode(c, m, seen_ms, arena, out, err);
}
