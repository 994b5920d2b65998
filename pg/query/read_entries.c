#include "core/base/instant.h"
#include "core/base/text.h"
#include "pg/query/listing.h"

/* What the entries of one layer may be seen to cite. Both lists are sorted. */
struct layer_index {
    struct arena arena;
    VEC(struct slice) ids, hashes; /* The ids include those of claims. */
};

struct entry_listing {
    const struct session_view *session;
    const struct layer_index *layer; /* NULL for the whole tenant. */
    EACH(struct entry_view);
    void *context;
};

static bool index_entry(void *context, const PGresult *result, struct error *err)
{
    (void)err;
    struct layer_index *index = context;
    struct row r = {.result = result};
    VEC_PUSH(index->ids, arena_copy(&index->arena, row_bytes(&r)));
    VEC_PUSH(index->ids, arena_copy(&index->arena, row_bytes(&r)));
    VEC_PUSH(index->hashes, arena_copy(&index->arena, row_bytes(&r)));
    return true;
}

static bool among(struct slice key, const struct slice *sorted, size_t count)
{
    return count && bsearch(&key, sorted, count, sizeof *sorted, slice_order);
}

static bool layer_index_read(struct db *db, const struct scope *scope, int64_t session,
                             struct layer_index *index, struct error *err)
{
    static const char sql[] = "SELECT e.id, 'claim:' || e.claim, coalesce(e.hash, e.digest) FROM entry e "
                              "WHERE e.session = $3 AND NOT e.conflict AND " SCOPE_ENTRY;
    struct params p = {0};
    scope_params(&p, scope);
    params_int(&p, session);
    bool ok = db_stream(db, "read a layer", sql, &p, index_entry, index, err);
    if (index->ids.count) {
        qsort(index->ids.items, index->ids.count, sizeof(struct slice), slice_order);
        qsort(index->hashes.items, index->hashes.count, sizeof(struct slice), slice_order);
    }
    return ok;
}

static void layer_index_free(struct layer_index *index)
{
    free(index->ids.items);
    free(index->hashes.items);
    arena_free(&index->arena);
}

/* A ref to an id that never came is hidden too, or a reader could tell it from a ref into another layer. */
static void hide_other_layers(struct entry_view *view, const struct layer_index *index, struct arena *arena)
{
    struct event *e = &view->entry.event;
    struct slice *refs = arena_alloc(arena, e->refs.count, sizeof *refs);
    size_t count = 0;
    for (size_t i = 0; i < e->refs.count; i++)
        if (among(e->refs.items[i], index->ids.items, index->ids.count))
            refs[count++] = e->refs.items[i];
    e->refs = (struct slices){refs, count};

    struct slice previous = {(const char *)e->prev_hash.bytes, HASH_SIZE};
    view->prev_hash_hidden =
        !hash_is_zero(&e->prev_hash) && !among(previous, index->hashes.items, index->hashes.count);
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
        hide_other_layers(&view, l->layer, arena);
    return l->each(l->context, &view, err);
}

#define LIST_ENTRIES(columns)                                                                                \
    "SELECT e.position, " columns " FROM entry e WHERE e.session = $5 AND e.position > $3 AND " SCOPE_ENTRY  \
    " AND (cardinality($6) = 0 OR e.id = ANY ($6) OR (NOT e.conflict AND 'claim:' || e.claim = ANY ($6))) "  \
    "ORDER BY e.position LIMIT nullif($4, 0)"

bool read_entries(struct db *db, const struct scope *scope, const struct session_view *session,
                  const struct entry_filter *filter, struct page *page, EACH(struct entry_view),
                  void *context, struct error *err)
{
    page->next = page->count = 0;
    for (size_t i = 0; i < filter->ids.count; i++)
        if (!listing_text("id", filter->ids.items[i], err))
            return false;
    if (session->pruned_at != INSTANT_NONE)
        return true;

    __attribute__((cleanup(layer_index_free))) struct layer_index layer = {0};
    if (scope->layer.ptr && !layer_index_read(db, scope, session->id, &layer, err))
        return false;
    struct params p = {0};
    listing_params(&p, scope, page);
    params_int(&p, session->id);
    params_texts(&p, filter->ids);
    const char *sql = filter->no_prose ? LIST_ENTRIES(ENTRY_COLUMNS_NO_PROSE) : LIST_ENTRIES(ENTRY_COLUMNS);
    struct entry_listing l = {session, scope->layer.ptr ? &layer : NULL, each, context};
    return listing_run(db, "list the entries", sql, &p, page, take_entry, &l, err);
}
