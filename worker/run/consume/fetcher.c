#include "worker/run/consume/fetcher.h"

#include <inttypes.h>

#include "core/base/instant.h"
#include "core/base/text.h"
#include "pg/tables/rejection.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"

enum {
    ASK_MS = 2000,
};

bool fetcher_open(struct fetcher *in, const struct run_context *context, struct job *job, struct error *err)
{
    *in = (struct fetcher){.context = context, .job = job};
    return (in->codec = codec_open(&context->settings->codec, err)) &&
           consumer_open(&in->consumer, context, err);
}

void fetcher_close(struct fetcher *in)
{
    consumer_close(&in->consumer);
    codec_close(in->codec);
    free(in->partitions.items);
    free(in->offsets.items);
    buf_free(&in->headers);
}

/* Forgets all that was read ahead. The cache needs no such care: it is checked against each session's row. */
static void start_over(struct fetcher *in)
{
    batch_reset(&in->job->batch);
    in->epoch++;
    in->placed = false;
    in->refetch = in->partitions.count > 0;
    in->partitions.count = in->offsets.count = in->current = 0;
    health_report(in->context->health, PART_FETCH, NULL);
    health_report(in->context->health, PART_REGISTRY, NULL);
}

static void on_reassignment(struct fetcher *in)
{
    struct consumer *c = &in->consumer;
    c->reassigned = false;
    start_over(in);
    in->refetch = false;
    metrics_set(in->context->metrics, METRIC_PARTITIONS, c->owned->cnt);
    metrics_set(in->context->metrics, METRIC_REBALANCES, c->assignments);
    if (!c->settled)
        return;
    health_report(in->context->health, PART_GROUP, NULL);
    SCOPED_BUF(list);
    for (int i = 0; i < c->owned->cnt; i++)
        buf_printf(&list, "%s%" PRId32, i ? ", " : "", c->owned->elems[i].partition);
    log_info("assigned partitions: %s", list.len ? buf_string(&list) : "none");
}

static void add_item(struct fetcher *in, struct item *item)
{
    if (in->job->batch.items.count == 0)
        in->job->opened_ms = system_ms();
    batch_add(&in->job->batch, item);
}

static void add_marker(struct fetcher *in, const struct partition *l, enum item_kind kind, const char *why)
{
    struct item *item = batch_item(&in->job->batch);
    item->kind = kind;
    item->origin = (struct origin){l->partition, l->next, INSTANT_NONE};
    item->why = arena_copy(&in->job->batch.arena, slice_of(why));
    add_item(in, item);
}

/* Stops fetching the partition until fetcher_update_fetching starts it again. */
static void stop(struct fetcher *in, struct partition *l)
{
    l->fetching = false;
    in->refetch = true;
}

static void hold(struct fetcher *in, struct partition *l, enum part part, const struct error *why)
{
    stop(in, l);
    l->held_until_ms = system_ms() + thread_backoff_ms(++l->holds + 2);
    health_report(in->context->health, part, why);
}

static void release(struct fetcher *in, struct partition *l)
{
    l->holds = 0;
    for (size_t i = 0; i < in->partitions.count; i++)
        if (in->partitions.items[i].holds)
            return;
    health_report(in->context->health, PART_FETCH, NULL);
    health_report(in->context->health, PART_REGISTRY, NULL);
}

/* If the broker does not say, the partition is held and will meet the same question again. */
static bool ask_range(struct fetcher *in, struct partition *l, int64_t *low, int64_t *high)
{
    struct consumer *c = &in->consumer;
    rd_kafka_resp_err_t code =
        rd_kafka_query_watermark_offsets(c->handle, c->topic, l->partition, low, high, ASK_MS);
    if (code) {
        struct error why;
        kafka_explain(c->kafka, c->topic, code, &why);
        hold(in, l, PART_FETCH, &why);
    }
    return !code;
}

static bool cross_gap(struct fetcher *in, struct partition *l, const char *cause, struct error *err)
{
    struct quoted topic = text_quote(slice_of(in->consumer.topic));
    if (!in->context->settings->accept_gap)
        return error_set(
            err, ERROR_FATAL,
            "cannot go on from offset %" PRId64 " of partition %" PRId32 " of %s: %s. "
            "Check -b and -t. To go on from the oldest message and record the gap, run once with "
            "--accept-gap; to start afresh, name a new audit with -G",
            l->next, l->partition, topic.text, cause);
    int64_t low = 0, high;
    if (!l->gone && !ask_range(in, l, &low, &high))
        return true;
    log_warning("accepting a gap in partition %" PRId32 " of %s, from offset %" PRId64 " to %" PRId64 ": %s",
                l->partition, topic.text, l->next, low, cause);
    metrics_count(in->context->metrics, METRIC_GAPS);
    partition_skip_gap(l, low);
    add_marker(in, l, ITEM_GAP, cause);
    stop(in, l);
    return true;
}

/* Acts on any action but those about one message. */
static bool act_on(struct fetcher *in, struct partition *l, enum fetch_action action, struct error *err)
{
    if (action == FETCH_REPLACED)
        return cross_gap(
            in, l, "the topic was recreated or truncated, and no longer holds what was read from it", err);
    if (action == FETCH_EXPIRED)
        return cross_gap(in, l, "retention removed messages before they were read", err);
    stop(in, l);
    return true;
}

static bool check_range(struct fetcher *in, struct partition *l, struct error *err)
{
    int64_t low, high;
    return !ask_range(in, l, &low, &high) || act_on(in, l, partition_check_range(l, low, high), err);
}

static bool recheck(struct fetcher *in, struct partition *l, struct error *err)
{
    if (l->last_expired)
        return check_range(in, l, err);
    if (!consumer_seek(&in->consumer, l->partition, partition_start_fetch(l, system_ms())))
        stop(in, l);
    return true;
}

static struct slice key_of(const rd_kafka_message_t *m)
{
    return (struct slice){m->key, m->key_len};
}

static struct slice value_of(const rd_kafka_message_t *m)
{
    return (struct slice){m->payload, m->len};
}

static int64_t instant_of(const rd_kafka_message_t *m)
{
    return instant_or_none(rd_kafka_message_timestamp(m, NULL));
}

/* Returns the value of the last header that names the schema. */
static struct slice copy_headers(struct fetcher *in, const rd_kafka_message_t *m, struct item *item)
{
    struct arena *arena = &in->job->batch.arena;
    struct slice schema = {0};
    rd_kafka_headers_t *headers;
    if (rd_kafka_message_headers(m, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return schema;
    const char *name;
    const void *value;
    size_t len;
    in->headers.len = 0;
    for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &value, &len); i++) {
        rejection_add_header(&in->headers, slice_of(name), (struct slice){value, len});
        if (strcmp(name, "__value_schema_id") == 0)
            schema = arena_copy(arena, (struct slice){value, len});
    }
    item->headers = arena_copy(arena, buf_slice(&in->headers));
    return schema;
}

static bool take(struct fetcher *in, struct partition *l, const rd_kafka_message_t *m, struct error *err)
{
    struct batch *b = &in->job->batch;
    struct item *item = batch_item(b);
    /* The next message most likely follows this one in the fetched buffer, and will follow it in the arena.
     */
    mem_prefetch((uintptr_t)m->payload + m->len, m->len);
    mem_prefetch((uintptr_t)(item + 1) + m->len, sizeof *item + m->len);
    item->origin = (struct origin){l->partition, m->offset, instant_of(m)};
    item->key = arena_copy(&b->arena, key_of(m));
    item->value = arena_copy(&b->arena, value_of(m));
    struct message message = {item->key, item->value, copy_headers(in, m, item)};
    struct error why;
    if (decoder_read(codec_decoder(in->codec), &message, &b->arena, &item->event, &why)) {
        item->kind = ITEM_EVENT;
    } else if (why.code == ERROR_INPUT) {
        item->kind = ITEM_REJECTED;
        item->reject = why.reject;
        item->why = arena_copy(&b->arena, slice_of(why.message));
    } else if (why.code == ERROR_RETRY) {
        hold(in, l, PART_REGISTRY, &why);
        return true;
    } else {
        *err = why;
        return error_prefix(err, "partition %" PRId32 ", offset %" PRId64, l->partition, m->offset);
    }
    add_item(in, item);
    l->next = m->offset + 1;
    if (l->holds)
        release(in, l);
    return true;
}

/* A message, or the end of its partition. The offsets that no message has, such as the markers of
 * transactions, are passed at the end, so that the lag reaches 0. */
static bool on_offset(struct fetcher *in, struct partition *l, const rd_kafka_message_t *m, int64_t now,
                      struct error *err)
{
    bool end = m->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    struct hash fingerprint;
    bool printed = !end && partition_wants_fingerprint(l, m->offset);
    if (printed)
        fingerprint = job_fingerprint(instant_of(m), key_of(m), value_of(m));
    enum fetch_action action =
        partition_check_offset(l, m->offset, printed ? &fingerprint : NULL, in->compacted, now);
    if (action == FETCH_DROP)
        return true;
    if (action != FETCH_TAKE)
        return action == FETCH_RECHECK ? recheck(in, l, err) : act_on(in, l, action, err);
    if (!end && m->offset < l->until)
        return take(in, l, m, err);

    int64_t next = m->offset < l->until ? m->offset : l->until;
    if (next > l->next) {
        l->next = next;
        add_marker(in, l, ITEM_SKIP, NULL);
    }
    l->at_end = end;
    if (l->holds)
        release(in, l);
    if (l->next >= l->until)
        stop(in, l);
    return true;
}

static bool on_error(struct fetcher *in, struct partition *l, const rd_kafka_message_t *m, struct error *err)
{
    struct consumer *c = &in->consumer;
    char cause[512];
    if (rd_kafka_fatal_error(c->handle, cause, sizeof cause))
        return error_set(err, ERROR_FATAL, "the Kafka consumer cannot go on: %s", cause);
    if (l &&
        (m->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || m->err == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE))
        return check_range(in, l, err);
    struct error why;
    kafka_explain(c->kafka, c->topic, m->err, &why);
    if (l) {
        /* librdkafka would go on past messages that it cannot read. */
        error_prefix(&why, "partition %" PRId32, l->partition);
        hold(in, l, PART_FETCH, &why);
    } else if (m->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
               m->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        in->topic_in_doubt = true;
        health_report(in->context->health, PART_KAFKA, &why);
    } else if (m->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
        health_report(in->context->health, PART_GROUP, &why);
    } else if (m->partition < 0 || !m->rkt) {
        error_set(&why, ERROR_RETRY, "%s", rd_kafka_message_errstr(m));
        if (c->settled)
            log_warning("group: %s", why.message);
        else
            health_report(in->context->health, PART_GROUP, &why);
    }
    return true;
}

static struct partition *fetching_partition(struct fetcher *in, const rd_kafka_message_t *m)
{
    for (size_t tried = 0; m->rkt && tried < in->partitions.count; tried++) {
        struct partition *l = &in->partitions.items[in->current];
        if (l->partition == m->partition)
            return l->fetching ? l : NULL;
        in->current = (in->current + 1) % in->partitions.count;
    }
    return NULL;
}

bool fetcher_poll(struct fetcher *in, int timeout_ms, bool *idle, struct error *err)
{
    rd_kafka_message_t *m = rd_kafka_consumer_poll(in->consumer.handle, timeout_ms);
    if (in->consumer.reassigned)
        on_reassignment(in);
    int64_t now = system_ms();
    for (size_t i = 0; now - in->returned_ms > timeout_ms + PARTITION_STALL_MS && i < in->partitions.count;
         i++)
        in->partitions.items[i].suspect |= partition_is_drained(&in->partitions.items[i]);
    in->returned_ms = now;
    *idle = !m;
    if (!m)
        return true;

    /* Nothing from any partition: the broker was away, or this process was. */
    for (size_t i = 0; now - in->heard_ms > PARTITION_SILENCE_MS && i < in->partitions.count; i++)
        in->partitions.items[i].suspect = true;
    in->heard_ms = now;
    in->polled++;

    struct partition *l = fetching_partition(in, m);
    bool ok = m->err && m->err != RD_KAFKA_RESP_ERR__PARTITION_EOF ? on_error(in, l, m, err)
                                                                   : !l || on_offset(in, l, m, now, err);
    rd_kafka_message_destroy(m);
    return ok;
}

static bool is_wanted(const struct fetcher *in, const struct partition *l, int64_t now)
{
    return !in->suspended && l->next < l->until && now >= l->held_until_ms;
}

void fetcher_update_fetching(struct fetcher *in, int64_t now_ms)
{
    for (size_t i = 0; i < in->partitions.count; i++)
        in->refetch |= in->partitions.items[i].fetching != is_wanted(in, &in->partitions.items[i], now_ms);
    if (!in->refetch)
        return;
    SCOPED_PARTITIONS(wanted);
    for (size_t i = 0; i < in->partitions.count; i++) {
        struct partition *l = &in->partitions.items[i];
        l->fetching = is_wanted(in, l, now_ms);
        int64_t start = partition_start_fetch(l, now_ms);
        if (l->fetching)
            consumer_list(&in->consumer, wanted, l->partition,
                          start == OFFSET_NONE ? RD_KAFKA_OFFSET_BEGINNING : start);
    }
    struct error why;
    bool ok = consumer_fetch(&in->consumer, wanted, &why);
    for (size_t i = 0; !ok && i < in->partitions.count; i++)
        hold(in, &in->partitions.items[i], PART_FETCH, &why);
    in->refetch = false;
    in->heard_ms = now_ms;
}

void fetcher_suspend(struct fetcher *in, bool suspended)
{
    in->suspended = suspended;
    fetcher_update_fetching(in, system_ms());
}

struct job *fetcher_hand_over(struct fetcher *in, struct job *next)
{
    struct job *job = in->job;
    job->epoch = in->epoch;
    job->cluster_id = in->cluster_id;
    offsets_copy(&job->offsets, &in->offsets);
    job_advance(job, job->batch.items.items, job->batch.items.count, &in->offsets);
    for (size_t i = 0; i < in->partitions.count; i++) {
        struct partition *l = &in->partitions.items[i];
        l->gap_pending = false;
        /* One that waits for its last message must keep it, and catches up at a later hand-over. */
        if (!(l->fetching && l->verifying))
            partition_set_last(l, &in->offsets.items[i]);
    }
    in->handed_ms = system_ms();
    in->job = next;
    return job;
}

/* False for a partition that the plan leaves out. */
static bool span_of(const struct run_settings *plan, struct partition *l)
{
    for (size_t i = 0; i < plan->range_count; i++) {
        if (plan->ranges[i].partition == l->partition) {
            l->from = plan->ranges[i].from;
            l->until = plan->ranges[i].until;
            return true;
        }
    }
    return !plan->ranges;
}

/* No worker is given a partition that a recreated topic lacks, so the owner of the first answers for those.
 */
static bool place_vanished(struct fetcher *in, const struct partition_offsets *stored, struct error *err)
{
    const struct consumer *c = &in->consumer;
    if (in->context->settings->ranges || stored->count == 0 || c->owned->cnt == 0 ||
        c->owned->elems[0].partition != 0)
        return true;
    int32_t partitions = c->owned->elems[c->owned->cnt - 1].partition + 1;
    struct error why;
    if (stored->items[stored->count - 1].partition >= partitions &&
        !kafka_partitions(c->kafka, c->topic, ASK_MS, &partitions, &why)) {
        hold(in, &in->partitions.items[0], PART_KAFKA, &why);
        return true;
    }
    for (size_t i = 0; i < stored->count; i++) {
        const struct partition_offset *offset = &stored->items[i];
        if (offset->partition < partitions || offset->next == 0)
            continue;
        VEC_PUSH(in->partitions,
                 (struct partition){.partition = offset->partition, .next = offset->next, .gone = true});
        VEC_PUSH(in->offsets, *offset);
        if (!cross_gap(in, &in->partitions.items[in->partitions.count - 1],
                       "the topic was recreated with fewer partitions", err))
            return false;
    }
    return true;
}

static bool place(struct fetcher *in, const struct partition_offsets *stored, struct error *err)
{
    const rd_kafka_topic_partition_list_t *owned = in->consumer.owned;
    for (int i = 0; i < owned->cnt; i++) {
        struct partition partition = {
            .partition = owned->elems[i].partition, .from = OFFSET_NONE, .until = INT64_MAX};
        if (!span_of(in->context->settings, &partition))
            continue;
        struct partition_offset offset = offsets_find(stored, partition.partition);
        partition_init(&partition, &offset);
        VEC_PUSH(in->partitions, partition);
        VEC_PUSH(in->offsets, offset);
        if (offset.next != OFFSET_NONE && strcmp(offset.cluster_id, in->cluster_id) != 0 &&
            !cross_gap(in, &in->partitions.items[in->partitions.count - 1],
                       "this is another Kafka cluster than the one that was read", err))
            return false;
    }
    if (!place_vanished(in, stored, err))
        return false;
    in->placed = true;
    for (size_t i = 0; i < in->partitions.count; i++)
        in->placed &= in->partitions.items[i].holds == 0;
    /* A gap that could not be measured must not be read past. */
    if (!in->placed)
        start_over(in);
    fetcher_update_fetching(in, system_ms());
    return true;
}

bool fetcher_settle(struct fetcher *in, const struct job *job, struct error *err)
{
    in->handed_ms = 0;
    if (job->epoch != in->epoch)
        return true;
    if (!in->placed)
        return !job->refresh || place(in, &job->stored, err);
    if (job->stale || (job->refresh && !offsets_agree(&job->offsets, &job->stored))) {
        log_info("the stored offsets are not where this worker left them; going on from those");
        metrics_count(in->context->metrics, METRIC_REWINDS);
        start_over(in);
        return true;
    }
    for (size_t i = 0; i < in->partitions.count; i++)
        if (!in->partitions.items[i].gap_pending)
            in->partitions.items[i].committed = job->offsets.items[i].next;
    /* The partitions of vanished partitions come last, and are done once their gaps are stored. */
    for (const struct partition *l; in->partitions.count &&
                                    (l = &in->partitions.items[in->partitions.count - 1])->gone &&
                                    !l->gap_pending;) {
        in->offsets.count = --in->partitions.count;
        in->current = 0;
    }
    return true;
}
