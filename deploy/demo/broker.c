/* deploy/demo/broker.c: librdkafka's built-in broker, so that the demo needs no Java.
 *
 * Makes the topics named as arguments, prints its loopback address, and serves until it is told to end. */
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <signal.h>
#include <stdio.h>

static int fail(const char *why)
{
    fprintf(stderr, "cannot start the built-in broker: %s\n", why);
    return 2;
}

int main(int argc, char **argv)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    sigprocmask(SIG_BLOCK, &ending, NULL);

    /* The broker lives inside a client, which would warn that it has nothing to connect to. */
    char why[256];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    if (rd_kafka_conf_set(conf, "log_level", "3", why, sizeof why) != RD_KAFKA_CONF_OK)
        return fail(why);
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, why, sizeof why);
    if (!host)
        return fail(why);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(host, 1);
    if (!cluster)
        return fail("it could not listen on a loopback port");
    for (int i = 1; i < argc; i++) {
        rd_kafka_resp_err_t code = rd_kafka_mock_topic_create(cluster, argv[i], 1, 1);
        if (code)
            return fail(rd_kafka_err2str(code));
    }
    puts(rd_kafka_mock_cluster_bootstraps(cluster));
    fflush(stdout);

    int received;
    sigwait(&ending, &received);
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
    return 0;
}
