/* worker/serve/api_lists.c: the routes that give {"items": [...], "next_cursor": ...}. */
#include "core/base/canonical_json.h"
#include "worker/serve/api.h"

enum {
    FULL_PAGE_BYTES = 4 << 20,
};

struct list {
    struct request *request;
    struct page page;
};

static bool list_open(struct list *l, struct request *c)
{
    l->request = c;
    buf_text(&c->body, "{\"items\":[");
    return request_page(c, &l->page);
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

bool api_sessions(struct request *c)
{
    struct list l;
    struct session_filter f = {.prefix = request_text(c, "prefix"),
                               .state = request_text(c, "state"),
                               .task_id = request_text(c, "task_id")};
    return list_open(&l, c) && request_flag(c, "flagged", &f.flagged) && request_period(c, &f.last_event) &&
           read_sessions(c->db, &c->scope, &f, &l.page, add_session, &l, &c->error) && list_close(&l);
}

static bool add_entry(void *list, const struct entry_view *view, struct error *err)
{
    (void)err;
    entry_view_members(item_open(list), view);
    return item_close(list);
}

bool api_entries(struct request *c)
{
    struct list l;
    struct session_view session;
    bool content = true;
    if (!list_open(&l, c) || !request_flag(c, "content", &content) || !request_session(c, &session))
        return false;
    struct entry_filter f = {.ids = request_texts(c, "id"), .no_prose = !content};
    return read_entries(c->db, &c->scope, &session, &f, &l.page, add_entry, &l, &c->error) && list_close(&l);
}

static bool add_advisory(void *list, const struct advisory *a, struct error *err)
{
    (void)err;
    advisory_members(item_open(list), a);
    return item_close(list);
}

bool api_advisories(struct request *c)
{
    struct list l;
    struct advisory_filter f = {.session_id = request_text(c, "session_id"),
                                .check = request_text(c, "check"),
                                .severity = request_text(c, "severity"),
                                .agent_id = request_text(c, "agent_id"),
                                .decision_hash = request_text(c, "decision_hash")};
    return list_open(&l, c) && request_period(c, &f.stored) &&
           read_advisories(c->db, &c->scope, &f, &l.page, add_advisory, &l, &c->error) && list_close(&l);
}

static bool add_seal(void *list, const struct seal_view *s, struct error *err)
{
    (void)err;
    seal_view_members(item_open(list), s);
    return item_close(list);
}

bool api_seals(struct request *c)
{
    struct list l;
    return list_open(&l, c) && read_seals(c->db, &c->scope, &l.page, add_seal, &l, &c->error) &&
           list_close(&l);
}

static bool add_rejection(void *list, const struct rejection *r, struct error *err)
{
    (void)err;
    rejection_members(item_open(list), r);
    return item_close(list);
}

bool api_rejections(struct request *c)
{
    struct list l;
    struct rejection_filter f = {.session_id = request_text(c, "session_id"),
                                 .code = request_text(c, "code")};
    bool payload = false;
    if (!list_open(&l, c) || !request_flag(c, "payload", &payload) || !request_period(c, &f.stored))
        return false;
    f.no_payload = !payload;
    return read_rejections(c->db, &c->scope, &f, &l.page, add_rejection, &l, &c->error) && list_close(&l);
}
