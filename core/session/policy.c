#include "core/session/policy.h"

#include "core/base/canonical_json.h"

struct policy policy_default(void)
{
    static const struct slice decision = {"decision", sizeof "decision" - 1};
    static const struct slice reflection = {"reflection", sizeof "reflection" - 1};
    return (struct policy){
        .cycles_per_edge = 1,
        .max_advisories = 100,
        .action_depth = POLICY_NO_DEPTH_LIMIT,
        .action_types = {&decision, 1},
        .unreachable_by_design = {&reflection, 1},
    };
}

void policy_json(struct buf *out, const struct policy *p)
{
    canonical_open(out, NULL, '{');
    if (p->action_depth == POLICY_NO_DEPTH_LIMIT)
        canonical_null(out, "action_depth");
    else
        canonical_int(out, "action_depth", p->action_depth);
    canonical_list(out, "action_types", p->action_types);
    canonical_bool(out, "chain_is_citation", p->chain_is_citation);
    canonical_int(out, "cycles_per_edge", p->cycles_per_edge);
    if (p->loop_repeats) {
        canonical_list(out, "loop_exempt", p->loop_exempt);
        canonical_int(out, "loop_repeats", p->loop_repeats);
    }
    canonical_int(out, "max_advisories", p->max_advisories);
    canonical_list(out, "unreachable_by_design", p->unreachable_by_design);
    buf_char(out, '}');
}

struct hash policy_hash(const struct policy *p)
{
    SCOPED_BUF(json);
    policy_json(&json, p);
    return hash_of(json.data, json.len);
}
