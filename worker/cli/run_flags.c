#include "worker/cli/run_flags.h"

#include <stdio.h>

#include "core/base/text.h"
#include "worker/cli/common.h"

const struct cli_option pipeline_options[] = {
    {.name = "cache-mb",
     .value = "N",
     .fallback = "256",
     .help = "the memory for cached sessions, in MiB; above 512, batches grow with it"},
    {.name = "db-connections",
     .value = "N",
     .fallback = "2",
     .help = "how many PostgreSQL connections share the partitions and the cache"},
    {.name = "accept-gap",
     .help =
         "go on from the oldest message, and record the gap, if the topic was recreated or retention has passed the stored offset"},
    {.name = "transaction-timeout",
     .value = "DURATION",
     .fallback = "15s",
     .help = "how long a frozen worker may hold its locks in PostgreSQL"},
    {.name = "listen", .value = "HOST:PORT", .help = "serve /healthz, /readyz and /metrics there"},
    {0},
};

const struct cli_option pipeline_topic_options[] = {
    {.name = "advisories-topic",
     .value = "TOPIC",
     .fallback = "advisories",
     .help = "the topic of advisories"},
    {.name = "seals-topic", .value = "TOPIC", .fallback = "seals", .help = "the topic of seals"},
    {.name = "checkpoints-topic",
     .value = "TOPIC",
     .fallback = "checkpoints",
     .help = "the topic of the ledger's checkpoints"},
    {.name = "rejected-topic",
     .value = "TOPIC",
     .help = "the topic of rejected events; if not given, that of events with .rejected added"},
    {.name = "create-topics", .help = "create the topics that are missing"},
    {.name = "partitions",
     .value = "N",
     .fallback = "12",
     .help = "how many partitions --create-topics gives the topic of events"},
    {0},
};

static bool check_topics(const struct run_settings *s, struct error *err)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const char *const *outputs = s->output_topics;
    const char *names[] = {s->kafka.topic, outputs[OUTPUT_ADVISORY], outputs[OUTPUT_SEAL],
                           outputs[OUTPUT_REJECTION], s->ledger.topic};
    for (size_t i = 0; i < (s->publish ? COUNT_OF(names) : 1); i++) {
        struct slice name = slice_of(names[i]);
        if (name.len == 0 || name.len > 249 || strspn(name.ptr, allowed) != name.len)
            return error_set(err, ERROR_FATAL,
                             "%s cannot name a topic; use up to 249 letters, digits, '.', '_' and '-'",
                             text_quote(name).text);
        if (i > 0 && slice_equal(name, slice_of(names[0])))
            return error_set(err, ERROR_FATAL,
                             "%s is the topic of events, so the worker would read its own outputs; "
                             "give them another topic",
                             text_quote(name).text);
    }
    return true;
}

static bool read_topics(const struct args *args, struct arena *arena, struct run_settings *s,
                        struct error *err)
{
    const char *rejected = args_text(args, "rejected-topic");
    if (!rejected) {
        size_t size = strlen(s->kafka.topic) + sizeof ".rejected";
        char *name = arena_alloc(arena, size, 1);
        (void)snprintf(name, size, "%s.rejected", s->kafka.topic);
        rejected = name;
    }
    s->output_topics[OUTPUT_ADVISORY] = args_text(args, "advisories-topic");
    s->output_topics[OUTPUT_SEAL] = args_text(args, "seals-topic");
    s->output_topics[OUTPUT_REJECTION] = rejected;
    s->ledger.topic = s->publish ? args_text(args, "checkpoints-topic") : NULL;
    int64_t partitions = 0;
    if (args_switch(args, "create-topics") && !args_int(args, "partitions", 1, 100000, &partitions, err))
        return false;
    s->create_partitions = (int32_t)partitions;
    return check_topics(s, err);
}

static bool read_limits(const struct args *args, struct run_settings *s, struct error *err)
{
    int64_t cache_mb = 0, connections = 1;
    if (!args_int(args, "cache-mb", 1, (int64_t)(SIZE_MAX >> 21 < 1 << 22 ? SIZE_MAX >> 21 : 1 << 22),
                  &cache_mb, err) ||
        !args_int(args, "db-connections", 1, 64, &connections, err) ||
        !args_duration(args, "transaction-timeout", &s->db.timeout_ms, err))
        return false;
    s->connections = (size_t)connections;
    s->cache_bytes = (size_t)cache_mb << 20;
    return (s->db.timeout_ms >= 1000 && s->db.timeout_ms <= 3600000) ||
           error_set(err, ERROR_FATAL, "--transaction-timeout must be from 1s to 1h");
}

bool flags_run(const struct args *args, const char *topic, struct arena *arena, struct run_settings *s,
               struct error *err)
{
    s->db = flags_database(args);
    s->listen = args_text(args, "listen");
    s->accept_gap = args_switch(args, "accept-gap");
    if (!flags_kafka(args, arena, &s->kafka, err) || !flags_codec(args, arena, &s->codec, err) ||
        !flags_ledger(args, arena, &s->ledger, err))
        return false;
    if (topic)
        s->kafka.topic = topic;
    return read_topics(args, arena, s, err) && read_limits(args, s, err);
}
