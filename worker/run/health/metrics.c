#include "worker/run/health/metrics.h"

#include <inttypes.h>

#include "worker/os/thread.h"

static const double commit_bounds[] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                       0.25,  0.5,    1,     2.5,  5,     10};

struct witness_lag {
    const char *name;
    int64_t seals;
};

struct metrics {
    bool loops;
    struct guard guard; /* Over the rest. */
    double values[METRIC_COUNT];
    struct commit_stats total;
    uint64_t commits, commits_within[COUNT_OF(commit_bounds)];
    double commit_seconds;
    VEC(struct lag) lags;
    VEC(struct witness_lag) witnesses;
};

struct metrics *metrics_new(bool loops)
{
    struct metrics *m = mem_new(1, sizeof *m);
    m->loops = loops;
    guard_init(&m->guard);
    return m;
}

void metrics_free(struct metrics *m)
{
    guard_destroy(&m->guard);
    free(m->lags.items);
    free(m->witnesses.items);
    free(m);
}

void metrics_set(struct metrics *m, enum metric metric, double value)
{
    guard_lock(&m->guard);
    m->values[metric] = value;
    guard_unlock(&m->guard);
}

void metrics_count(struct metrics *m, enum metric metric)
{
    guard_lock(&m->guard);
    m->values[metric]++;
    guard_unlock(&m->guard);
}

void metrics_commit(struct metrics *m, const struct commit_stats *stats, int64_t took_us)
{
    double seconds = (double)took_us / 1e6;
    guard_lock(&m->guard);
    m->total.stored += stats->stored;
    m->total.redelivered += stats->redelivered;
    m->total.rejected += stats->rejected;
    m->total.seals += stats->seals;
    m->total.loaded += stats->loaded;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        m->total.advisories[i] += stats->advisories[i];
    m->commits++;
    m->commit_seconds += seconds;
    for (size_t i = 0; i < COUNT_OF(commit_bounds); i++)
        m->commits_within[i] += seconds <= commit_bounds[i];
    guard_unlock(&m->guard);
}

void metrics_lag(struct metrics *m, const struct lag *lags, size_t count)
{
    guard_lock(&m->guard);
    m->lags.count = 0;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(m->lags, lags[i]);
    guard_unlock(&m->guard);
}

void metrics_witness(struct metrics *m, size_t index, const char *name, int64_t lag)
{
    guard_lock(&m->guard);
    if (index == m->witnesses.count)
        VEC_PUSH(m->witnesses, (struct witness_lag){0});
    m->witnesses.items[index] = (struct witness_lag){name, lag};
    guard_unlock(&m->guard);
}

struct commit_stats metrics_total(struct metrics *m)
{
    guard_lock(&m->guard);
    struct commit_stats total = m->total;
    guard_unlock(&m->guard);
    return total;
}

static void add_heading(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void add_single(struct buf *out, const char *name, const char *help, double value)
{
    add_heading(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    buf_printf(out, "%s %.15g\n", name, value);
}

static void add_work(const struct metrics *m, struct buf *out)
{
    add_heading(out, "loopseal_events_total", "counter", "Events that this worker committed, by outcome.");
    buf_printf(out, "loopseal_events_total{outcome=\"stored\"} %" PRIu64 "\n", m->total.stored);
    buf_printf(out, "loopseal_events_total{outcome=\"redelivered\"} %" PRIu64 "\n", m->total.redelivered);
    buf_printf(out, "loopseal_events_total{outcome=\"rejected\"} %" PRIu64 "\n", m->total.rejected);
    add_heading(out, "loopseal_advisories_total", "counter", "Advisories raised, by check.");
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (check != CHECK_AGENT_LOOP || m->loops)
            buf_printf(out, "loopseal_advisories_total{check=\"%s\"} %" PRIu64 "\n", check_name(check),
                       m->total.advisories[check]);
    add_single(out, "loopseal_seals_total", "Sessions sealed.", (double)m->total.seals);
    add_single(out, "loopseal_cache_loaded_entries_total", "Entries read back into the cache.",
               (double)m->total.loaded);

    add_heading(out, "loopseal_commit_seconds", "histogram", "How long a batch's transaction took.");
    for (size_t i = 0; i < COUNT_OF(commit_bounds); i++)
        buf_printf(out, "loopseal_commit_seconds_bucket{le=\"%g\"} %" PRIu64 "\n", commit_bounds[i],
                   m->commits_within[i]);
    buf_printf(out, "loopseal_commit_seconds_bucket{le=\"+Inf\"} %" PRIu64 "\n", m->commits);
    buf_printf(out, "loopseal_commit_seconds_sum %.6f\n", m->commit_seconds);
    buf_printf(out, "loopseal_commit_seconds_count %" PRIu64 "\n", m->commits);

    add_heading(out, "loopseal_lag_messages", "gauge",
                "Offsets on the broker that are not yet committed, by partition.");
    for (size_t i = 0; i < m->lags.count; i++)
        buf_printf(out, "loopseal_lag_messages{partition=\"%" PRId32 "\"} %" PRId64 "\n",
                   m->lags.items[i].partition, m->lags.items[i].messages);
}

static void add_witnesses(const struct metrics *m, struct buf *out)
{
    add_heading(out, "loopseal_witness_lag", "gauge", "Seals that the witness has not cosigned.");
    for (size_t i = 0; i < m->witnesses.count; i++) {
        buf_text(out, "loopseal_witness_lag{witness=\"");
        for (const char *c = m->witnesses.items[i].name; *c; c++)
            buf_printf(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
        buf_printf(out, "\"} %" PRId64 "\n", m->witnesses.items[i].seals);
    }
}

void metrics_render(struct metrics *m, struct health *health, struct buf *out)
{
    static const struct {
        const char *name, *help;
    } singles[METRIC_COUNT] = {
        [METRIC_REBALANCES] = {"loopseal_rebalances_total", "Assignments received from the group."},
        [METRIC_GAPS] = {"loopseal_gaps_accepted_total", "Gaps in the topic passed under --accept-gap."},
        [METRIC_REWINDS] = {"loopseal_rewinds_total",
                            "Times that the stored offsets were not those expected."},
        [METRIC_PARTITIONS] = {"loopseal_assigned_partitions", "Partitions that this worker has."},
        [METRIC_CACHE_BYTES] = {"loopseal_cache_bytes", "Memory held by cached sessions."},
        [METRIC_CACHE_SESSIONS] = {"loopseal_cache_sessions", "Sessions in the cache."},
        [METRIC_LAG_SECONDS] = {"loopseal_lag_seconds",
                                "How long messages wait in the topic before they are stored."},
        [METRIC_OUTBOX_AGE] = {"loopseal_outbox_age_seconds",
                               "Age of the audit's oldest unpublished output."},
        [METRIC_LEDGER_SIZE] = {"loopseal_ledger_size", "Seals under the latest checkpoint seen."},
        [METRIC_LEDGER_DIVERGED] = {"loopseal_ledger_diverged",
                                    "1 if the ledger does not extend what was published."},
        [METRIC_LEDGER_FAILING] = {"loopseal_ledger_failing",
                                   "1 if the ledger could not be extended or published."},
    };
    guard_lock(&m->guard);
    add_work(m, out);
    add_witnesses(m, out);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        add_single(out, singles[i].name, singles[i].help, m->values[i]);
    guard_unlock(&m->guard);

    SCOPED_BUF(reasons);
    add_single(out, "loopseal_ready", "1 if /readyz answers 200.", health_ready(health, &reasons));
    add_heading(out, "loopseal_failing", "gauge", "1 for each part that is failing and being retried.");
    for (enum part part = 0; part < PART_COUNT; part++)
        buf_printf(out, "loopseal_failing{part=\"%s\"} %d\n", health_part_name(part),
                   health_failing(health, part));
    add_heading(out, "loopseal_build_info", "gauge", "The version of the program.");
    buf_text(out, "loopseal_build_info{version=\"" LOOPSEAL_VERSION "\"} 1\n");
}
