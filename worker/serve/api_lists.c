/* worker/serve/api_lists.c: the routes that list and count. */
#include "core/base/canonical_json.h"
#include "worker/serve/api.h"
#include "worker/view/json.h"

enum {
    FULL_PAGE_BYTES = 4 << 20,
};

struct list {
    struct request *request;
    struct page page;
};

static bool list_open(struct list *l, struct request *r)
{
    l->request = r;
    buf_text(&r->body, "{\"items\":[");
    return request_page(r, &l->page);
}

static bool list_close(struct list *l)
{
    buf_char(&l->request->body, ']');
    request_next_cursor(l->request, &l->page);
    buf_char(&l->request->body, '}');
    return true;
}

/* Large items end a page early. */
static bool item_close(struct list *l)
{
    buf_char(&l->request->body, '}');
    if (l->request->body.len >= FULL_PAGE_BYTES)
        l->page.limit = l->page.count;
    return true;
}

/* Defines the callback of a listing, which adds one item to a struct list. */
#define ADD_ITEM(name, tag, members)                                                                         \
    static bool name(void *context, const struct tag *item, struct error *err)                               \
    {                                                                                                        \
        (void)err;                                                                                           \
        struct list *l = context;                                                                            \
        canonical_open(&l->request->body, NULL, '{');                                                        \
        members(&l->request->body, item);                                                                    \
        return item_close(l);                                                                                \
    }
ADD_ITEM(add_session, session_view, session_view_members)
ADD_ITEM(add_entry, entry_view, entry_view_members)
ADD_ITEM(add_step, entry_view, entry_step_members)
ADD_ITEM(add_advisory, advisory_view, advisory_view_members)
ADD_ITEM(add_top_row, top_row, top_row_members)
ADD_ITEM(add_trend_row, trend_row, trend_row_members)
ADD_ITEM(add_seal, seal_view, seal_view_members)
ADD_ITEM(add_rejection, rejection_view, rejection_view_members)

static bool session_filter_of(struct request *r, struct session_filter *f)
{
    *f = (struct session_filter){.prefix = request_text(r, "prefix"),
                                 .state = request_text(r, "state"),
                                 .task_id = request_text(r, "task_id"),
                                 .task = request_text(r, "task"),
                                 .search = request_text(r, "q")};
    return request_flag(r, "flagged", &f->flagged) && request_period(r, &f->last_event);
}

bool api_sessions(struct request *r)
{
    struct list l;
    struct session_filter f;
    return list_open(&l, r) && session_filter_of(r, &f) &&
           read_sessions(r->db, &r->scope, &f, &l.page, add_session, &l, &r->error) && list_close(&l);
}

bool api_states(struct request *r)
{
    struct session_filter f;
    struct session_counts counts;
    if (!session_filter_of(r, &f) || !read_session_counts(r->db, &r->scope, &f, &counts, &r->error))
        return false;
    buf_char(&r->body, '{');
    for (enum session_state state = SESSION_OPEN; state <= SESSION_SEALED; state++)
        if (r->scope.layer.ptr)
            canonical_null(&r->body, session_state_name(state));
        else
            canonical_int(&r->body, session_state_name(state), counts.by_state[state]);
    canonical_int(&r->body, "total", counts.total);
    buf_char(&r->body, '}');
    return true;
}

static bool list_entries(struct request *r, const struct entry_filter *filter, EACH(struct entry_view))
{
    struct list l;
    struct session_view session;
    int64_t after = 0;
    if (!list_open(&l, r) || !request_int(r, "after", 0, INT32_MAX, &after) || !request_session(r, &session))
        return false;
    if (after > l.page.cursor)
        l.page.cursor = after;
    return read_entries(r->db, &r->scope, &session, filter, &l.page, each, &l, &r->error) && list_close(&l);
}

bool api_entries(struct request *r)
{
    struct entry_filter f = {.ids = request_texts(r, "id"), .keep_damaged = true};
    bool content = true;
    if (!request_flag(r, "content", &content) || !request_flag(r, "credit", &f.credit))
        return false;
    f.no_prose = !content;
    return list_entries(r, &f, add_entry);
}

bool api_steps(struct request *r)
{
    return list_entries(
        r, &(struct entry_filter){.search = request_text(r, "q"), .brief = true, .keep_damaged = true},
        add_step);
}

/* `usual` holds where the request does not say whether it wants the dismissed ones. */
static bool advisory_filter_of(struct request *r, enum dismissed_filter usual, struct advisory_filter *f)
{
    bool dismissed = false;
    *f = (struct advisory_filter){.session_id = request_text(r, "session_id"),
                                  .check = request_text(r, "check"),
                                  .severity = request_text(r, "severity"),
                                  .agent_id = request_text(r, "agent_id"),
                                  .credited_agent = request_text(r, "credited_agent"),
                                  .tool = request_text(r, "tool"),
                                  .decision_hash = request_text(r, "decision_hash")};
    if (!request_flag(r, "dismissed", &dismissed))
        return false;
    f->dismissed = !request_text(r, "dismissed").ptr ? usual : dismissed ? DISMISSED_ONLY : DISMISSED_NONE;
    return request_period(r, &f->stored);
}

bool api_advisories(struct request *r)
{
    struct list l;
    struct advisory_filter f;
    return list_open(&l, r) && advisory_filter_of(r, DISMISSED_TOO, &f) &&
           read_advisory_views(r->db, &r->scope, &f, &l.page, add_advisory, &l, &r->error) && list_close(&l);
}

bool api_top(struct request *r)
{
    struct list l;
    struct advisory_filter f;
    int by = TOP_AGENT;
    return list_open(&l, r) && request_choice(r, "by", top_keys, &by) &&
           advisory_filter_of(r, DISMISSED_NONE, &f) &&
           read_top(r->db, &r->scope, &f, (enum top_key)by, &l.page, add_top_row, &l, &r->error) &&
           list_close(&l);
}

bool api_trend(struct request *r)
{
    struct list l;
    struct advisory_filter f;
    int64_t step = 3600;
    return list_open(&l, r) && request_int(r, "step", 1, INT32_MAX, &step) &&
           advisory_filter_of(r, DISMISSED_NONE, &f) &&
           read_trend(r->db, &r->scope, &f, step, &l.page, add_trend_row, &l, &r->error) && list_close(&l);
}

bool api_seals(struct request *r)
{
    static const char *const orders[] = {[SEALS_BY_SESSION] = "session", [SEALS_BY_LEDGER] = "ledger", NULL};
    struct list l;
    int order = SEALS_BY_SESSION;
    return list_open(&l, r) && request_choice(r, "order", orders, &order) &&
           read_seals(r->db, &r->scope, (enum seal_order)order, &l.page, add_seal, &l, &r->error) &&
           list_close(&l);
}

bool api_rejections(struct request *r)
{
    struct list l;
    struct rejection_filter f = {.session_id = request_text(r, "session_id"),
                                 .code = request_text(r, "code")};
    bool payload = false;
    if (!list_open(&l, r) || !request_flag(r, "payload", &payload) ||
        !request_int(r, "id", 1, INT64_MAX, &f.id) || !request_period(r, &f.stored))
        return false;
    f.no_payload = !payload;
    return read_rejections(r->db, &r->scope, &f, &l.page, add_rejection, &l, &r->error) && list_close(&l);
}
