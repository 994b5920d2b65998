/* worker/notify/post.h: the advisories that the next post stands for, in bounded memory, and its body. */
#ifndef WORKER_NOTIFY_POST_H
#define WORKER_NOTIFY_POST_H

#include "core/session/advisory.h"
#include "worker/notify/published_advisory.h"

enum {
    POST_SHOWN = 3,
};

/* Zero is empty. */
struct post {
    uint64_t count;
    uint64_t by_check[CHECK_COUNT + 1];          /* The last counts the checks of later releases. */
    struct published_advisory first[POST_SHOWN]; /* As many as `count` allows. */
    struct hash id; /* The idempotency key: a lone advisory's decision_hash, or a hash of them all. */
};

/* Takes the advisory. */
void post_add(struct post *p, struct published_advisory *a);
void post_clear(struct post *p);

/* Each appends a body. `page_url` may be NULL. */

/* Requires one advisory. It is given as on the topic, with the member `url` if there is a page. */
void post_json(struct buf *out, struct post *p, const char *page_url);
/* For Slack's incoming webhooks. Several advisories are summed up. */
void post_slack(struct buf *out, const struct post *p, const char *page_url);

#endif
