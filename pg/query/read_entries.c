#include "core/base/canonical_json.h"
#include "core/base/instant.h"
#include "core/base/text.h"
#include "pg/query/listing.h"

/* The ids, claims and hashes that one layer of a session holds: all that its entries may be seen to cite. */
struct holdings {
    struct arena arena;
    VEC(struct slice) ids, claims, hashes;
};

struct entry_listing {
    const struct session_view *session;
    const struct holdings *layer; /* NULL for the whole tenant. */
    bool (*each)(void *context, const struct entry_view *, struct error *);
    void *context;
};

static bool take_holding(void *context, const PGresult *result, struct error *err)
{
    (void)err;
    struct holdings *h = context;
    struct row r = {.result = result};
    struct slice id = row_bytes(&r), claim = row_bytes(&r), hash = row_bytes(&r);
    VEC_PUSH(h->ids, arena_copy(&h->arena, id));
    if (claim.ptr)
        VEC_PUSH(h->claims, arena_copy(&h->arena, claim));
    if (hash.ptr)
        VEC_PUSH(h->hashes, arena_copy(&h->arena, hash));
    return true;
}

static void sort(struct slice *items, size_t count)
{
    if (count)
        qsort(items, count, sizeof *items, slice_order);
}

static bool among(struct slice key, const struct slice *sorted, size_t count)
{
    return count && bsearch(&key, sorted, count, sizeof *sorted, slice_order);
}

static bool holdings_read(struct db *db, const struct scope *scope, int64_t session, struct holdings *h,
                          struct error *err)
{
    static const char sql[] = "SELECT e.id, e.claim, coalesce(e.hash, e.digest) FROM entry e "
                              "WHERE e.session = $3 AND NOT e.conflict AND " SCOPE_ENTRY;
    struct params p = {0};
    scope_params(&p, scope);
    params_int(&p, session);
    if (!db_stream(db, "read a layer", sql, &p, take_holding, h, err))
        return false;
    sort(h->ids.items, h->ids.count);
    sort(h->claims.items, h->claims.count);
    sort(h->hashes.items, h->hashes.count);
    return true;
}

static void holdings_free(struct holdings *h)
{
    free(h->ids.items);
    free(h->claims.items);
    free(h->hashes.items);
    arena_free(&h->arena);
}

static bool holds(const struct holdings *h, struct slice id)
{
    return slice_starts(id, CLAIM_PREFIX)
               ? among(slice_from(id, CLAIM_PREFIX.len), h->claims.items, h->claims.count)
               : among(id, h->ids.items, h->ids.count);
}

/* A ref to an id that never came goes too: to keep it would tell it from one into another layer. */
static void confine(struct entry_view *view, const struct holdings *h, struct arena *arena)
{
    struct event *e = &view->entry.event;
    struct slice *refs = arena_alloc(arena, e->refs.count, sizeof *refs);
    size_t count = 0;
    for (size_t i = 0; i < e->refs.count; i++)
        if (holds(h, e->refs.items[i]))
            refs[count++] = e->refs.items[i];
    e->refs = (struct slices){refs, count};

    struct slice previous = {(const char *)e->prev_hash.bytes, HASH_SIZE};
    view->prev_hash_hidden =
        !hash_is_zero(&e->prev_hash) && !among(previous, h->hashes.items, h->hashes.count);
    if (view->prev_hash_hidden)
        e->prev_hash = (struct hash){{0}};
    /* The leaf would confirm a guess at the hidden refs. */
    e->leaf = (struct hash){{0}};
    view->entry.origin.partition = -1;
    view->entry.origin.offset = -1;
}

static bool take_entry(void *context, struct row *r, struct arena *arena, struct error *err)
{
    const struct entry_listing *l = context;
    struct entry_view view = {.whole = !l->layer};
    if (!entry_read(r, arena, &view.entry))
        return error_set(err, ERROR_FATAL, "an entry of session %s is damaged; run 'loopseal verify'",
                         text_quote(l->session->session_id).text);
    view.entry.event.tenant = l->session->tenant;
    view.entry.event.session_id = l->session->session_id;
    if (l->layer)
        confine(&view, l->layer, arena);
    return l->each(l->context, &view, err);
}

#define LIST_ENTRIES(columns)                                                                                \
    "SELECT e.position, " columns " FROM entry e WHERE e.session = $5 AND e.position > $3 AND " SCOPE_ENTRY  \
    " AND (cardinality($6) = 0 OR e.id = ANY ($6) OR (NOT e.conflict AND 'claim:' || e.claim = ANY ($6))) "  \
    "ORDER BY e.position LIMIT nullif($4, 0)"

bool read_entries(struct db *db, const struct scope *scope, const struct session_view *session,
                  const struct entry_filter *filter, struct page *page,
                  bool (*each)(void *context, const struct entry_view *, struct error *), void *context,
                  struct error *err)
{
    page->next = page->count = 0;
    for (size_t i = 0; i < filter->ids.count; i++)
        if (!listing_text("id", filter->ids.items[i], err))
            return false;
    if (session->pruned_at != INSTANT_NONE)
        return true;

    __attribute__((cleanup(holdings_free))) struct holdings layer = {0};
    if (scope->layer.ptr && !holdings_read(db, scope, session->id, &layer, err))
        return false;
    struct params p = {0};
    listing_params(&p, scope, page);
    params_int(&p, session->id);
    params_texts(&p, filter->ids);
    const char *sql = filter->no_prose ? LIST_ENTRIES(ENTRY_COLUMNS_NO_PROSE) : LIST_ENTRIES(ENTRY_COLUMNS);
    struct entry_listing l = {session, scope->layer.ptr ? &layer : NULL, each, context};
    return listing_run(db, "list the entries", sql, &p, page, take_entry, &l, err);
}

static void hash_if(struct buf *out, const char *key, bool known, const struct hash *h)
{
    if (known)
        canonical_hash(out, key, h);
    else
        canonical_null(out, key);
}

static void int_if(struct buf *out, const char *key, bool known, int64_t value)
{
    if (known)
        canonical_int(out, key, value);
    else
        canonical_null(out, key);
}

static void record_members(struct buf *out, const struct entry_view *view)
{
    const struct event *e = &view->entry.event;
    canonical_text(out, "id", e->id);
    canonical_text(out, "type", e->type);
    canonical_text(out, "task_id", e->task_id);
    canonical_text(out, "agent_id", e->agent_id);
    canonical_text(out, "timestamp", e->timestamp);
    canonical_text(out, "layer", e->layer);
    canonical_text(out, "claim", e->claim);
    canonical_list(out, "refs", e->refs);
    canonical_text(out, "content", e->content);
    canonical_raw(out, "attributes", e->attributes.ptr ? e->attributes : SLICE("null"));
    canonical_hash(out, "digest", &e->digest);
    hash_if(out, "attributes_digest", e->has_attributes_digest, &e->attributes_digest);
    canonical_hash(out, "hash", &e->hash);
    hash_if(out, "prev_hash", !view->prev_hash_hidden, &e->prev_hash);
}

void entry_view_members(struct buf *out, const struct entry_view *view)
{
    const struct entry *entry = &view->entry;
    const struct event *e = &entry->event;
    canonical_text(out, "tenant", e->tenant);
    canonical_text(out, "session_id", e->session_id);
    canonical_int(out, "position", entry->position);
    canonical_text(out, "event", slice_of(event_kind_name(e->kind)));
    switch (e->kind) {
    case EVENT_RECORD:
        record_members(out, view);
        break;
    case EVENT_RULE:
        canonical_text(out, "id", e->id);
        canonical_text(out, "layer", e->layer);
        canonical_list(out, "refs", e->refs);
        break;
    case EVENT_START:
        canonical_text(out, "task_id", e->task_id);
        canonical_text(out, "timestamp", e->timestamp);
        canonical_text(out, "intent", e->content);
        hash_if(out, "intent_digest", e->has_digest, &e->digest);
        canonical_list(out, "profile", e->refs);
        break;
    case EVENT_FINALIZE:
        canonical_text(out, "timestamp", e->timestamp);
        int_if(out, "expected_records", e->expected_records > 0, e->expected_records);
        canonical_list(out, "required", e->refs);
        break;
    }
    canonical_bool(out, "late", entry->late);
    canonical_bool(out, "conflict", entry->conflict);
    hash_if(out, "leaf", view->whole, &e->leaf);
    int_if(out, "kafka_partition", view->whole, entry->origin.partition);
    int_if(out, "kafka_offset", view->whole, entry->origin.offset);
    canonical_instant(out, "kafka_time", entry->origin.instant);
}

struct running_hash {
    struct session *session;
    uint32_t through;
};

static bool restore_entry(void *context, const struct entry *entry, struct error *err)
{
    (void)err;
    const struct running_hash *f = context;
    if (f->through == 0 || entry->position <= f->through)
        session_restore(f->session, &entry->event);
    return true;
}

bool read_drawing(struct db *db, const struct scope *scope, const struct session_view *session,
                  struct engine *engine, uint32_t through, struct arena *arena, struct drawing *out,
                  struct error *err)
{
    /* Every layer is folded, since reach is a finding about the whole session. */
    struct running_hash f = {session_new(engine, session->tenant, session->session_id), through};
    bool ok =
        session->pruned_at != INSTANT_NONE ||
        entry_each(db, session->id, session->tenant, session->session_id, false, restore_entry, &f, err);
    if (ok)
        *out = drawing_of(f.session, scope->layer, arena);
    session_free(f.session);
    return ok;
}
