#include "worker/run/replay_ranges.h"

#include <inttypes.h>

#include "core/base/instant.h"
#include "core/merkle/note.h"
#include "core/base/text.h"
#include "worker/cli/reading.h"
#include "worker/kafka/admin.h"
#include "worker/os/log.h"

enum {
    PATIENCE_MS = 10000,
};

const struct option range_options[] = {
    {.name = "from-time", .value = "WHEN", .help = "start at this date or time, or this long ago (90m, 7d)"},
    {.name = "from-offset",
     .value = "[PARTITION:]N,...",
     .help = "start at this offset, in one partition or in all"},
    {0},
};

/* Raises *from to the offset that --from-offset gives a partition. One that names it beats one for all. */
static bool start_at_offset(struct slices given, int32_t partition, int64_t *from, struct error *err)
{
    int64_t start = 0;
    bool named = false;
    for (size_t i = 0; i < given.count; i++) {
        struct slice rest = given.items[i], prefix;
        bool has_prefix = note_cut(&rest, ':', &prefix);
        int64_t which = 0, offset;
        if ((has_prefix && !text_to_int(prefix, &which)) || !text_to_int(rest, &offset) || which < 0 ||
            offset < 0)
            return error_set(err, ERROR_INPUT, "--from-offset has %s; give an offset, or PARTITION:OFFSET",
                             text_quote(given.items[i]).text);
        if (has_prefix ? which == partition : !named) {
            start = offset;
            named = has_prefix;
        }
    }
    *from = start > *from ? start : *from;
    return true;
}

static bool start_at_time(struct kafka *k, const char *topic, int64_t instant, struct offset_range *range,
                          struct error *err)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_t *wanted = rd_kafka_topic_partition_list_add(list, topic, range->partition);
    wanted->offset = instant;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(kafka_handle(k), list, PATIENCE_MS);
    code = code ? code : wanted->err;
    int64_t start = wanted->offset < 0 ? range->until : wanted->offset; /* Negative if none is that recent. */
    range->from = start > range->from ? start : range->from;
    rd_kafka_topic_partition_list_destroy(list);
    return !code || kafka_explain(k, topic, code, err);
}

static bool start_at_oldest(struct kafka *k, const struct snapshot *old, struct offset_range *range, struct error *err)
{
    int64_t low, high;
    rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(kafka_handle(k), old->topic, range->partition,
                                                                &low, &high, PATIENCE_MS);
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
    if (admin_topic_setting(k, topic, "cleanup.policy", PATIENCE_MS, &policy, &why))
        return strstr(buf_string(&policy), "compact") != NULL;
    log_warning("taking it that the topic is not compacted: %s", why.message);
    return false;
}

static bool plan(struct kafka *k, const struct args *args, const struct snapshot *old, struct arena *arena,
                 struct offset_ranges *out, struct error *err)
{
    int64_t instant = INSTANT_NONE;
    int32_t partitions;
    struct slices offsets = args_list(args, "from-offset", arena);
    if (!reading_moment(args, "from-time", &instant, err) || !start_at_offset(offsets, 0, &(int64_t){0}, err))
        return false;
    if (!kafka_partitions(k, old->topic, PATIENCE_MS, &partitions, err))
        return error_prefix(err, "cannot read the topic again (--from-db does without it)");

    for (size_t i = 0; i < old->marks.count; i++) {
        const struct partition_offset *m = &old->marks.items[i];
        struct offset_range range = {m->partition, m->first, m->next};
        if (!start_at_oldest(k, old, &range, err) ||
            !start_at_offset(offsets, m->partition, &range.from, err) ||
            (instant != INSTANT_NONE && !start_at_time(k, old->topic, instant, &range, err)))
            return false;
        if (range.from < range.until)
            out->items[out->count++] = range;
    }
    out->compacted = is_compacted(k, old->topic);
    return true;
}

bool replay_ranges(const struct args *args, const struct snapshot *old, struct arena *arena, struct offset_ranges *out,
                struct error *err)
{
    *out = (struct offset_ranges){.items = arena_alloc(arena, old->marks.count + 1, sizeof *out->items)};
    struct kafka *k = kafka_open(args, &(struct kafka_plan){.type = RD_KAFKA_CONSUMER}, err);
    bool ok = k && plan(k, args, old, arena, out, err);
    kafka_close(k);
    return ok;
}
