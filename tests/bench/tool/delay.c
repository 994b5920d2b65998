/* A loopback TCP proxy that adds a round-trip time, and limits no bandwidth. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/queue.h>
#include <unistd.h>

#include "core/base/mem.h"
#include "tests/bench/tool/tool.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"

enum {
    CHUNK_BYTES = 1 << 20,
    MOST_CHUNKS = 256,
};

struct chunk {
    STAILQ_ENTRY(chunk) next;
    int64_t due_us;
    size_t len;
    char bytes[];
};

struct direction {
    int from, to;
    int64_t delay_us;
};

static void *forward(void *context)
{
    struct direction d = *(struct direction *)context;
    free(context);
    STAILQ_HEAD(, chunk) queue = STAILQ_HEAD_INITIALIZER(queue);
    size_t queued = 0;
    for (bool open = true; open || queued;) {
        struct chunk *oldest = STAILQ_FIRST(&queue);
        int64_t wait_us = oldest ? oldest->due_us - system_us() : 1000000;
        if (oldest && wait_us <= 0) {
            (void)send(d.to, oldest->bytes, oldest->len, MSG_NOSIGNAL);
            STAILQ_REMOVE_HEAD(&queue, next);
            free(oldest);
            queued--;
            continue;
        }
        struct pollfd input = {.fd = open && queued < MOST_CHUNKS ? d.from : -1, .events = POLLIN};
        if (ppoll(&input, 1, &(struct timespec){wait_us / 1000000, wait_us % 1000000 * 1000}, NULL) <= 0)
            continue;
        struct chunk *c = mem_resize(NULL, 1, sizeof *c + CHUNK_BYTES);
        ssize_t len = read(d.from, c->bytes, CHUNK_BYTES);
        open = len > 0;
        c->len = open ? (size_t)len : 0;
        c->due_us = system_us() + d.delay_us;
        STAILQ_INSERT_TAIL(&queue, c, next);
        queued++;
    }
    shutdown(d.to, SHUT_WR);
    close(d.from);
    close(d.to);
    return NULL;
}

static void start_forwarding(int from, int to, int64_t delay_us)
{
    struct direction *d = mem_new(1, sizeof *d);
    *d = (struct direction){dup(from), dup(to), delay_us};
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    pthread_detach(thread_start("forward", forward, d));
}

/* Prints its own port, and serves until it is killed. */
void command_delay(char **words)
{
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}, server = own;
    server.sin_port = htons((uint16_t)number_of(words[0]));
    int64_t one_way_us = number_of(words[1]) * INT64_C(500);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&own, sizeof own) != 0 || listen(listener, 64) != 0 ||
        getsockname(listener, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0)
        die("cannot listen");
    report_progress(ntohs(own.sin_port));
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        int upstream = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(upstream, (struct sockaddr *)&server, sizeof server) == 0) {
            start_forwarding(client, upstream, one_way_us);
            start_forwarding(upstream, client, one_way_us);
        }
        close(upstream);
    }
}
