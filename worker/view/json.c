#include "worker/view/json.h"

#include "core/base/base64.h"
#include "core/base/canonical_json.h"
#include "core/base/text.h"

#define OR_NULL(known, write, out, key, value) ((known) ? write(out, key, value) : canonical_null(out, key))

void session_view_members(struct buf *out, const struct session_view *s)
{
    canonical_text(out, "tenant", s->tenant);
    canonical_text(out, "session_id", s->session_id);
    canonical_text(out, "state", slice_of(s->whole ? session_state_name(s->state) : NULL));
    canonical_text(out, "task_id", s->task_id);
    canonical_text(out, "intent", s->intent);
    canonical_int(out, "record_count", s->record_count);
    canonical_int(out, "advisory_count", s->advisory_count);
    canonical_instant(out, "last_event_at", s->last_event_at);
    OR_NULL(s->whole, canonical_bool, out, "split", s->split);
    OR_NULL(s->whole, canonical_bool, out, "redacted", s->redacted);
    canonical_instant(out, "pruned_at", s->pruned_at);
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
    OR_NULL(e->has_attributes_digest, canonical_hash, out, "attributes_digest", &e->attributes_digest);
    canonical_hash(out, "hash", &e->hash);
    OR_NULL(!view->prev_hash_hidden, canonical_hash, out, "prev_hash", &e->prev_hash);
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
        OR_NULL(e->has_digest, canonical_hash, out, "intent_digest", &e->digest);
        canonical_list(out, "profile", e->refs);
        break;
    case EVENT_FINALIZE:
        canonical_text(out, "timestamp", e->timestamp);
        OR_NULL(e->expected_records > 0, canonical_int, out, "expected_records", e->expected_records);
        canonical_list(out, "required", e->refs);
        break;
    }
    canonical_bool(out, "late", entry->late);
    canonical_bool(out, "conflict", entry->conflict);
    OR_NULL(view->whole, canonical_hash, out, "leaf", &e->leaf);
    OR_NULL(view->whole, canonical_int, out, "kafka_partition", entry->origin.partition);
    OR_NULL(view->whole, canonical_int, out, "kafka_offset", entry->origin.offset);
    canonical_instant(out, "kafka_time", entry->origin.instant);
}

void seal_view_members(struct buf *out, const struct seal_view *s)
{
    seal_members(out, &s->seal);
    OR_NULL(s->ledger_index >= 0, canonical_int, out, "ledger_index", s->ledger_index);
}

static void bytes_members(struct buf *out, const char *text_key, const char *base64_key, struct slice bytes)
{
    bool is_text = text_is_utf8(bytes);
    canonical_text(out, text_key, is_text ? bytes : (struct slice){0});
    SCOPED_BUF(base64);
    if (!is_text)
        base64_add(&base64, bytes.ptr, bytes.len);
    canonical_text(out, base64_key, is_text ? (struct slice){0} : buf_slice(&base64));
}

void rejection_members(struct buf *out, const struct rejection *r)
{
    canonical_text(out, "code", r->code);
    canonical_text(out, "message", r->message);
    canonical_text(out, "tenant", r->tenant);
    canonical_text(out, "session_id", r->session_id);
    canonical_text(out, "topic", r->topic);
    canonical_int(out, "kafka_partition", r->origin.partition);
    canonical_int(out, "kafka_offset", r->origin.offset);
    canonical_instant(out, "kafka_time", r->origin.instant);
    bytes_members(out, "key", "key_base64", r->key);
    bytes_members(out, "payload", "payload_base64", r->payload);
    canonical_bool(out, "payload_withheld", r->withheld);
}
