#include "core/session/seal.h"

#include "core/base/canonical_json.h"

void seal_members(struct buf *out, const struct seal *s)
{
    canon_int(out, "v", s->v);
    canon_text(out, "tenant", s->tenant);
    canon_text(out, "session_id", s->session_id);
    canon_hash(out, "root", &s->root);
    canon_int(out, "record_count", s->record_count);
    canon_instant(out, "finalized_at", s->finalized_at);
    canon_hash(out, "log_root", &s->log_root);
    canon_int(out, "log_size", s->log_size);
    canon_hash(out, "policy", &s->policy);
    canon_int(out, "advisory_count", s->advisory_count);
    canon_int(out, "cyclic_nodes", s->cyclic_nodes);
    canon_int(out, "dead", s->dead);
    canon_int(out, "profile_delivered", s->profile_delivered);
}

void seal_canonical_json(struct buf *out, const struct seal *s)
{
    buf_char(out, '{');
    canon_int(out, "advisory_count", s->advisory_count);
    canon_int(out, "cyclic_nodes", s->cyclic_nodes);
    canon_int(out, "dead", s->dead);
    canon_instant(out, "finalized_at", s->finalized_at);
    canon_hash(out, "log_root", &s->log_root);
    canon_int(out, "log_size", s->log_size);
    canon_hash(out, "policy", &s->policy);
    canon_int(out, "profile_delivered", s->profile_delivered);
    canon_int(out, "record_count", s->record_count);
    canon_hash(out, "root", &s->root);
    canon_text(out, "session_id", s->session_id);
    canon_text(out, "tenant", s->tenant);
    canon_int(out, "v", s->v);
    buf_char(out, '}');
}

struct hash seal_leaf(const struct seal *s)
{
    SCOPED_BUF(bytes);
    buf_char(&bytes, '\0');
    seal_canonical_json(&bytes, s);
    return hash_of(bytes.data, bytes.len);
}
