-- What rests on a record, and what the record is to the loop check.

-- This lock makes an autovacuum give way, which takes a second, and holds up no reader or writer meanwhile.
SET LOCAL lock_timeout = '5s';
LOCK TABLE entry IN SHARE UPDATE EXCLUSIVE MODE;
-- Workers queue behind a wait for the next one, so it is short. The whole migration is tried again.
SET LOCAL lock_timeout = '250ms';

-- Columns without defaults rewrite no row. They also stop a worker of 1.0.0, whose COPY names no columns,
-- before it can store a record without its cited_by.
ALTER TABLE entry
    ADD cited_by    text[] COLLATE "C", -- NULL for none.
    ADD step        smallint,           -- 1 tool call, 2 message. NULL for neither, and without --loops.
    ADD fingerprint bytea;              -- Of that step, if it has one. It outlasts the prose.

CREATE OR REPLACE VIEW thought_records AS
SELECT s.tenant, s.session_id, e.position,
       e.id, e.type, e.task_id, e.agent_id, e.content, e."timestamp",
       coalesce(encode(e.prev_hash, 'hex'), repeat('0', 64)) AS prev_hash,
       encode(coalesce(e.hash, e.digest), 'hex') AS hash,
       coalesce(e.refs, '{}') AS refs, e.claim, e.layer, e.attributes::jsonb AS attributes,
       e.late, e.conflict, e.kafka_partition, e.kafka_offset,
       encode(e.digest, 'hex') AS digest, e.content_exact, e.attributes_exact,
       coalesce(e.cited_by, '{}') AS cited_by
FROM entry e
JOIN session s ON s.id = e.session
WHERE e.kind = 0;
