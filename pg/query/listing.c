#include "pg/query/listing.h"

#include "core/base/instant.h"
#include "core/base/text.h"

struct listing {
    struct page *page;
    int64_t last_key;
    struct arena arena;
    bool (*each)(void *context, struct row *, struct arena *, struct error *);
    void *context;
};

void listing_params(struct params *p, const struct scope *scope, const struct page *page)
{
    scope_params(p, scope);
    params_int(p, page->cursor);
    /* The row after the last one tells whether there is a next page. */
    params_int(p, page->limit > 0 && page->limit < INT64_MAX ? page->limit + 1 : 0);
}

void listing_period(struct params *p, struct period period)
{
    params_instant(p, period.since ? period.since : INSTANT_NONE);
    params_instant(p, period.until ? period.until : INSTANT_NONE);
}

bool listing_text(const char *name, struct slice text, struct error *err)
{
    return text_is_storable(text) ||
           error_set(err, ERROR_INPUT, "the %s %s is not UTF-8 text", name, text_quote(text).text);
}

static bool take_row(void *context, const PGresult *result, struct error *err)
{
    struct listing *l = context;
    if (l->page->limit > 0 && l->page->count == l->page->limit) {
        l->page->next = l->last_key;
        return true;
    }
    struct row row = {.result = result};
    l->last_key = row_int(&row);
    l->page->count++;
    arena_reset(&l->arena);
    return l->each(l->context, &row, &l->arena, err);
}

bool listing_run(struct db *db, const char *what, const char *sql, struct params *p, struct page *page,
                 bool (*each)(void *context, struct row *, struct arena *, struct error *), void *context,
                 struct error *err)
{
    struct listing l = {.page = page, .each = each, .context = context};
    page->next = page->count = 0;
    bool ok = db_stream(db, what, sql, p, take_row, &l, err);
    arena_free(&l.arena);
    return ok;
}
