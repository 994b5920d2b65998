/* The commands that talk to Kafka: the load generator, the bare consumer and the latency probe. */
#include <librdkafka/rdkafka.h>
#include <stdio.h>

#include "schema/avro/encode.h"
#include "tests/bench/tool/load.h"
#include "tests/bench/tool/tool.h"
#include "worker/os/system.h"

enum {
    PATIENCE_MS = 60000,
    PROBE_FIRST_SESSION = 1 << 30, /* Apart from the sessions of any other load. */
};

static void on_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *context)
{
    (void)client, (void)context;
    if (message->err)
        die("cannot produce: %s", rd_kafka_err2str(message->err));
}

/* `settings` holds names and values in turn, and ends with NULL. */
static rd_kafka_t *open_client(rd_kafka_type_t type, const char *brokers, const char *const *settings)
{
    char why[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    bool ok = rd_kafka_conf_set(conf, "bootstrap.servers", brokers, why, sizeof why) == RD_KAFKA_CONF_OK;
    /* As Java's client does. Otherwise the probe would time its own small requests being held back. */
    ok = ok && rd_kafka_conf_set(conf, "socket.nagle.disable", "true", why, sizeof why) == RD_KAFKA_CONF_OK;
    for (; ok && *settings; settings += 2)
        ok = rd_kafka_conf_set(conf, settings[0], settings[1], why, sizeof why) == RD_KAFKA_CONF_OK;
    if (type == RD_KAFKA_PRODUCER)
        rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_t *client = ok ? rd_kafka_new(type, conf, why, sizeof why) : NULL;
    if (!client)
        die("cannot set up Kafka: %s", why);
    return client;
}

static int partitions_of(rd_kafka_t *client, rd_kafka_topic_t *topic)
{
    const struct rd_kafka_metadata *metadata;
    if (rd_kafka_metadata(client, 0, topic, &metadata, PATIENCE_MS) || metadata->topics[0].err)
        die("cannot find the topic %s", rd_kafka_topic_name(topic));
    int count = metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return count;
}

/* Reads every partition from its start. */
static rd_kafka_t *open_reader(const char *brokers, const char *name)
{
    static const char *const settings[] = {
        "group.id", "bench-reader", "enable.auto.commit", "false", "check.crcs", "true", NULL};
    rd_kafka_t *client = open_client(RD_KAFKA_CONSUMER, brokers, settings);
    rd_kafka_poll_set_consumer(client);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);
    rd_kafka_topic_partition_list_t *all = rd_kafka_topic_partition_list_new(0);
    for (int left = partitions_of(client, topic); left > 0; left--)
        rd_kafka_topic_partition_list_add(all, name, left - 1)->offset = 0;
    if (rd_kafka_assign(client, all))
        die("cannot read %s", name);
    rd_kafka_topic_partition_list_destroy(all);
    rd_kafka_topic_destroy(topic);
    return client;
}

static rd_kafka_message_t *read_message(rd_kafka_t *reader, int timeout_ms)
{
    rd_kafka_message_t *message = rd_kafka_consumer_poll(reader, timeout_ms);
    if (message && message->err)
        die("cannot consume: %s", rd_kafka_message_errstr(message));
    return message;
}

static void close_reader(rd_kafka_t *reader)
{
    rd_kafka_consumer_close(reader);
    rd_kafka_destroy(reader);
}

struct sender {
    rd_kafka_t *client;
    rd_kafka_topic_t *topic;
    bool avro;
    uint64_t fingerprint;
    struct buf value;
};

static struct sender sender_open(const char *brokers, const char *topic, bool avro, const char *linger_ms)
{
    const char *const settings[] = {"partitioner", "murmur2_random", "enable.idempotence",         "true",
                                    "linger.ms",   linger_ms,        "delivery.report.only.error", "true",
                                    NULL};
    struct sender s = {.client = open_client(RD_KAFKA_PRODUCER, brokers, settings),
                       .avro = avro,
                       .fingerprint = builtin_fingerprint(BUILTIN_EVENT)};
    s.topic = rd_kafka_topic_new(s.client, topic, NULL);
    partitions_of(s.client, s.topic);
    return s;
}

static void sender_send(struct sender *s, const struct event *e)
{
    s->value.len = 0;
    if (s->avro) {
        encode_single_object_header(&s->value, s->fingerprint);
        encode_event(&s->value, e);
    } else {
        event_json(&s->value, e);
    }
    while (rd_kafka_produce(s->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, s->value.data, s->value.len,
                            e->session_id.ptr, e->session_id.len, NULL) != 0) {
        if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            die("cannot produce: %s", rd_kafka_err2str(rd_kafka_last_error()));
        rd_kafka_poll(s->client, 10);
    }
}

static void sender_close(struct sender *s)
{
    if (rd_kafka_flush(s->client, PATIENCE_MS))
        die("the broker did not take every message");
    rd_kafka_topic_destroy(s->topic);
    rd_kafka_destroy(s->client);
    buf_free(&s->value);
}

void command_produce(char **words)
{
    struct sender sender = sender_open(words[0], words[1], strcmp(words[2], "avro") == 0, "20");
    struct load *load =
        load_new((struct load_plan){number_of(words[3]), number_of(words[4]), USUAL_CYCLE_EVERY, 0});
    for (const struct load_item *item; (item = load_next(load));)
        sender_send(&sender, &item->event);
    load_free(load);
    sender_close(&sender);
}

void command_consume(char **words)
{
    rd_kafka_t *reader = open_reader(words[0], words[1]);
    uint32_t messages = number_of(words[2]);
    for (uint32_t done = 1; done <= messages; done++) {
        rd_kafka_message_t *message = read_message(reader, PATIENCE_MS);
        if (!message)
            die("the topic ended after %u messages", done - 1);
        hash_of(message->payload, message->len);
        rd_kafka_message_destroy(message);
        if (done % 16384 == 0 || done == messages)
            report_progress(done);
    }
    close_reader(reader);
}

/* An advisory's key is its session's id, which ends in the session's number. */
static uint32_t probe_session_of(const rd_kafka_message_t *advisory)
{
    char digits[9] = {0};
    if (advisory->key_len == UUID_SIZE)
        memcpy(digits, (const char *)advisory->key + UUID_SIZE - 8, 8);
    return (uint32_t)strtoul(digits, NULL, 16) - PROBE_FIRST_SESSION;
}

/* Prints the delay of each advisory in milliseconds. Every second session has a cycle, for enough samples. A
 * delay counts from when the closing record was due, so a probe that falls behind cannot hide a stall. */
void command_latency(char **words)
{
    struct load_plan plan = {number_of(words[3]), 1000, 2, PROBE_FIRST_SESSION};
    int64_t rate = number_of(words[4]);
    struct load_totals totals = load_totals(plan);
    int64_t *closed_at = mem_new(totals.sessions, sizeof *closed_at);
    struct load *load = load_new(plan);
    struct sender sender = sender_open(words[0], words[1], true, "5");
    rd_kafka_t *reader = open_reader(words[0], words[2]);

    const struct load_item *item = load_next(load);
    int64_t start = system_us(), due = start, sent = 0;
    while (item || totals.cycles > 0) {
        for (; item && due <= system_us(); item = load_next(load)) {
            if (item->closes_cycle)
                closed_at[item->session - plan.first_session] = due;
            sender_send(&sender, &item->event);
            sent += item->event.kind == EVENT_RECORD;
            due = start + sent * 1000000 / rate;
        }
        if (!item && system_us() > due + PATIENCE_MS * INT64_C(1000))
            die("%u advisories never came", totals.cycles);
        rd_kafka_message_t *advisory = read_message(reader, 1);
        if (!advisory)
            continue;
        uint32_t session = probe_session_of(advisory);
        if (session < totals.sessions && closed_at[session]) {
            printf("%.3f\n", (double)(system_us() - closed_at[session]) / 1000);
            closed_at[session] = 0;
            totals.cycles--;
        }
        rd_kafka_message_destroy(advisory);
    }
    close_reader(reader);
    sender_close(&sender);
    load_free(load);
    free(closed_at);
}
