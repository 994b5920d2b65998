#include "worker/run/replay_ranges.h"

#include <inttypes.h>

#include "core/base/instant.h"
#include "worker/kafka/admin.h"
#include "worker/os/log.h"

enum {
    TIMEOUT_MS = 10000,
};

/* An offset for this partition overrides one for all. */
static void start_at_offset(const struct replay_start *start, struct offset_range *range)
{
    int64_t offset = 0;
    bool named = false;
    for (size_t i = 0; i < start->offset_count; i++) {
        const struct start_offset *given = &start->offsets[i];
        if (given->partition >= 0 ? given->partition == range->partition : !named) {
            offset = given->offset;
            named = given->partition >= 0;
        }
    }
    range->from = offset > range->from ? offset : range->from;
}

static bool start_at_time(struct kafka *k, const char *topic, int64_t instant, struct offset_range *range,
                          struct error *err)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_t *wanted = rd_kafka_topic_partition_list_add(list, topic, range->partition);
    wanted->offset = instant;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(kafka_handle(k), list, TIMEOUT_MS);
    code = code ? code : wanted->err;
    int64_t start = wanted->offset < 0 ? range->until : wanted->offset; /* Negative if none is that recent. */
    range->from = start > range->from ? start : range->from;
    rd_kafka_topic_partition_list_destroy(list);
    return !code || kafka_explain(k, topic, code, err);
}

static bool start_at_oldest(struct kafka *k, const struct replay_source *old, struct offset_range *range,
                            struct error *err)
{
    int64_t low, high;
    rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(kafka_handle(k), old->topic, range->partition,
                                                                &low, &high, TIMEOUT_MS);
    if (code)
        return kafka_explain(k, old->topic, code, err);
    if (high < range->until)
        return error_set(err, ERROR_FATAL,
                         "partition %" PRId32 " ends at offset %" PRId64 ", but %s has read it to %" PRId64
                         ", so this is not the same topic; check -b, or use --from-db",
                         range->partition, high, old->name, range->until);
    range->from = low > range->from ? low : range->from;
    return true;
}

static bool is_compacted(struct kafka *k, const char *topic)
{
    SCOPED_BUF(policy);
    struct error why;
    if (admin_topic_setting(k, topic, "cleanup.policy", TIMEOUT_MS, &policy, &why))
        return strstr(buf_string(&policy), "compact") != NULL;
    log_warning("taking it that the topic is not compacted: %s", why.message);
    return false;
}

static bool plan(struct kafka *k, const struct replay_source *old, const struct replay_start *start,
                 struct offset_ranges *out, struct error *err)
{
    int32_t partitions;
    if (!kafka_partitions(k, old->topic, TIMEOUT_MS, &partitions, err))
        return error_prefix(err, "cannot read the topic again (--from-db does without it)");

    for (size_t i = 0; i < old->offsets->count; i++) {
        const struct partition_offset *m = &old->offsets->items[i];
        struct offset_range range = {m->partition, m->first, m->next};
        start_at_offset(start, &range);
        if (!start_at_oldest(k, old, &range, err) ||
            (start->instant != INSTANT_NONE && !start_at_time(k, old->topic, start->instant, &range, err)))
            return false;
        if (range.from < range.until)
            out->items[out->count++] = range;
    }
    out->compacted = is_compacted(k, old->topic);
    return true;
}

bool replay_ranges(const struct kafka_settings *kafka, const struct replay_source *old,
                   const struct replay_start *start, struct arena *arena, struct offset_ranges *out,
                   struct error *err)
{
    *out = (struct offset_ranges){.items = arena_alloc(arena, old->offsets->count + 1, sizeof *out->items)};
    struct kafka *k = kafka_open(kafka, &(struct kafka_plan){.type = RD_KAFKA_CONSUMER}, err);
    bool ok = k && plan(k, old, start, out, err);
    kafka_close(k);
    return ok;
}
