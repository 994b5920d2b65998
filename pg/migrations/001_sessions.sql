-- The audit, its offsets, and what a batch stores. Tables are private and singular; the views are public.
-- There are no foreign keys: one transaction writes all of these, and a check for each row would cost more
-- than the row does.

CREATE TABLE audit (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    policy     text NOT NULL, -- Canonical JSON.
    origin     text NOT NULL, -- The first line of its checkpoints.
    created_at timestamptz NOT NULL DEFAULT now()
);

-- How far each partition has been applied, and which topic that was.
CREATE TABLE source_offset (
    topic         text COLLATE "C" NOT NULL,
    partition     integer NOT NULL,
    first_offset  bigint NOT NULL, -- Where the audit began to read.
    next_offset   bigint NOT NULL,
    cluster_id    text NOT NULL,
    anchor_offset bigint NOT NULL, -- Of the last message, or -1.
    anchor        bytea NOT NULL,  -- That message's fingerprint.
    PRIMARY KEY (topic, partition)
) WITH (fillfactor = 10);

-- Offsets that an operator agreed to go on without.
CREATE TABLE source_gap (
    topic         text COLLATE "C" NOT NULL,
    partition     integer NOT NULL,
    stored_offset bigint NOT NULL,
    resumed_at    bigint NOT NULL,
    reason        text NOT NULL,
    accepted_at   timestamptz NOT NULL DEFAULT now()
);

-- No column that a batch changes is indexed, and pages are half empty, so that updates stay on their page.
CREATE TABLE session (
    id              bigint PRIMARY KEY,
    last_event_at   timestamptz,
    pruned_at       timestamptz,
    entry_count     integer NOT NULL,
    record_count    integer NOT NULL,
    start_position  integer NOT NULL, -- Of its session_start, or 0.
    kafka_partition integer NOT NULL, -- Of its first entry.
    state           integer NOT NULL, -- 0 open, 1 waiting, 2 sealed.
    split           boolean NOT NULL,
    tenant          text COLLATE "C" NOT NULL,
    session_id      text COLLATE "C" NOT NULL,
    fold            bytea NOT NULL, -- Depends on every leaf: see core/session.h.
    advisory_counts bytea NOT NULL, -- A big-endian 32-bit count for each check; empty while all are 0.
    UNIQUE (tenant, session_id)
) WITH (fillfactor = 50);
CREATE SEQUENCE session_number OWNED BY session.id;
CREATE INDEX session_by_tenant ON session (tenant, id);

CREATE TABLE entry (
    session           bigint NOT NULL,
    kafka_offset      bigint NOT NULL,
    kafka_time        timestamptz,
    position          integer NOT NULL,
    kafka_partition   integer NOT NULL,
    kind              smallint NOT NULL, -- 0 record, 1 rule, 2 session_start, 3 finalize.
    late              boolean NOT NULL,
    conflict          boolean NOT NULL,
    expected_records  integer,
    id                text COLLATE "C",
    type              text COLLATE "C",
    task_id           text COLLATE "C",
    agent_id          text COLLATE "C",
    "timestamp"       text COLLATE "C",
    layer             text COLLATE "C",
    claim             text COLLATE "C",
    refs              text[] COLLATE "C", -- Or profile, or required. NULL for none.
    leaf              bytea NOT NULL,
    digest            bytea, -- A record's digest, or an intent_digest.
    hash              bytea, -- NULL where it is the digest.
    prev_hash         bytea, -- NULL for zeros.
    attributes_digest bytea,
    -- The prose. Text cannot hold NUL or a lone surrogate: U+FFFD stands for them, and the exact column,
    -- which is NULL otherwise, has the value in WTF-8.
    content           text, -- Or intent.
    attributes        text, -- Canonical JSON.
    content_exact     bytea,
    attributes_exact  bytea,
    PRIMARY KEY (session, position)
);

CREATE TABLE advisory (
    id             bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    session        bigint NOT NULL,
    number         integer NOT NULL,
    position       integer NOT NULL,
    length         integer NOT NULL,
    limit_reached  boolean NOT NULL,
    tenant         text COLLATE "C" NOT NULL,
    session_id     text COLLATE "C" NOT NULL,
    "check"        text COLLATE "C" NOT NULL,
    severity       text COLLATE "C" NOT NULL,
    graph          text COLLATE "C",
    agent_id       text COLLATE "C",
    layer          text COLLATE "C", -- The one layer that may see it, or NULL: see core/advisory.h.
    records        text[] COLLATE "C" NOT NULL,
    entries        text[] COLLATE "C" NOT NULL,
    recommendation text NOT NULL,
    decision_hash  bytea NOT NULL,
    stored_at      timestamptz NOT NULL DEFAULT now(),
    UNIQUE (session, number)
);
CREATE INDEX advisory_by_tenant ON advisory (tenant, id);

-- A seal repeats its session's name, so that all it says is in a row that the worker cannot update.
CREATE TABLE seal (
    session           bigint PRIMARY KEY,
    finalized_at      timestamptz,
    stored_at         timestamptz NOT NULL DEFAULT now(),
    v                 integer NOT NULL,
    record_count      integer NOT NULL,
    log_size          integer NOT NULL,
    advisory_count    integer NOT NULL,
    cyclic_nodes      integer NOT NULL,
    dead              integer NOT NULL,
    profile_delivered integer NOT NULL,
    tenant            text COLLATE "C" NOT NULL,
    session_id        text COLLATE "C" NOT NULL,
    root              bytea NOT NULL,
    log_root          bytea NOT NULL,
    policy            bytea NOT NULL
);

CREATE TABLE rejection (
    id              bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    kafka_offset    bigint NOT NULL,
    kafka_time      timestamptz,
    stored_at       timestamptz NOT NULL DEFAULT now(),
    kafka_partition integer NOT NULL,
    topic           text COLLATE "C" NOT NULL,
    code            text COLLATE "C" NOT NULL,
    message         text NOT NULL,
    tenant          text COLLATE "C",
    session_id      text COLLATE "C",
    key             bytea,
    headers         bytea, -- See pg/rejection.h.
    payload_digest  bytea, -- SHA-256 of the value; NULL for a null value.
    payload         bytea  -- NULL too where it was erased or never kept.
);
CREATE INDEX rejection_by_session ON rejection (tenant, session_id);

-- What one batch left to publish on one topic. A row goes when Kafka has acknowledged all of it.
CREATE TABLE outbox (
    id        bigint GENERATED ALWAYS AS IDENTITY,
    stored_at timestamptz NOT NULL DEFAULT now(),
    bytes     bigint NOT NULL,   -- About how large its messages are.
    kind      smallint NOT NULL, -- 0 advisories, 1 seals, 2 rejections.
    ids       bigint[] NOT NULL, -- The keys of their rows, in order.
    PRIMARY KEY (kind, id)
);

-- The sessions that one batch sealed, until the ledger takes them.
CREATE TABLE ledger_queue (
    id       bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    sessions bigint[] NOT NULL
);

CREATE TABLE ledger (
    ledger_index bigint PRIMARY KEY,
    session      bigint NOT NULL UNIQUE,
    -- The leaf, then the root of each complete subtree that ends at it, smallest first: 32 bytes each.
    hashes       bytea NOT NULL
);

-- Compressing with pglz is eight times as slow as storing, so without lz4 there is no compression.
DO $$
BEGIN
    ALTER TABLE entry ALTER content SET COMPRESSION lz4, ALTER attributes SET COMPRESSION lz4,
        ALTER refs SET COMPRESSION lz4;
    ALTER TABLE rejection ALTER payload SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    ALTER TABLE entry ALTER content SET STORAGE EXTERNAL, ALTER attributes SET STORAGE EXTERNAL;
    ALTER TABLE rejection ALTER payload SET STORAGE EXTERNAL;
END
$$;
ALTER TABLE entry ALTER content_exact SET STORAGE EXTERNAL, ALTER attributes_exact SET STORAGE EXTERNAL;
ALTER TABLE outbox ALTER ids SET STORAGE EXTERNAL;
ALTER TABLE ledger_queue ALTER sessions SET STORAGE EXTERNAL;

CREATE VIEW audit_sessions AS
SELECT s.tenant, s.session_id, (ARRAY['open', 'waiting', 'sealed'])[s.state + 1] AS state,
       e.task_id, e.content AS intent, s.record_count, s.last_event_at, s.split,
       s.entry_count, s.pruned_at, e.content_exact AS intent_exact
FROM session s
LEFT JOIN entry e ON e.session = s.id AND e.position = s.start_position;

CREATE VIEW thought_records AS
SELECT s.tenant, s.session_id, e.position,
       e.id, e.type, e.task_id, e.agent_id, e.content, e."timestamp",
       coalesce(encode(e.prev_hash, 'hex'), repeat('0', 64)) AS prev_hash,
       encode(coalesce(e.hash, e.digest), 'hex') AS hash,
       coalesce(e.refs, '{}') AS refs, e.claim, e.layer, e.attributes::jsonb AS attributes,
       e.late, e.conflict, e.kafka_partition, e.kafka_offset,
       encode(e.digest, 'hex') AS digest, e.content_exact, e.attributes_exact
FROM entry e
JOIN session s ON s.id = e.session
WHERE e.kind = 0;

CREATE VIEW merkle_roots AS
SELECT z.v, s.tenant, s.session_id, encode(z.root, 'hex') AS root, z.record_count, z.finalized_at,
       encode(z.log_root, 'hex') AS log_root, z.log_size, encode(z.policy, 'hex') AS policy,
       z.advisory_count, z.cyclic_nodes, z.dead, z.profile_delivered, l.ledger_index
FROM seal z
JOIN session s ON s.id = z.session
LEFT JOIN ledger l ON l.session = z.session;

CREATE VIEW advisories AS
SELECT 'Sentinel'::text AS role, a."check", 'WARN'::text AS result, a.severity,
       jsonb_build_array(jsonb_build_object(
           'kind', CASE WHEN a.graph IS NULL THEN 'records' ELSE 'cycle_path' END,
           'records', a.records, 'length', a.length)) AS evidence,
       a.recommendation, encode(a.decision_hash, 'hex') AS decision_hash, a.position AS timestamp_logical,
       s.tenant, s.session_id, a.graph, a.entries, a.agent_id, a.limit_reached, a.number
FROM advisory a
JOIN session s ON s.id = a.session;

CREATE VIEW gaps AS
SELECT topic, partition AS kafka_partition, stored_offset, resumed_at, reason, accepted_at
FROM source_gap;

CREATE VIEW rejections AS
SELECT topic, kafka_partition, kafka_offset, code, message, tenant, session_id, payload,
       key, encode(payload_digest, 'hex') AS payload_digest
FROM rejection;
