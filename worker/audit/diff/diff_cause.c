#include "worker/audit/diff/diff_cause.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/instant.h"

struct trace {
    struct hash leaf;
    struct origin origin;
    uint32_t position;
    enum event_kind kind;
};

struct traces {
    struct trace *items;
    size_t count, capacity;
};

/* The entries of one audit that the other lacks. */
struct surplus {
    uint32_t count[ABSENCE_AHEAD + 1];
    const struct trace *unexplained; /* The earliest. */
};

__attribute__((format(printf, 3, 4))) static void rule(struct judgement *j, enum verdict verdict,
                                                       const char *format, ...)
{
    j->verdict = verdict;
    va_list values;
    va_start(values, format);
    (void)vsnprintf(j->why, sizeof j->why, format, values);
    va_end(values);
}

static bool collect(void *context, const struct entry *e, struct error *err)
{
    (void)err;
    struct traces *t = context;
    VEC_PUSH(*t, (struct trace){e->event.leaf, e->origin, e->position, e->event.kind});
    return true;
}

static int by_leaf(const void *a, const void *b)
{
    return memcmp(&((const struct trace *)a)->leaf, &((const struct trace *)b)->leaf, HASH_SIZE);
}

static int by_origin(const void *a, const void *b)
{
    const struct origin *x = &((const struct trace *)a)->origin, *y = &((const struct trace *)b)->origin;
    if (x->partition != y->partition)
        return x->partition < y->partition ? -1 : 1;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

static void sort(struct traces *t, int (*order)(const void *, const void *))
{
    if (t->count)
        qsort(t->items, t->count, sizeof *t->items, order);
}

static const struct trace *find(const struct traces *t, const struct trace *like,
                                int (*order)(const void *, const void *))
{
    return t->count ? bsearch(like, t->items, t->count, sizeof *t->items, order) : NULL;
}

static bool same_source(const struct snapshot *sides)
{
    return !sides[0].topic || !sides[1].topic || strcmp(sides[0].topic, sides[1].topic) == 0;
}

static bool is_split(const struct census_item *const *items)
{
    return (items[0] && items[0]->row.split) || (items[1] && items[1]->row.split);
}

static bool same_root(const struct census_item *const *items)
{
    return items[0] && items[1] && items[0]->seal.v == items[1]->seal.v &&
           hash_equal(&items[0]->seal.root, &items[1]->seal.root);
}

/* Finds a message that the two read as different entries. Sorts by origin. */
static bool find_rewrite(const struct snapshot *sides, struct traces *t, struct judgement *j)
{
    sort(&t[0], by_origin);
    sort(&t[1], by_origin);
    for (size_t i = 0; i < t[0].count; i++) {
        const struct trace *a = &t[0].items[i], *b = find(&t[1], a, by_origin);
        if (b && !hash_equal(&a->leaf, &b->leaf)) {
            rule(j, VERDICT_TAMPERED,
                 "the message at partition %" PRId32 ", offset %" PRId64
                 " is one entry in %s (position %" PRIu32 ") and another in %s",
                 a->origin.partition, a->origin.offset, sides[0].name, a->position, sides[1].name);
            return true;
        }
    }
    return false;
}

/* Requires that both are sorted by leaf. */
static struct surplus find_surplus(const struct snapshot *sides, const struct traces *t, int own, bool split)
{
    struct surplus s = {0};
    for (size_t i = 0; i < t[own].count; i++) {
        const struct trace *e = &t[own].items[i];
        if (find(&t[!own], e, by_leaf))
            continue;
        enum absence why = snapshot_absence(&sides[!own], &e->origin);
        /* An audit cannot have an entry from beyond its own offsets, though a copy may run ahead of them. */
        if (why == ABSENCE_AHEAD && snapshot_absence(&sides[own], &e->origin) == ABSENCE_AHEAD &&
            !sides[own].replay.from_db)
            why = ABSENCE_UNEXPLAINED;
        /* Whether these two are accepted depends on what came before them. */
        if (why == ABSENCE_UNEXPLAINED && split && (e->kind == EVENT_START || e->kind == EVENT_FINALIZE))
            continue;
        s.count[why]++;
        if (why == ABSENCE_UNEXPLAINED && (!s.unexplained || e->position < s.unexplained->position))
            s.unexplained = e;
    }
    return s;
}

static void judge_order(const struct census_item *const *items, struct judgement *j)
{
    if (!is_split(items))
        rule(j, VERDICT_TAMPERED, "its entries are in another order from position %" PRIu32 " on",
             j->common + 1);
    else if (same_root(items))
        rule(j, VERDICT_REORDERED, "it is split over partitions, which were read in another order");
    else
        rule(j, VERDICT_DIFFERENT, "it is split over partitions, and another order sealed other records");
}

static void judge_entries(const struct snapshot *sides, const struct census_item *const *items,
                          struct traces *t, struct judgement *j)
{
    while (j->common < t[0].count && j->common < t[1].count &&
           by_leaf(&t[0].items[j->common], &t[1].items[j->common]) == 0)
        j->common++;
    if (items[0] && items[1] && j->common == t[0].count && j->common == t[1].count) {
        rule(j, VERDICT_TAMPERED,
             "its entries agree, but in one audit they are not those that were committed");
        return;
    }
    if (find_rewrite(sides, t, j))
        return;

    sort(&t[0], by_leaf);
    sort(&t[1], by_leaf);
    const struct surplus s[] = {find_surplus(sides, t, 0, is_split(items)),
                                find_surplus(sides, t, 1, is_split(items))};
    /* A cut comes first, since without its beginning a session accepts events that it rejected whole. */
    int own = s[0].count[ABSENCE_CUT] ? 0 : 1;
    if (!s[own].count[ABSENCE_CUT])
        own = s[0].unexplained || (!s[1].unexplained && s[0].count[ABSENCE_AHEAD]) ? 0 : 1;
    const char *other = sides[!own].name;
    const struct trace *lost = s[own].unexplained;
    j->lacking = !own;

    if (s[own].count[ABSENCE_CUT])
        rule(j, VERDICT_INCOMPLETE,
             "%s lacks %" PRIu32 " of its entries, cut by its start, retention or compaction", other,
             s[own].count[ABSENCE_CUT]);
    else if (lost && !items[!own])
        rule(j, VERDICT_MISSING, "it is not in %s, which has read past it", other);
    else if (lost)
        rule(j, VERDICT_TAMPERED,
             "%s lacks entry %" PRIu32 " of %s, though it has read past partition %" PRId32
             ", offset %" PRId64,
             other, lost->position, sides[own].name, lost->origin.partition, lost->origin.offset);
    else if (s[own].count[ABSENCE_AHEAD] && j->common == t[!own].count)
        rule(j, VERDICT_BEHIND, "%s has not read its last %" PRIu32 " entries", other,
             s[own].count[ABSENCE_AHEAD]);
    else if (s[own].count[ABSENCE_AHEAD] && is_split(items))
        rule(j, VERDICT_INCOMPLETE, "%s has not read %" PRIu32 " of its entries", other,
             s[own].count[ABSENCE_AHEAD]);
    else if (items[0] && items[1])
        judge_order(items, j);
    else
        rule(j, VERDICT_MISSING, "it is not in %s", sides[items[0] ? 1 : 0].name);
}

/* A pruned session has no entries to compare, and rejects the events that a replay stores as late. */
static void judge_pruned(const struct snapshot *sides, const struct census_item *const *items, int pruned,
                         struct judgement *j)
{
    const struct census_item *kept = items[!pruned];
    const struct seal *seal = &items[pruned]->seal;
    j->lacking = !pruned;
    if (kept && kept->seal.v && hash_equal(&kept->seal.log_root, &seal->log_root))
        j->common = seal->log_size;
    else if (is_split(items) && same_root(items))
        judge_order(items, j);
    else if (!kept || !kept->seal.v || kept->seal.log_size < seal->log_size)
        rule(j, VERDICT_INCOMPLETE, "it is pruned in %s, and %s does not have all of it", sides[pruned].name,
             sides[!pruned].name);
    else
        rule(j, is_split(items) ? VERDICT_DIFFERENT : VERDICT_TAMPERED,
             "it is pruned in %s, and its seal there has another log_root", sides[pruned].name);
}

static bool judge(const struct snapshot *sides, const struct census_item *const *items, struct judgement *j,
                  struct error *err)
{
    for (int i = 0; i < 2; i++) {
        if (items[i] && items[i]->row.pruned_at != INSTANT_NONE) {
            judge_pruned(sides, items, i, j);
            return true;
        }
    }
    struct traces t[2] = {{0}};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++)
        ok = !items[i] || entry_each(sides[i].db, items[i]->row.id, items[i]->row.summary.tenant,
                                     items[i]->row.summary.session_id, false, collect, &t[i], err);
    if (ok)
        judge_entries(sides, items, t, j);
    free(t[0].items);
    free(t[1].items);
    return ok;
}

bool judge_session(const struct snapshot sides[static 2], const struct census_item *const items[static 2],
                   struct judgement *out, struct error *err)
{
    out->verdict = VERDICT_SAME;
    out->lacking = items[0] ? 1 : 0;
    out->common = 0;
    out->why[0] = '\0';
    if (items[0] && items[1] &&
        memcmp(items[0]->row.summary.running_hash, items[1]->row.summary.running_hash, RUNNING_HASH_SIZE) ==
            0) {
        out->common = UINT32_MAX;
        return true;
    }
    if (same_source(sides))
        return judge(sides, items, out, err);
    if (items[0] && items[1])
        rule(out, VERDICT_DIFFERENT, "it has other entries, from another topic");
    else
        rule(out, VERDICT_MISSING, "it is not in %s", sides[out->lacking].name);
    return true;
}
