-- What people need to act on advisories: dismissals, accepted gaps, and whom an advisory is credited to.
-- None of this is evidence: no leaf, seal or proof covers it.

-- Rows are only ever added. An advisory is dismissed while its latest row is no undo.
CREATE TABLE dismissal (
    id            bigint GENERATED ALWAYS AS IDENTITY,
    recorded_at   timestamptz NOT NULL DEFAULT now(),
    undo          boolean NOT NULL,
    decision_hash bytea NOT NULL,
    reason        text, -- An undo need give none.
    operator      text NOT NULL, -- Who the command says ran it.
    role          text NOT NULL DEFAULT session_user, -- Who the database says did.
    PRIMARY KEY (decision_hash, id)
);

-- The transaction that stored an advisory. Ids are not in the order of commits, so a reader that follows the
-- table compares this with its last snapshot. NULL for the advisories stored before this column.
ALTER TABLE advisory ADD xact xid8, ALTER xact SET DEFAULT pg_current_xact_id();
CREATE INDEX advisory_by_xact ON advisory (xact);
CREATE INDEX advisory_by_time ON advisory (stored_at);
CREATE INDEX advisory_by_hash ON advisory (decision_hash);

-- The sessions that were unsealed when a worker went on past a gap in their partition.
CREATE TABLE session_gap (
    session bigint PRIMARY KEY
);

-- For the gaps that were accepted before this table. Where a topic was made anew its offsets repeat, so there the
-- first entry must also be no later than the old topic's last. Nothing tells of a session that has been pruned.
WITH g AS MATERIALIZED (
    SELECT *, CASE WHEN resumed_at <= stored_offset THEN (
        SELECT kafka_time FROM entry WHERE kafka_partition = partition AND kafka_offset < stored_offset
        ORDER BY kafka_offset DESC, kafka_time LIMIT 1) END AS ended_at
    FROM source_gap)
INSERT INTO session_gap
SELECT DISTINCT s.id
FROM g
JOIN session s ON s.kafka_partition = g.partition OR s.split
JOIN entry e ON e.session = s.id AND e.position = 1
LEFT JOIN seal z ON z.session = s.id
WHERE coalesce(z.stored_at >= g.accepted_at, true) AND coalesce(e.kafka_time <= g.ended_at, true)
  AND (e.kafka_partition <> g.partition OR e.kafka_offset < g.stored_offset);

-- One of an entry's attributes. NULL too if they are damaged, so that one bad row fails no listing.
CREATE FUNCTION attribute(attributes text, key text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    RETURN CASE WHEN strpos(attributes, '"' || key || '":') > 0 THEN attributes::json ->> key END;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END
$$;

-- The name of the tool that a record calls, or NULL if it is no call (docs/advisories.md).
CREATE FUNCTION tool_name(attributes text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(attribute(attributes, 'gen_ai.tool.name'),
                    CASE WHEN strpos(attributes, '"openinference.span.kind":"TOOL"') > 0
                         THEN coalesce(attribute(attributes, 'tool.name'), attribute(attributes, 'otel.name')) END)
$$;

-- Whether a record was made from a span. Without its attributes, only the form of its id can tell.
CREATE FUNCTION is_span(id text, attributes text, attributes_digest bytea) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT attributes_digest IS NOT NULL AND coalesce(strpos(attributes, '"otel.name":') > 0, id ~ '^[0-9a-f]{16}$')
$$;

-- The agent whose span this is, or NULL. Where a span names its agent, agent_id already has that name.
CREATE FUNCTION span_agent(type text, agent_id text, attributes text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN strpos(attributes, '"gen_ai.agent.name":') + strpos(attributes, '"gen_ai.agent.id":')
             + strpos(attributes, '"agent.name":') > 0 THEN agent_id
        WHEN lower(type) IN ('agent', 'invoke_agent') OR strpos(attributes, '"openinference.span.kind":"AGENT"')
             + strpos(attributes, '"gen_ai.operation.name":"invoke_agent"') > 0
             THEN coalesce(attribute(attributes, 'otel.name'), agent_id)
    END
$$;

-- The agent of the nearest span around the entry at a position, itself included, or NULL. It sees only one
-- layer, unless that is ''. pg/query/credit.c has the same rule for a whole session at once.
--
-- A live span names its parent in cited_by. In a whole trace the parent has it among its refs, and, unlike a
-- span that only cites it, began no later.
--
-- No index has the ids, since one would slow every write. So that one long session cannot slow a listing, a parent
-- is looked for only where parents are: soon after the child, at the session's end, and shortly before the child.
CREATE FUNCTION enclosing_agent(in_session bigint, at_position integer, in_layer text) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    nearby CONSTANT integer := 5000;
    size integer := (SELECT entry_count FROM session WHERE id = in_session);
    child record;
BEGIN
    FOR depth IN 1..100 LOOP
        SELECT id, "timestamp" AS began, cited_by[1] AS parent, span_agent(type, agent_id, attributes) AS agent
        INTO child FROM entry
        WHERE session = in_session AND position = at_position AND is_span(id, attributes, attributes_digest);
        IF NOT FOUND OR child.agent IS NOT NULL THEN
            RETURN child.agent;
        END IF;
        SELECT e.position INTO at_position
        FROM (VALUES (at_position + 1, at_position + nearby), (greatest(at_position + nearby, size - nearby) + 1, size),
                     (at_position - nearby, at_position - 1)) AS part (first, last), LATERAL (
            SELECT position FROM entry
            WHERE session = in_session AND position BETWEEN part.first AND part.last
              AND CASE WHEN NOT conflict AND in_layer IN ('', layer)
                            AND coalesce(id = child.parent, child.id = ANY (refs) AND "timestamp" <= child.began)
                       THEN is_span(id, attributes, attributes_digest) END
            ORDER BY position LIMIT 1) e
        LIMIT 1;
    END LOOP;
    RETURN NULL;
END
$$;

CREATE OR REPLACE VIEW advisories AS
SELECT 'Sentinel'::text AS role, a."check", 'WARN'::text AS result, a.severity,
       jsonb_build_array(jsonb_build_object(
           'kind', CASE WHEN a.graph IS NULL THEN 'records' ELSE 'cycle_path' END,
           'records', a.records, 'length', a.length)) AS evidence,
       a.recommendation, encode(a.decision_hash, 'hex') AS decision_hash, a.position AS timestamp_logical,
       s.tenant, s.session_id, a.graph, a.entries, a.agent_id, a.limit_reached, a.number,
       a.stored_at, d.id IS NOT NULL AS dismissed, d.recorded_at AS dismissed_at, d.operator AS dismissed_by,
       d.reason AS dismissed_reason
FROM advisory a
JOIN session s ON s.id = a.session
LEFT JOIN LATERAL (SELECT * FROM dismissal WHERE decision_hash = a.decision_hash ORDER BY id DESC LIMIT 1) d
       ON NOT d.undo;

CREATE VIEW dismissals AS
SELECT encode(decision_hash, 'hex') AS decision_hash, undo, reason, operator, role, recorded_at
FROM dismissal;

CREATE OR REPLACE VIEW audit_sessions AS
SELECT s.tenant, s.session_id, (ARRAY['open', 'waiting', 'sealed'])[s.state + 1] AS state,
       e.task_id, e.content AS intent, s.record_count, s.last_event_at, s.split,
       s.entry_count, s.pruned_at, e.content_exact AS intent_exact,
       EXISTS (SELECT FROM session_gap g WHERE g.session = s.id) AS gap
FROM session s
LEFT JOIN entry e ON e.session = s.id AND e.position = s.start_position;

CREATE OR REPLACE VIEW rejections AS
SELECT topic, kafka_partition, kafka_offset, code, message, tenant, session_id, payload,
       key, encode(payload_digest, 'hex') AS payload_digest, stored_at
FROM rejection;
