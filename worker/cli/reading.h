/* worker/cli/reading.h: what the commands that read an audit share: scope, paging and one snapshot. */
#ifndef WORKER_CLI_READING_H
#define WORKER_CLI_READING_H

#include "pg/query/read.h"
#include "worker/cli/common.h"
#include "worker/view/drawing.h"

extern const struct cli_option scope_options[];  /* --tenant, --layer and --all-tenants */
extern const struct cli_option page_options[];   /* --limit and --cursor */
extern const struct cli_option period_options[]; /* --since and --until */
extern const struct cli_option advisory_filter_options[];

MUST_CHECK bool reading_scope(const struct args *args, struct scope *scope, struct error *err);
MUST_CHECK bool reading_page(const struct args *args, struct page *page, struct error *err);
MUST_CHECK bool reading_period(const struct args *args, struct period *period, struct error *err);
/* Those options, the period, and a session as the first operand. */
MUST_CHECK bool reading_advisory_filter(const struct args *args, struct advisory_filter *filter,
                                        struct error *err);
/* A date, a time, or a duration before now. Leaves *instant as it is if the option was not given. */
MUST_CHECK bool reading_moment(const struct args *args, const char *name, int64_t *instant,
                               struct error *err);
/* Says on standard error how to get the next page, if there is one. */
void reading_more(const struct page *page);

struct reading {
    struct db *db;
    struct arena arena;
    struct audit audit;
    struct scope scope;
    bool json;
};

/* Reads the scope and --json, opens the audit, and begins a read-only snapshot. */
MUST_CHECK bool reading_open(struct reading *r, const struct args *args, struct error *err);
void reading_close(struct reading *r);
#define SCOPED_READING(name) __attribute__((cleanup(reading_close))) struct reading name = {0}

/* reading_more, or for people a line that there are no `things`, which names the scope. */
void reading_end_page(const struct reading *r, const struct page *page, const char *things);

/* The same after a page of advisories or their counts, with the exit status. Dismissed ones are no findings.
 */
enum status reading_end_advisories(struct reading *r, const struct advisory_filter *filter,
                                   const struct page *page, struct error *err);

/* Fails if the scope has no session of that name. */
MUST_CHECK bool reading_session(struct reading *r, const char *name, struct session_view *session,
                                struct error *err);
/* Fails with ERR_PRUNED if the session has lost its entries. */
MUST_CHECK bool reading_unpruned(const struct session_view *session, struct error *err);
/* Fails with ERR_NOT_FINALIZED if the session has no seal. */
MUST_CHECK bool reading_seal(struct reading *r, const struct session_view *session, struct seal_view *seal,
                             struct error *err);

#endif
