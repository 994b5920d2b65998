/* worker/serve/api_lists.c: the routes that give {"items": [...], "next_cursor": ...}. */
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

static struct buf *item_open(struct list *l)
{
    canonical_open(&l->request->body, NULL, '{');
    return &l->request->body;
}

/* Large items end a page early. */
static bool item_close(struct list *l)
{
    buf_char(&l->request->body, '}');
    if (l->request->body.len >= FULL_PAGE_BYTES)
        l->page.limit = l->page.count;
    return true;
}

static bool add_session(void *list, const struct session_view *s, struct error *err)
{
    (void)err;
    session_view_members(item_open(list), s);
    return item_close(list);
}

bool api_sessions(struct request *r)
{
    struct list l;
    struct session_filter f = {.prefix = request_text(r, "prefix"),
                               .state = request_text(r, "state"),
                               .task_id = request_text(r, "task_id")};
    return list_open(&l, r) && request_flag(r, "flagged", &f.flagged) && request_period(r, &f.last_event) &&
           read_sessions(r->db, &r->scope, &f, &l.page, add_session, &l, &r->error) && list_close(&l);
}

static bool add_entry(void *list, const struct entry_view *view, struct error *err)
{
    (void)err;
    entry_view_members(item_open(list), view);
    return item_close(list);
}

bool api_entries(struct request *r)
{
    struct list l;
    struct session_view session;
    bool content = true;
    if (!list_open(&l, r) || !request_flag(r, "content", &content) || !request_session(r, &session))
        return false;
    struct entry_filter f = {.ids = request_texts(r, "id"), .no_prose = !content};
    return read_entries(r->db, &r->scope, &session, &f, &l.page, add_entry, &l, &r->error) && list_close(&l);
}

static bool add_advisory(void *list, const struct advisory *a, struct error *err)
{
    (void)err;
    advisory_members(item_open(list), a);
    return item_close(list);
}

bool api_advisories(struct request *r)
{
    struct list l;
    struct advisory_filter f = {.session_id = request_text(r, "session_id"),
                                .check = request_text(r, "check"),
                                .severity = request_text(r, "severity"),
                                .agent_id = request_text(r, "agent_id"),
                                .decision_hash = request_text(r, "decision_hash")};
    return list_open(&l, r) && request_period(r, &f.stored) &&
           read_advisories(r->db, &r->scope, &f, &l.page, add_advisory, &l, &r->error) && list_close(&l);
}

static bool add_seal(void *list, const struct seal_view *s, struct error *err)
{
    (void)err;
    seal_view_members(item_open(list), s);
    return item_close(list);
}

bool api_seals(struct request *r)
{
    struct list l;
    return list_open(&l, r) && read_seals(r->db, &r->scope, &l.page, add_seal, &l, &r->error) &&
           list_close(&l);
}

static bool add_rejection(void *list, const struct rejection *rejection, struct error *err)
{
    (void)err;
    rejection_members(item_open(list), rejection);
    return item_close(list);
}

bool api_rejections(struct request *r)
{
    struct list l;
    struct rejection_filter f = {.session_id = request_text(r, "session_id"),
                                 .code = request_text(r, "code")};
    bool payload = false;
    if (!list_open(&l, r) || !request_flag(r, "payload", &payload) || !request_period(r, &f.stored))
        return false;
    f.no_payload = !payload;
    return read_rejections(r->db, &r->scope, &f, &l.page, add_rejection, &l, &r->error) && list_close(&l);
}
