#include "core/session/advisory.h"

#include "core/base/canonical_json.h"

static const struct {
    const char *name, *severity;
} checks[CHECK_COUNT] = {
    [CHECK_CIRCULAR_LOGIC] = {"circular_logic", "HIGH"},
    [CHECK_ID_CONFLICT] = {"id_conflict", "HIGH"},
    [CHECK_HASH_MISMATCH] = {"hash_mismatch", "HIGH"},
    [CHECK_CHAIN_FORK] = {"chain_fork", "MED"},
    [CHECK_LATE_ENTRY] = {"late_entry", "MED"},
    [CHECK_CHAIN_GAP] = {"chain_gap", "MED"},
    [CHECK_DANGLING_REFERENCE] = {"dangling_reference", "LOW"},
    [CHECK_COUNT_MISMATCH] = {"count_mismatch", "MED"},
    [CHECK_UNREACHABLE_REQUIRED] = {"unreachable_required", "MED"},
    [CHECK_AGENT_LOOP] = {"agent_loop", "MED"},
};

const char *check_name(enum check check)
{
    return checks[check].name;
}

const char *check_severity(enum check check)
{
    return checks[check].severity;
}

const char *check_evidence_kind(enum check check)
{
    return check == CHECK_CIRCULAR_LOGIC ? "cycle_path" : "records";
}

bool check_parse(struct slice name, enum check *check)
{
    for (enum check c = 0; c < CHECK_COUNT; c++) {
        if (slice_equal(name, slice_of(checks[c].name))) {
            *check = c;
            return true;
        }
    }
    return false;
}

const char *graph_kind_name(enum graph_kind graph)
{
    static const char *const names[] = {[GRAPH_CITATION] = "citation", [GRAPH_CHAIN] = "chain"};
    return names[graph];
}

void advisory_members(struct buf *out, const struct advisory *a)
{
    canonical_text(out, "role", SLICE("Sentinel"));
    canonical_text(out, "check", slice_of(check_name(a->check)));
    canonical_text(out, "result", SLICE("WARN"));
    canonical_text(out, "severity", slice_of(check_severity(a->check)));
    canonical_open(out, "evidence", '[');
    canonical_open(out, NULL, '{');
    canonical_text(out, "kind", slice_of(check_evidence_kind(a->check)));
    canonical_list(out, "records", a->records);
    canonical_int(out, "length", a->length);
    buf_text(out, "}]");
    canonical_text(out, "recommendation", a->recommendation);
    canonical_hash(out, "decision_hash", &a->decision_hash);
    canonical_int(out, "timestamp_logical", a->position);
    canonical_text(out, "tenant", a->tenant);
    canonical_text(out, "session_id", a->session_id);
    canonical_text(out, "graph", slice_of(graph_kind_name(a->graph)));
    canonical_list(out, "entries", a->entries);
    canonical_text(out, "agent_id", a->agent_id);
    canonical_bool(out, "limit_reached", a->limit_reached);
}
