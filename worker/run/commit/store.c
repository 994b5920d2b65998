#include "worker/run/commit/store.h"

#include "core/base/instant.h"
#include "core/base/text.h"
#include "pg/tables/entry.h"
#include "pg/write/batch_write.h"
#include "worker/run/commit/session_cache.h"

enum {
    SEND_BYTES = 64 * 1024, /* The server copies one piece while the next is being made. */
    AHEAD = 2,
    WORTH_A_HINT = 4, /* Events of one session. */
    MAX_HINT = 1024,  /* Past this, growing step by step costs little, and redeliveries would waste much. */
    CACHED_ENTRY_BYTES = 320,
    MAX_LOAD = 500000, /* Entries read back in one transaction, unless one session has more. */
};

/* One session's part in the transaction. */
struct work {
    struct session_lock lock;
    const struct group *name;
    uint32_t slot;         /* In the cache; 0 for a pruned session, and once it is sealed. */
    uint32_t first_item;   /* Its earliest in the transaction. */
    uint32_t start, count; /* Its items, among store.order. */
    bool just_sealed;
};

/* An item to reject, and why. */
struct rejected_item {
    const struct item *item;
    enum reject reject;
    struct slice why;
};

struct store {
    struct db *db;
    struct store_options options;
    struct engine *engine;
    struct cache cache;

    /* These last for one transaction. */
    struct arena arena;
    struct work **by_group; /* NULL for a group that has no item in it. */
    struct work **works;
    size_t work_count;
    const struct item **order; /* The events, by session and then by arrival. */
    size_t order_count;
    VEC(struct rejected_item) rejected;
    struct writes writes;
    struct buf rows;
    struct commit_stats stats;
};

struct store *store_new(struct db *db, const struct store_options *options)
{
    struct store *s = mem_new(1, sizeof *s);
    s->db = db;
    s->options = *options;
    s->engine = engine_new(options->policy, options->seed);
    return s;
}

void store_free(struct store *s)
{
    if (!s)
        return;
    cache_free(&s->cache);
    engine_free(s->engine);
    arena_free(&s->arena);
    free(s->rejected.items);
    writes_free(&s->writes);
    buf_free(&s->rows);
    free(s);
}

void store_resize(struct store *s, size_t cache_bytes)
{
    if (cache_bytes < s->options.cache_bytes)
        cache_trim(&s->cache, cache_bytes);
    s->options.cache_bytes = cache_bytes;
}

size_t store_cached_bytes(const struct store *s)
{
    return s->cache.bytes;
}

size_t store_cached_sessions(const struct store *s)
{
    return s->cache.by_name.count;
}

static int by_name(const void *a, const void *b)
{
    const struct session_summary *x = &(*(struct session_lock *const *)a)->row.summary;
    const struct session_summary *y = &(*(struct session_lock *const *)b)->row.summary;
    int order = slice_compare(x->session_id, y->session_id);
    return order ? order : slice_compare(x->tenant, y->tenant);
}

static int by_row_id(const void *a, const void *b)
{
    int64_t x = (*(struct work *const *)a)->lock.row.id, y = (*(struct work *const *)b)->lock.row.id;
    return (x > y) - (x < y);
}

static int by_item(const void *a, const void *b)
{
    size_t x = ((const struct rejected_item *)a)->item->index,
           y = ((const struct rejected_item *)b)->item->index;
    return (x > y) - (x < y);
}

/* With the batch's copy of the name, which outlasts the cached session. */
static void name_row(struct work *w)
{
    w->lock.row.summary.tenant = w->name->tenant;
    w->lock.row.summary.session_id = w->name->session_id;
}

/* Leaves s->works in order of first item. */
static bool lock_sessions(struct store *s, const struct batch *b, const struct item_ref *refs, size_t count,
                          struct error *err)
{
    size_t groups = b->groups.count;
    struct session_lock **locks = arena_alloc(&s->arena, groups, sizeof(void *));
    s->works = arena_alloc(&s->arena, groups, sizeof(void *));
    s->by_group = memset(arena_alloc(&s->arena, groups, sizeof(void *)), 0, groups * sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        const struct item_ref *ref = &refs[i];
        if (ref->kind != ITEM_EVENT || s->by_group[ref->group])
            continue;
        struct work *w = arena_alloc(&s->arena, 1, sizeof *w);
        *w = (struct work){.name = &b->groups.items[ref->group], .first_item = (uint32_t)i};
        name_row(w);
        locks[s->work_count] = &w->lock;
        s->works[s->work_count++] = s->by_group[ref->group] = w;
    }
    qsort(locks, s->work_count, sizeof(void *), by_name);
    return s->work_count == 0 || writes_lock(s->db, locks, s->work_count, err);
}

static const struct session_summary *cached(const struct store *s, const struct work *w)
{
    return session_summary(cache_session(&s->cache, w->slot));
}

static bool is_current(const struct store *s, const struct work *w)
{
    const struct session_summary *have = cached(s, w), *want = &w->lock.row.summary;
    return have->entry_count == want->entry_count &&
           memcmp(have->running_hash, want->running_hash, sizeof have->running_hash) == 0;
}

static void start_afresh(struct store *s, struct work *w)
{
    cache_drop(&s->cache, w->slot);
    w->slot = cache_add(&s->cache, w->name, session_new(s->engine, w->name->tenant, w->name->session_id));
}

/* Gives each work a session that is current or shorter than its row, and ends the transaction before the
 * first one that would make it load too much. */
static void find_sessions(struct store *s, size_t *count)
{
    size_t budget = s->options.cache_bytes / 2 / CACHED_ENTRY_BYTES, lacking = 0;
    budget = budget < MAX_LOAD ? budget : MAX_LOAD;
    for (size_t i = 0; i < s->work_count; i++) {
        struct work *w = s->works[i];
        if (w->lock.row.pruned_at != INSTANT_NONE)
            continue;
        uint32_t stored = w->lock.row.summary.entry_count;
        w->slot = cache_find(&s->cache, w->name);
        bool usable = w->slot && (cached(s, w)->entry_count < stored || is_current(s, w));
        size_t missing = stored - (usable ? cached(s, w)->entry_count : 0);
        if (lacking > 0 && missing > 0 && lacking + missing > budget) {
            *count = w->first_item;
            s->work_count = i;
            return;
        }
        lacking += missing;
        if (!usable)
            start_afresh(s, w);
    }
}

struct loading {
    struct store *store;
    struct work **works; /* By row id, as their entries come. */
    size_t at, count;
};

static bool restore_entry(void *context, const struct entry *entry, struct error *err)
{
    struct loading *l = context;
    while (l->at < l->count && l->works[l->at]->lock.row.id != entry->session)
        l->at++;
    if (l->at == l->count)
        return error_set(err, ERROR_FATAL, "PostgreSQL returned the entries of sessions out of order");
    const struct work *w = l->works[l->at];
    if (cached(l->store, w)->entry_count < w->lock.row.summary.entry_count)
        session_restore(cache_session(&l->store->cache, w->slot), &entry->event);
    l->store->stats.loaded++;
    return true;
}

/* Appends to each session the entries that it lacks, all in one query. */
static bool load(struct loading *l, struct error *err)
{
    struct store *s = l->store;
    int64_t *ids = arena_alloc(&s->arena, l->count, sizeof *ids);
    int64_t *lengths = arena_alloc(&s->arena, l->count, sizeof *lengths);
    for (size_t i = 0; i < l->count; i++) {
        ids[i] = l->works[i]->lock.row.id;
        lengths[i] = cached(s, l->works[i])->entry_count;
    }
    l->at = 0;
    if (!entry_each_after(s->db, ids, lengths, l->count, restore_entry, l, err))
        return false;
    for (size_t i = 0; i < l->count; i++)
        session_resume(cache_session(&s->cache, l->works[i]->slot),
                       l->works[i]->lock.row.summary.advisory_counts);
    return true;
}

/* A session that still differs after its tail is loaded had another beginning, in a database that has been
 * restored since, and is loaded whole. If it differs then, its entries are not those that were stored. */
static bool catch_up(struct store *s, struct error *err)
{
    struct loading l = {.store = s, .works = arena_alloc(&s->arena, s->work_count, sizeof(void *))};
    for (int pass = 0;; pass++) {
        l.count = 0;
        for (size_t i = 0; i < s->work_count; i++)
            if (s->works[i]->slot && !is_current(s, s->works[i]))
                l.works[l.count++] = s->works[i];
        if (l.count == 0)
            return true;
        if (pass == 2)
            return error_set(err, ERROR_FATAL,
                             "the stored entries of session %s of tenant %s are not those that "
                             "were committed; run 'loopseal verify', and restore the database from a backup",
                             text_quote(l.works[0]->name->session_id).text,
                             text_quote(l.works[0]->name->tenant).text);
        for (size_t i = 0; pass == 1 && i < l.count; i++)
            start_afresh(s, l.works[i]);
        if (!load(&l, err))
            return false;
    }
}

/* A counting sort, which also sets aside what was rejected while decoding. */
static void order_items(struct store *s, const struct item_ref *refs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct item_ref *ref = &refs[i];
        if (ref->kind == ITEM_EVENT)
            s->by_group[ref->group]->count++;
        else if (ref->kind == ITEM_REJECTED)
            VEC_PUSH(s->rejected, (struct rejected_item){ref->item, ref->item->reject, ref->item->why});
    }
    uint32_t total = 0;
    for (size_t i = 0; i < s->work_count; i++) {
        s->works[i]->start = total;
        total += s->works[i]->count;
        s->works[i]->count = 0;
    }
    s->order_count = total;
    s->order = arena_alloc(&s->arena, total, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        const struct item_ref *ref = &refs[i];
        if (ref->kind == ITEM_EVENT) {
            struct work *w = s->by_group[ref->group];
            s->order[w->start + w->count++] = ref->item;
        }
    }
}

static void record_entry(struct store *s, struct work *w, const struct item *item,
                         const struct outcome *outcome)
{
    struct session_row *row = &w->lock.row;
    if (outcome->position == 1)
        row->partition = item->origin.partition;
    row->split |= item->origin.partition != row->partition;
    row->last_event_at = item->origin.instant;

    struct entry place;
    place.session = row->id;
    place.position = outcome->position;
    place.late = outcome->late;
    place.conflict = outcome->conflict;
    place.origin = item->origin;
    entry_write(&s->rows, &place, &item->event, s->options.keep_prose);
    s->stats.stored++;
    for (size_t i = 0; i < outcome->advisory_count; i++) {
        writes_advisory(&s->writes, row->id, &outcome->advisories[i]);
        s->stats.advisories[outcome->advisories[i].check]++;
    }
    if (outcome->seal) {
        writes_seal(&s->writes, row->id, outcome->seal);
        s->stats.seals++;
        w->just_sealed = true;
    }
}

static void apply_item(struct store *s, struct work *w, const struct item *item)
{
    struct outcome outcome;
    struct error why;
    bool accepted = w->slot ? session_apply(cache_session(&s->cache, w->slot), &item->event,
                                            item->origin.instant, &outcome, &why)
                            : error_reject(&why, REJECT_PRUNED,
                                           "session_id: the session was sealed and its entries "
                                           "were pruned, so it takes no more events; use a new session");
    if (!accepted)
        VEC_PUSH(s->rejected,
                 (struct rejected_item){item, why.reject, arena_copy(&s->arena, slice_of(why.message))});
    else if (w->slot && outcome.position)
        record_entry(s, w, item, &outcome);
    else
        s->stats.redelivered++;
}

/* The items were written a batch ago, in another order, so each is asked for before it is needed: first the
 * item, then the message that it points to. */
ALWAYS_INLINE void look_ahead(const struct store *s, size_t at)
{
    if (at + 2 * (size_t)AHEAD < s->order_count)
        mem_prefetch((uintptr_t)s->order[at + 2 * (size_t)AHEAD], sizeof(struct item));
    if (at + AHEAD < s->order_count) {
        const struct item *item = s->order[at + AHEAD];
        mem_prefetch((uintptr_t)item->value.ptr, item->value.len);
        __builtin_prefetch(item->event.refs.items);
    }
}

static bool apply_events(struct store *s, struct error *err)
{
    if (s->work_count == 0)
        return true;
    if (!entry_copy_start(s->db, err))
        return false;
    for (size_t i = 0; i < s->work_count; i++) {
        struct work *w = s->works[i];
        if (w->slot && w->count >= WORTH_A_HINT && w->count <= MAX_HINT)
            session_expect(cache_session(&s->cache, w->slot), w->count,
                           w->count * w->name->refs / w->name->events,
                           w->count * w->name->id_bytes / w->name->events);
        for (uint32_t j = w->start; j < w->start + w->count; j++) {
            look_ahead(s, j);
            apply_item(s, w, s->order[j]);
            if (s->rows.len >= SEND_BYTES && !db_copy_send(s->db, &s->rows, err))
                return false;
        }
        if (w->slot && !is_current(s, w)) {
            w->lock.row.summary = *cached(s, w);
            name_row(w);
            writes_session(&s->writes, &w->lock);
        }
        /* Few sessions are heard from after their seal, and those are loaded again. Now is the time to let
         * go, while the processor still holds the memory and the next session can use it. */
        if (w->just_sealed) {
            cache_drop(&s->cache, w->slot);
            w->slot = 0;
        }
    }
    return db_copy_send(s->db, &s->rows, err) && db_copy_finish(s->db, err);
}

static void write_rejections(struct store *s)
{
    if (s->rejected.count > 1)
        qsort(s->rejected.items, s->rejected.count, sizeof *s->rejected.items, by_item);
    for (size_t i = 0; i < s->rejected.count; i++) {
        const struct rejected_item *r = &s->rejected.items[i];
        const struct item *item = r->item;
        writes_rejection(&s->writes, &(struct rejection){
                                         .topic = slice_of(s->options.topic),
                                         .origin = item->origin,
                                         .code = slice_of(reject_name(r->reject)),
                                         .message = r->why,
                                         .tenant = item->event.tenant,
                                         .session_id = item->event.session_id,
                                         .key = item->key,
                                         .headers = item->headers,
                                         .payload = item->value,
                                         .withheld = !s->options.keep_prose,
                                     });
    }
    s->stats.rejected = s->rejected.count;
}

bool store_apply(struct store *s, const struct batch *b, const struct item_ref *refs, size_t *count,
                 struct commit_stats *stats, struct error *err)
{
    s->stats = (struct commit_stats){0};
    if (!lock_sessions(s, b, refs, *count, err))
        return false;
    find_sessions(s, count);
    /* In the order of the entries' index, which then grows page by page. */
    qsort(s->works, s->work_count, sizeof(void *), by_row_id);
    order_items(s, refs, *count);
    if (!catch_up(s, err) || !apply_events(s, err))
        return false;
    write_rejections(s);
    *stats = s->stats;
    return writes_store(&s->writes, s->db, s->options.publish, err);
}

void store_settle(struct store *s, bool committed)
{
    uint32_t largest = 0;
    size_t largest_bytes = 0;
    for (size_t i = 0; i < s->work_count; i++) {
        const struct work *w = s->works[i];
        if (!w->slot || !committed || cached(s, w)->entry_count == 0) {
            cache_drop(&s->cache, w->slot);
            continue;
        }
        cache_touch(&s->cache, w->slot);
        size_t bytes = session_bytes(cache_session(&s->cache, w->slot));
        if (bytes > largest_bytes) {
            largest = w->slot;
            largest_bytes = bytes;
        }
    }
    /* A session larger than the cache stays beside it, or each batch would load it again. */
    size_t limit = s->options.cache_bytes;
    if (largest)
        cache_touch(&s->cache, largest);
    cache_trim(&s->cache, largest_bytes > limit ? limit + largest_bytes : limit);

    arena_reset(&s->arena);
    writes_free(&s->writes);
    if (s->rows.capacity > 4 * (size_t)SEND_BYTES)
        buf_free(&s->rows);
    s->rows.len = s->work_count = s->rejected.count = 0;
}
