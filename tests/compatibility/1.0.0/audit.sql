SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA kept_audit;

CREATE SCHEMA kept_audit_replayed;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE kept_audit.advisory (
    id bigint NOT NULL,
    session bigint NOT NULL,
    number integer NOT NULL,
    "position" integer NOT NULL,
    length integer NOT NULL,
    limit_reached boolean NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    "check" text NOT NULL COLLATE pg_catalog."C",
    severity text NOT NULL COLLATE pg_catalog."C",
    graph text COLLATE pg_catalog."C",
    agent_id text COLLATE pg_catalog."C",
    layer text COLLATE pg_catalog."C",
    records text[] NOT NULL COLLATE pg_catalog."C",
    entries text[] NOT NULL COLLATE pg_catalog."C",
    recommendation text NOT NULL,
    decision_hash bytea NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE kept_audit.session (
    id bigint NOT NULL,
    last_event_at timestamp with time zone,
    pruned_at timestamp with time zone,
    entry_count integer NOT NULL,
    record_count integer NOT NULL,
    start_position integer NOT NULL,
    kafka_partition integer NOT NULL,
    state integer NOT NULL,
    split boolean NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    fold bytea NOT NULL,
    advisory_counts bytea NOT NULL
)
WITH (fillfactor='50');

CREATE VIEW kept_audit.advisories AS
 SELECT 'Sentinel'::text AS role,
    a."check",
    'WARN'::text AS result,
    a.severity,
    jsonb_build_array(jsonb_build_object('kind',
        CASE
            WHEN (a.graph IS NULL) THEN 'records'::text
            ELSE 'cycle_path'::text
        END, 'records', a.records, 'length', a.length)) AS evidence,
    a.recommendation,
    encode(a.decision_hash, 'hex'::text) AS decision_hash,
    a."position" AS timestamp_logical,
    s.tenant,
    s.session_id,
    a.graph,
    a.entries,
    a.agent_id,
    a.limit_reached,
    a.number
   FROM (kept_audit.advisory a
     JOIN kept_audit.session s ON ((s.id = a.session)));

ALTER TABLE kept_audit.advisory ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit.advisory_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit.audit (
    only_row boolean DEFAULT true NOT NULL,
    policy text NOT NULL,
    origin text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT audit_only_row_check CHECK (only_row)
);

CREATE TABLE kept_audit.entry (
    session bigint NOT NULL,
    kafka_offset bigint NOT NULL,
    kafka_time timestamp with time zone,
    "position" integer NOT NULL,
    kafka_partition integer NOT NULL,
    kind smallint NOT NULL,
    late boolean NOT NULL,
    conflict boolean NOT NULL,
    expected_records integer,
    id text COLLATE pg_catalog."C",
    type text COLLATE pg_catalog."C",
    task_id text COLLATE pg_catalog."C",
    agent_id text COLLATE pg_catalog."C",
    "timestamp" text COLLATE pg_catalog."C",
    layer text COLLATE pg_catalog."C",
    claim text COLLATE pg_catalog."C",
    refs text[] COLLATE pg_catalog."C",
    leaf bytea NOT NULL,
    digest bytea,
    hash bytea,
    prev_hash bytea,
    attributes_digest bytea,
    content text,
    attributes text,
    content_exact bytea,
    attributes_exact bytea
);
ALTER TABLE ONLY kept_audit.entry ALTER COLUMN refs SET COMPRESSION lz4;
ALTER TABLE ONLY kept_audit.entry ALTER COLUMN content SET COMPRESSION lz4;
ALTER TABLE ONLY kept_audit.entry ALTER COLUMN attributes SET COMPRESSION lz4;
ALTER TABLE ONLY kept_audit.entry ALTER COLUMN content_exact SET STORAGE EXTERNAL;
ALTER TABLE ONLY kept_audit.entry ALTER COLUMN attributes_exact SET STORAGE EXTERNAL;

CREATE VIEW kept_audit.audit_sessions AS
 SELECT s.tenant,
    s.session_id,
    (ARRAY['open'::text, 'waiting'::text, 'sealed'::text])[(s.state + 1)] AS state,
    e.task_id,
    e.content AS intent,
    s.record_count,
    s.last_event_at,
    s.split,
    s.entry_count,
    s.pruned_at,
    e.content_exact AS intent_exact
   FROM (kept_audit.session s
     LEFT JOIN kept_audit.entry e ON (((e.session = s.id) AND (e."position" = s.start_position))));

CREATE TABLE kept_audit.checkpoint (
    id bigint NOT NULL,
    size bigint NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    note text NOT NULL
);

ALTER TABLE kept_audit.checkpoint ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit.checkpoint_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW kept_audit.checkpoints AS
 SELECT checkpoint.id AS number,
    split_part(checkpoint.note, '
'::text, 1) AS origin,
    checkpoint.size,
    (strpos(checkpoint.note, '

'::text) > 0) AS signed,
    checkpoint.note,
    checkpoint.stored_at
   FROM kept_audit.checkpoint;

CREATE TABLE kept_audit.divergence (
    origin text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    root bytea NOT NULL,
    noticed_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE kept_audit.source_gap (
    topic text NOT NULL COLLATE pg_catalog."C",
    partition integer NOT NULL,
    stored_offset bigint NOT NULL,
    resumed_at bigint NOT NULL,
    reason text NOT NULL,
    accepted_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE VIEW kept_audit.gaps AS
 SELECT source_gap.topic,
    source_gap.partition AS kafka_partition,
    source_gap.stored_offset,
    source_gap.resumed_at,
    source_gap.reason,
    source_gap.accepted_at
   FROM kept_audit.source_gap;

CREATE TABLE kept_audit.ledger (
    ledger_index bigint NOT NULL,
    session bigint NOT NULL,
    hashes bytea NOT NULL
);

CREATE TABLE kept_audit.ledger_queue (
    id bigint NOT NULL,
    sessions bigint[] NOT NULL
);
ALTER TABLE ONLY kept_audit.ledger_queue ALTER COLUMN sessions SET STORAGE EXTERNAL;

ALTER TABLE kept_audit.ledger_queue ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit.ledger_queue_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit.loopseal_migration (
    version integer NOT NULL,
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE kept_audit.seal (
    session bigint NOT NULL,
    finalized_at timestamp with time zone,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    v integer NOT NULL,
    record_count integer NOT NULL,
    log_size integer NOT NULL,
    advisory_count integer NOT NULL,
    cyclic_nodes integer NOT NULL,
    dead integer NOT NULL,
    profile_delivered integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    root bytea NOT NULL,
    log_root bytea NOT NULL,
    policy bytea NOT NULL
);

CREATE VIEW kept_audit.merkle_roots AS
 SELECT z.v,
    s.tenant,
    s.session_id,
    encode(z.root, 'hex'::text) AS root,
    z.record_count,
    z.finalized_at,
    encode(z.log_root, 'hex'::text) AS log_root,
    z.log_size,
    encode(z.policy, 'hex'::text) AS policy,
    z.advisory_count,
    z.cyclic_nodes,
    z.dead,
    z.profile_delivered,
    l.ledger_index
   FROM ((kept_audit.seal z
     JOIN kept_audit.session s ON ((s.id = z.session)))
     LEFT JOIN kept_audit.ledger l ON ((l.session = z.session)));

CREATE TABLE kept_audit.outbox (
    id bigint NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    bytes bigint NOT NULL,
    kind smallint NOT NULL,
    ids bigint[] NOT NULL
);
ALTER TABLE ONLY kept_audit.outbox ALTER COLUMN ids SET STORAGE EXTERNAL;

ALTER TABLE kept_audit.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit.prune (
    id bigint NOT NULL,
    sealed_before timestamp with time zone NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    sessions bigint DEFAULT 0 NOT NULL,
    entries bigint DEFAULT 0 NOT NULL,
    rejections bigint DEFAULT 0 NOT NULL,
    tenant text COLLATE pg_catalog."C",
    holds_digest bytea,
    operator text NOT NULL,
    role text DEFAULT SESSION_USER NOT NULL
)
WITH (fillfactor='50');

ALTER TABLE kept_audit.prune ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit.prune_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit.pruned_session (
    session bigint NOT NULL,
    prune bigint NOT NULL,
    emptied boolean DEFAULT false NOT NULL
);

CREATE VIEW kept_audit.prunes AS
 SELECT prune.sealed_before,
    prune.tenant,
    prune.operator,
    prune.role,
    prune.started_at,
    prune.finished_at,
    prune.sessions,
    prune.entries,
    prune.rejections,
    encode(prune.holds_digest, 'hex'::text) AS holds_digest
   FROM kept_audit.prune;

CREATE TABLE kept_audit.redaction (
    id bigint NOT NULL,
    session bigint,
    redacted_at timestamp with time zone DEFAULT now() NOT NULL,
    rejections integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    entry_id text COLLATE pg_catalog."C",
    positions integer[] NOT NULL,
    reason text NOT NULL,
    operator text NOT NULL,
    role text DEFAULT SESSION_USER NOT NULL
);

ALTER TABLE kept_audit.redaction ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit.redaction_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW kept_audit.redactions AS
 SELECT redaction.tenant,
    redaction.session_id,
    redaction.entry_id AS id,
    redaction.reason,
    redaction.operator,
    redaction.role,
    redaction.redacted_at,
    redaction.positions,
    redaction.rejections
   FROM kept_audit.redaction;

CREATE TABLE kept_audit.rejection (
    id bigint NOT NULL,
    kafka_offset bigint NOT NULL,
    kafka_time timestamp with time zone,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    kafka_partition integer NOT NULL,
    topic text NOT NULL COLLATE pg_catalog."C",
    code text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL,
    tenant text COLLATE pg_catalog."C",
    session_id text COLLATE pg_catalog."C",
    key bytea,
    headers bytea,
    payload_digest bytea,
    payload bytea
);
ALTER TABLE ONLY kept_audit.rejection ALTER COLUMN payload SET COMPRESSION lz4;

ALTER TABLE kept_audit.rejection ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit.rejection_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW kept_audit.rejections AS
 SELECT rejection.topic,
    rejection.kafka_partition,
    rejection.kafka_offset,
    rejection.code,
    rejection.message,
    rejection.tenant,
    rejection.session_id,
    rejection.payload,
    rejection.key,
    encode(rejection.payload_digest, 'hex'::text) AS payload_digest
   FROM kept_audit.rejection;

CREATE TABLE kept_audit.replay (
    only_row boolean DEFAULT true NOT NULL,
    against text NOT NULL,
    from_db boolean NOT NULL,
    compacted boolean NOT NULL,
    last_session bigint DEFAULT 0 NOT NULL,
    last_position integer DEFAULT 0 NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT replay_only_row_check CHECK (only_row)
);

CREATE SEQUENCE kept_audit.session_number
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE kept_audit.session_number OWNED BY kept_audit.session.id;

CREATE TABLE kept_audit.source_offset (
    topic text NOT NULL COLLATE pg_catalog."C",
    partition integer NOT NULL,
    first_offset bigint NOT NULL,
    next_offset bigint NOT NULL,
    cluster_id text NOT NULL,
    anchor_offset bigint NOT NULL,
    anchor bytea NOT NULL
)
WITH (fillfactor='10');

CREATE VIEW kept_audit.thought_records AS
 SELECT s.tenant,
    s.session_id,
    e."position",
    e.id,
    e.type,
    e.task_id,
    e.agent_id,
    e.content,
    e."timestamp",
    COALESCE(encode(e.prev_hash, 'hex'::text), repeat('0'::text, 64)) AS prev_hash,
    encode(COALESCE(e.hash, e.digest), 'hex'::text) AS hash,
    COALESCE(e.refs, '{}'::text[]) AS refs,
    e.claim,
    e.layer,
    (e.attributes)::jsonb AS attributes,
    e.late,
    e.conflict,
    e.kafka_partition,
    e.kafka_offset,
    encode(e.digest, 'hex'::text) AS digest,
    e.content_exact,
    e.attributes_exact
   FROM (kept_audit.entry e
     JOIN kept_audit.session s ON ((s.id = e.session)))
  WHERE (e.kind = 0);

CREATE TABLE kept_audit_replayed.advisory (
    id bigint NOT NULL,
    session bigint NOT NULL,
    number integer NOT NULL,
    "position" integer NOT NULL,
    length integer NOT NULL,
    limit_reached boolean NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    "check" text NOT NULL COLLATE pg_catalog."C",
    severity text NOT NULL COLLATE pg_catalog."C",
    graph text COLLATE pg_catalog."C",
    agent_id text COLLATE pg_catalog."C",
    layer text COLLATE pg_catalog."C",
    records text[] NOT NULL COLLATE pg_catalog."C",
    entries text[] NOT NULL COLLATE pg_catalog."C",
    recommendation text NOT NULL,
    decision_hash bytea NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE kept_audit_replayed.session (
    id bigint NOT NULL,
    last_event_at timestamp with time zone,
    pruned_at timestamp with time zone,
    entry_count integer NOT NULL,
    record_count integer NOT NULL,
    start_position integer NOT NULL,
    kafka_partition integer NOT NULL,
    state integer NOT NULL,
    split boolean NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    fold bytea NOT NULL,
    advisory_counts bytea NOT NULL
)
WITH (fillfactor='50');

CREATE VIEW kept_audit_replayed.advisories AS
 SELECT 'Sentinel'::text AS role,
    a."check",
    'WARN'::text AS result,
    a.severity,
    jsonb_build_array(jsonb_build_object('kind',
        CASE
            WHEN (a.graph IS NULL) THEN 'records'::text
            ELSE 'cycle_path'::text
        END, 'records', a.records, 'length', a.length)) AS evidence,
    a.recommendation,
    encode(a.decision_hash, 'hex'::text) AS decision_hash,
    a."position" AS timestamp_logical,
    s.tenant,
    s.session_id,
    a.graph,
    a.entries,
    a.agent_id,
    a.limit_reached,
    a.number
   FROM (kept_audit_replayed.advisory a
     JOIN kept_audit_replayed.session s ON ((s.id = a.session)));

ALTER TABLE kept_audit_replayed.advisory ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit_replayed.advisory_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit_replayed.audit (
    only_row boolean DEFAULT true NOT NULL,
    policy text NOT NULL,
    origin text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT audit_only_row_check CHECK (only_row)
);

CREATE TABLE kept_audit_replayed.entry (
    session bigint NOT NULL,
    kafka_offset bigint NOT NULL,
    kafka_time timestamp with time zone,
    "position" integer NOT NULL,
    kafka_partition integer NOT NULL,
    kind smallint NOT NULL,
    late boolean NOT NULL,
    conflict boolean NOT NULL,
    expected_records integer,
    id text COLLATE pg_catalog."C",
    type text COLLATE pg_catalog."C",
    task_id text COLLATE pg_catalog."C",
    agent_id text COLLATE pg_catalog."C",
    "timestamp" text COLLATE pg_catalog."C",
    layer text COLLATE pg_catalog."C",
    claim text COLLATE pg_catalog."C",
    refs text[] COLLATE pg_catalog."C",
    leaf bytea NOT NULL,
    digest bytea,
    hash bytea,
    prev_hash bytea,
    attributes_digest bytea,
    content text,
    attributes text,
    content_exact bytea,
    attributes_exact bytea
);
ALTER TABLE ONLY kept_audit_replayed.entry ALTER COLUMN refs SET COMPRESSION lz4;
ALTER TABLE ONLY kept_audit_replayed.entry ALTER COLUMN content SET COMPRESSION lz4;
ALTER TABLE ONLY kept_audit_replayed.entry ALTER COLUMN attributes SET COMPRESSION lz4;
ALTER TABLE ONLY kept_audit_replayed.entry ALTER COLUMN content_exact SET STORAGE EXTERNAL;
ALTER TABLE ONLY kept_audit_replayed.entry ALTER COLUMN attributes_exact SET STORAGE EXTERNAL;

CREATE VIEW kept_audit_replayed.audit_sessions AS
 SELECT s.tenant,
    s.session_id,
    (ARRAY['open'::text, 'waiting'::text, 'sealed'::text])[(s.state + 1)] AS state,
    e.task_id,
    e.content AS intent,
    s.record_count,
    s.last_event_at,
    s.split,
    s.entry_count,
    s.pruned_at,
    e.content_exact AS intent_exact
   FROM (kept_audit_replayed.session s
     LEFT JOIN kept_audit_replayed.entry e ON (((e.session = s.id) AND (e."position" = s.start_position))));

CREATE TABLE kept_audit_replayed.checkpoint (
    id bigint NOT NULL,
    size bigint NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    note text NOT NULL
);

ALTER TABLE kept_audit_replayed.checkpoint ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit_replayed.checkpoint_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW kept_audit_replayed.checkpoints AS
 SELECT checkpoint.id AS number,
    split_part(checkpoint.note, '
'::text, 1) AS origin,
    checkpoint.size,
    (strpos(checkpoint.note, '

'::text) > 0) AS signed,
    checkpoint.note,
    checkpoint.stored_at
   FROM kept_audit_replayed.checkpoint;

CREATE TABLE kept_audit_replayed.divergence (
    origin text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    root bytea NOT NULL,
    noticed_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE kept_audit_replayed.source_gap (
    topic text NOT NULL COLLATE pg_catalog."C",
    partition integer NOT NULL,
    stored_offset bigint NOT NULL,
    resumed_at bigint NOT NULL,
    reason text NOT NULL,
    accepted_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE VIEW kept_audit_replayed.gaps AS
 SELECT source_gap.topic,
    source_gap.partition AS kafka_partition,
    source_gap.stored_offset,
    source_gap.resumed_at,
    source_gap.reason,
    source_gap.accepted_at
   FROM kept_audit_replayed.source_gap;

CREATE TABLE kept_audit_replayed.ledger (
    ledger_index bigint NOT NULL,
    session bigint NOT NULL,
    hashes bytea NOT NULL
);

CREATE TABLE kept_audit_replayed.ledger_queue (
    id bigint NOT NULL,
    sessions bigint[] NOT NULL
);
ALTER TABLE ONLY kept_audit_replayed.ledger_queue ALTER COLUMN sessions SET STORAGE EXTERNAL;

ALTER TABLE kept_audit_replayed.ledger_queue ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit_replayed.ledger_queue_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit_replayed.loopseal_migration (
    version integer NOT NULL,
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE kept_audit_replayed.seal (
    session bigint NOT NULL,
    finalized_at timestamp with time zone,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    v integer NOT NULL,
    record_count integer NOT NULL,
    log_size integer NOT NULL,
    advisory_count integer NOT NULL,
    cyclic_nodes integer NOT NULL,
    dead integer NOT NULL,
    profile_delivered integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    root bytea NOT NULL,
    log_root bytea NOT NULL,
    policy bytea NOT NULL
);

CREATE VIEW kept_audit_replayed.merkle_roots AS
 SELECT z.v,
    s.tenant,
    s.session_id,
    encode(z.root, 'hex'::text) AS root,
    z.record_count,
    z.finalized_at,
    encode(z.log_root, 'hex'::text) AS log_root,
    z.log_size,
    encode(z.policy, 'hex'::text) AS policy,
    z.advisory_count,
    z.cyclic_nodes,
    z.dead,
    z.profile_delivered,
    l.ledger_index
   FROM ((kept_audit_replayed.seal z
     JOIN kept_audit_replayed.session s ON ((s.id = z.session)))
     LEFT JOIN kept_audit_replayed.ledger l ON ((l.session = z.session)));

CREATE TABLE kept_audit_replayed.outbox (
    id bigint NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    bytes bigint NOT NULL,
    kind smallint NOT NULL,
    ids bigint[] NOT NULL
);
ALTER TABLE ONLY kept_audit_replayed.outbox ALTER COLUMN ids SET STORAGE EXTERNAL;

ALTER TABLE kept_audit_replayed.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit_replayed.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit_replayed.prune (
    id bigint NOT NULL,
    sealed_before timestamp with time zone NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    sessions bigint DEFAULT 0 NOT NULL,
    entries bigint DEFAULT 0 NOT NULL,
    rejections bigint DEFAULT 0 NOT NULL,
    tenant text COLLATE pg_catalog."C",
    holds_digest bytea,
    operator text NOT NULL,
    role text DEFAULT SESSION_USER NOT NULL
)
WITH (fillfactor='50');

ALTER TABLE kept_audit_replayed.prune ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit_replayed.prune_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE kept_audit_replayed.pruned_session (
    session bigint NOT NULL,
    prune bigint NOT NULL,
    emptied boolean DEFAULT false NOT NULL
);

CREATE VIEW kept_audit_replayed.prunes AS
 SELECT prune.sealed_before,
    prune.tenant,
    prune.operator,
    prune.role,
    prune.started_at,
    prune.finished_at,
    prune.sessions,
    prune.entries,
    prune.rejections,
    encode(prune.holds_digest, 'hex'::text) AS holds_digest
   FROM kept_audit_replayed.prune;

CREATE TABLE kept_audit_replayed.redaction (
    id bigint NOT NULL,
    session bigint,
    redacted_at timestamp with time zone DEFAULT now() NOT NULL,
    rejections integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    entry_id text COLLATE pg_catalog."C",
    positions integer[] NOT NULL,
    reason text NOT NULL,
    operator text NOT NULL,
    role text DEFAULT SESSION_USER NOT NULL
);

ALTER TABLE kept_audit_replayed.redaction ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit_replayed.redaction_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW kept_audit_replayed.redactions AS
 SELECT redaction.tenant,
    redaction.session_id,
    redaction.entry_id AS id,
    redaction.reason,
    redaction.operator,
    redaction.role,
    redaction.redacted_at,
    redaction.positions,
    redaction.rejections
   FROM kept_audit_replayed.redaction;

CREATE TABLE kept_audit_replayed.rejection (
    id bigint NOT NULL,
    kafka_offset bigint NOT NULL,
    kafka_time timestamp with time zone,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    kafka_partition integer NOT NULL,
    topic text NOT NULL COLLATE pg_catalog."C",
    code text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL,
    tenant text COLLATE pg_catalog."C",
    session_id text COLLATE pg_catalog."C",
    key bytea,
    headers bytea,
    payload_digest bytea,
    payload bytea
);
ALTER TABLE ONLY kept_audit_replayed.rejection ALTER COLUMN payload SET COMPRESSION lz4;

ALTER TABLE kept_audit_replayed.rejection ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kept_audit_replayed.rejection_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW kept_audit_replayed.rejections AS
 SELECT rejection.topic,
    rejection.kafka_partition,
    rejection.kafka_offset,
    rejection.code,
    rejection.message,
    rejection.tenant,
    rejection.session_id,
    rejection.payload,
    rejection.key,
    encode(rejection.payload_digest, 'hex'::text) AS payload_digest
   FROM kept_audit_replayed.rejection;

CREATE TABLE kept_audit_replayed.replay (
    only_row boolean DEFAULT true NOT NULL,
    against text NOT NULL,
    from_db boolean NOT NULL,
    compacted boolean NOT NULL,
    last_session bigint DEFAULT 0 NOT NULL,
    last_position integer DEFAULT 0 NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT replay_only_row_check CHECK (only_row)
);

CREATE SEQUENCE kept_audit_replayed.session_number
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE kept_audit_replayed.session_number OWNED BY kept_audit_replayed.session.id;

CREATE TABLE kept_audit_replayed.source_offset (
    topic text NOT NULL COLLATE pg_catalog."C",
    partition integer NOT NULL,
    first_offset bigint NOT NULL,
    next_offset bigint NOT NULL,
    cluster_id text NOT NULL,
    anchor_offset bigint NOT NULL,
    anchor bytea NOT NULL
)
WITH (fillfactor='10');

CREATE VIEW kept_audit_replayed.thought_records AS
 SELECT s.tenant,
    s.session_id,
    e."position",
    e.id,
    e.type,
    e.task_id,
    e.agent_id,
    e.content,
    e."timestamp",
    COALESCE(encode(e.prev_hash, 'hex'::text), repeat('0'::text, 64)) AS prev_hash,
    encode(COALESCE(e.hash, e.digest), 'hex'::text) AS hash,
    COALESCE(e.refs, '{}'::text[]) AS refs,
    e.claim,
    e.layer,
    (e.attributes)::jsonb AS attributes,
    e.late,
    e.conflict,
    e.kafka_partition,
    e.kafka_offset,
    encode(e.digest, 'hex'::text) AS digest,
    e.content_exact,
    e.attributes_exact
   FROM (kept_audit_replayed.entry e
     JOIN kept_audit_replayed.session s ON ((s.id = e.session)))
  WHERE (e.kind = 0);

COPY kept_audit.advisory (id, session, number, "position", length, limit_reached, tenant, session_id, "check", severity, graph, agent_id, layer, records, entries, recommendation, decision_hash, stored_at) FROM stdin;
1	1	1	1	1	f	default	flawed	hash_mismatch	HIGH	\N	agent-1	default	{r1}	{r1}	Record r1 gives its hash as 1111111111111111111111111111111111111111111111111111111111111111, but its fields hash to b2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd.	\\xf056ebbdbbc0c550c1f2a3e8d345ec0a5c80446b86bee9465d1ccd1587cbee65	2026-12-25 10:56:32.277381+00
2	1	2	2	1	f	default	flawed	id_conflict	HIGH	\N	agent-1	default	{r1}	{r1}	The id r1 came again with different fields; an id should be used once, and the entry at position 1 keeps it.	\\x71aa7afbaaa0becb3a33a6eff56535f23321e4036ef5e7dd3abb1bd6712a6c6b	2026-12-25 10:56:32.277381+00
3	1	3	3	1	f	default	flawed	dangling_reference	LOW	\N	\N	default	{absent}	{r1}	1 cited id had not come when the session was sealed; every ref should name a record, rule or claim of the session.	\\xcf3b50a9015e9196a725db718065d665f092700ca6224b8e8c565d915dec3ed4	2026-12-25 10:56:32.277381+00
4	1	4	3	1	f	default	flawed	unreachable_required	MED	\N	\N	default	{r1}	{r1}	1 required id is missing or outside action reach; an action should rest on each.	\\x587be7ac6024bc0002816e0a915d49597cbcd63091698091d19ba39666824898	2026-12-25 10:56:32.277381+00
5	3	1	3	2	f	default	proved	circular_logic	HIGH	citation	agent-1	default	{claim:a,claim:b}	{r3,r2}	Cycle of length 2 detected in citation graph: claim:a → claim:b → claim:a	\\x64c4b41803cfae1c0a985e14077a0b32d63abae5d83771290736006461363804	2026-12-25 10:56:32.277381+00
6	4	1	3	2	f	old	pruned	circular_logic	HIGH	citation	agent-1	default	{claim:a,claim:b}	{r3,r2}	Cycle of length 2 detected in citation graph: claim:a → claim:b → claim:a	\\x6f45ff330be153c202b1b9068b919182dbdb6a098ee7d59cd6a9d2c7b0390fd2	2026-12-25 10:56:32.277381+00
7	5	1	3	2	f	default	redacted	circular_logic	HIGH	citation	agent-1	default	{claim:a,claim:b}	{r3,r2}	Cycle of length 2 detected in citation graph: claim:a → claim:b → claim:a	\\x7ed68cef994dc90cc526422eeaf860267526b57765917a0788dd1013f27a37ad	2026-12-25 10:56:32.277381+00
8	6	1	1	1	f	forged-chain	s1	hash_mismatch	HIGH	\N	agent-1	default	{a}	{a}	Record a gives its hash as aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, but its fields hash to eb6ef4bbf0500c176aaa551ea2628cbb950b27533903eaeb837e7bc78def5af2.	\\x440ae77456bbaa3ff4bfcc9bf3705ec38d35a012a68b0511ec68a31ac265d29c	2026-12-25 10:56:32.277381+00
9	6	2	2	1	f	forged-chain	s1	hash_mismatch	HIGH	\N	agent-1	default	{b}	{b}	Record b gives its hash as bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb, but its fields hash to 15688caa4c491633255a309fbb06402ed342584b253d8b9794197ac069c92260.	\\xae5df65fc082aa6a3d1d71618cc658dcd747359962b6a87500f230022187b946	2026-12-25 10:56:32.277381+00
10	6	3	3	3	f	forged-chain	s1	circular_logic	HIGH	chain	agent-1	default	{a,b,c}	{a,b,c}	Cycle of length 3 detected in citation graph: a → b → c → a	\\xa2bd5c655c195a9ad599dc52015488470c3d359a9a0ea428dd58893992c2272b	2026-12-25 10:56:32.277381+00
11	6	4	3	1	f	forged-chain	s1	hash_mismatch	HIGH	\N	agent-1	default	{c}	{c}	Record c gives its hash as cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc, but its fields hash to 244e7c37d88f42e85301964de1c8a72411975fe0b5c9e47a4b701929b5f23103.	\\xaefbd90c4d10ad2d01a8603ce7fac57d1765bfe319a7b1cd35b1c22cf54ac23f	2026-12-25 10:56:32.277381+00
12	7	1	6	2	f	fork	s1	chain_fork	MED	\N	agent-1	default	{r2,x1}	{r2,x1}	Records r2 and x1 of task t1 have the same prev_hash; only one should follow it.	\\xb42577ac74c1ab2232c26d3cd14a4e8579a6456c1e05d6914ef2db90906930c6	2026-12-25 10:56:32.277381+00
13	8	1	2	1	f	late-entries	s1	dangling_reference	LOW	\N	\N	default	{b}	{a}	1 cited id had not come when the session was sealed; every ref should name a record, rule or claim of the session.	\\x4157e33c5ae3e8b5ba591331c8ce9a23a4e70b299e9175d6c82f92f6cd5e8dc6	2026-12-25 10:56:32.277381+00
14	8	2	3	2	f	late-entries	s1	circular_logic	HIGH	citation	agent-1	default	{a,b}	{a,b}	Cycle of length 2 detected in citation graph: a → b → a	\\xa70226a29ee5d8dbf1400e5443fbc3c4c9bd38b3e3f539ec432b4fb57fec51d0	2026-12-25 10:56:32.277381+00
15	8	3	3	1	f	late-entries	s1	late_entry	MED	\N	agent-1	default	{b}	{b}	b came after the session was sealed at position 2; the seal covers neither it nor any later entry.	\\x8ed6a54c5d624a91999fad3a1d43feed1862644bcda38996da6e1dab29da363f	2026-12-25 10:56:32.277381+00
16	9	1	6	1	f	lost-record	s1	chain_gap	MED	\N	\N	default	{r4}	{r4}	1 record has a prev_hash that no record in the session has, where a task's chain should be unbroken: records may be lost.	\\x20dd83f7a6f04c9875cca48b5d2b5d8d0bfc148d5e7713941c92d4f09b5e7438	2026-12-25 10:56:32.277381+00
17	9	2	6	1	f	lost-record	s1	dangling_reference	LOW	\N	\N	default	{r3}	{r4}	1 cited id had not come when the session was sealed; every ref should name a record, rule or claim of the session.	\\x510226a21e3956ea0c41fdb8faee8c5515331302a97475fc08f9aab619bc3ad2	2026-12-25 10:56:32.277381+00
18	9	3	6	0	f	lost-record	s1	count_mismatch	MED	\N	\N	\N	{}	{}	The session was sealed with 4 records, but a finalize expected 5.	\\x03cd8ada2626714a3a28492126e1be55ccad5686c4e92001f6df08e232d38f8e	2026-12-25 10:56:32.277381+00
19	12	1	10	2	f	reachability	s1	unreachable_required	MED	\N	\N	default	{absent,aside}	{aside}	2 required ids are missing or outside action reach; an action should rest on each.	\\x51ae6d729f0da25586aa047910110f0cee9fc09aa7c454a70dbc2ca1e2337a44	2026-12-25 10:56:32.277381+00
20	16	1	3	2	f	default	unpublished	circular_logic	HIGH	citation	agent-1	default	{claim:a,claim:b}	{r3,r2}	Cycle of length 2 detected in citation graph: claim:a → claim:b → claim:a	\\xcd525796521ab2c7f97b3c09cd8a4abbf827462d65b29f4d3fe057945789d7f7	2026-12-25 10:56:35.479932+00
\.

COPY kept_audit.audit (only_row, policy, origin, created_at) FROM stdin;
t	{"action_depth":null,"action_types":["act","decision"],"chain_is_citation":false,"cycles_per_edge":2,"max_advisories":100,"unreachable_by_design":["reflection"]}	loopseal/kept_audit/e162258f69f01aa6305c6a86b1d12799	2026-12-25 10:56:31.119559+00
\.

COPY kept_audit.checkpoint (id, size, stored_at, note) FROM stdin;
1	12	2026-12-25 10:56:32.313524+00	loopseal/kept_audit/81a025fdb6ebeb6b47eba529e2f50a2e\n12\npfVuahQrIPn1eYc+hrAgUWkvXyP+hRgdWSWFinhRTeA=\n\n— example.com/kept 5p/7AOxmt7Y3Mb1nmrk8jdTDrWfb+qA4R6Gw41zuoQ95BnA4nIe+X7Qg/9g9yBL6V5XkPdwXRjklAC9EPfIyffzSHQw=\n
2	12	2026-12-25 10:56:33.413324+00	loopseal/kept_audit/e162258f69f01aa6305c6a86b1d12799\n12\npfVuahQrIPn1eYc+hrAgUWkvXyP+hRgdWSWFinhRTeA=\n\n— example.com/kept 5p/7AEFfgLDPdJfrn31hN/OERLXO1Tq6ytgAyCW9hcEo1/umIFxqCJPO+5urjKRq58UEWa1AaGBMrGao4QNiUMDRIgk=\n
3	13	2026-12-25 10:56:34.392681+00	loopseal/kept_audit/e162258f69f01aa6305c6a86b1d12799\n13\n6SgfL/3tmoYw6grWKN+2AbeWtwU+oWGvtu3dtSU5+Jc=\n\n— example.com/kept 5p/7AF4i5WZPqYZfAo8SPQvtv/szrfdIxz5qs25zVAR0lcU0YXrQSTmWAKiJIzSwEjoxcOgQpZe50Mqj7UErFtTeTQc=\n
\.

COPY kept_audit.divergence (origin, size, root, noticed_at) FROM stdin;
loopseal/kept_audit/81a025fdb6ebeb6b47eba529e2f50a2e	13	\\xa5f56e6a142b20f9f579873e86b02051692f5f23fe85181d5925858a78514de0	2026-12-25 10:56:32.995018+00
\.

COPY kept_audit.entry (session, kafka_offset, kafka_time, "position", kafka_partition, kind, late, conflict, expected_records, id, type, task_id, agent_id, "timestamp", layer, claim, refs, leaf, digest, hash, prev_hash, attributes_digest, content, attributes, content_exact, attributes_exact) FROM stdin;
1	65	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{absent}	\\x92eb39dc0a8bce6b966a4b2cc8d2f95445970b09830ea22bb4a1b1f00f18df3c	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\\x1111111111111111111111111111111111111111111111111111111111111111	\N	\N	content of r1	\N	\N	\N
1	66	2026-04-17 00:00:00+00	2	0	0	f	t	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x85553b75646299ea1caa9d5dd1f4dd38970ff6793f1f4cabaded2ac17d345b21	\\x64e76bfddc23ba80cecfd7a3331ad48cbce38defd668105ce242a54f140b02bd	\N	\N	\N	rewritten	\N	\N	\N
1	67	2026-04-17 00:00:00+00	3	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	{r1}	\\x8985971598be10110145a111adf741403917f810584938a7cd1757f30b0de7f0	\N	\N	\N	\N	\N	\N	\N	\N
2	68	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	t1	\N	\N	\N	\N	{rule:base}	\\x36d1b60c50e7fb87779b866555639b168af61b4f125d2c9561fe2505aa3ce6b0	\\x890e5a2a0dd2d58feea91ad046f14f89b1303279a2815ec9de757e87adc67e34	\N	\N	\N	To be continued � �	\N	\\x546f20626520636f6e74696e756564200020eda0bd	\N
2	69	2026-04-17 00:00:00+00	2	0	1	f	f	\N	rule:base	\N	\N	\N	\N	default	\N	{rule:later}	\\xb5ffb5468e9a5c7d3c574bea17ab760e31b84f56b5fb75635b7cc295a350fbd1	\N	\N	\N	\N	\N	\N	\N	\N
2	70	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	private	a	\N	\\xf11189ec6dfd11ce5c402b3339deebd46c5ed2fea3c2f034bdc6eb6eea0c571c	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\\xa8f7dd07416b5402e7a4390aaacd73d67379015cb69424cde14b6136d3a37c3c	content of r1	{"model":"m","odd":"\\ufffd"}	\N	\\x7b226d6f64656c223a226d222c226f6464223a225c7530303030227d
2	71	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r2	act	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a,r4}	\\x4d01cb9cf185eeb4d7f05a6270ec0f78aef501a0fb804cae67601905b76cce09	\\x73116036fc127cb02b38c799aa4914306b555a164e245202b23851e895467209	\N	\N	\N	content of r2	\N	\N	\N
3	52	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	\N	\\x5df741e8351152c686e3a518d23ac54e7eb95f9b12046a2a0fb970945a04fd56	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	content of r1	\N	\N	\N
3	53	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a}	\\x8069a89102c67c085083266cc7dfc97aee9e8575c10baef46402d19a6d4cd584	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	content of r2	\N	\N	\N
3	54	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	{claim:b}	\\xff92f39d9ee3a6702067bc0fd2d2912f8b620b4522e19a935ed53ea84e719922	\\x47237a0e3b9463386a5919f0126d8e110658c305ddbc5b0b0bbe82e791fc0a19	\N	\N	\N	content of r3	\N	\N	\N
3	55	2026-04-17 00:00:00+00	4	0	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\x963f40ed7521e28b7d0a051215bc8c8fed24068f88815ad94abe35d5a89fa199	\N	\N	\N	\N	\N	\N	\N	\N
5	59	2026-04-17 00:00:00+00	4	0	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\x2eecea55ad5bc9aa59b2fe9e535daefa797d5721cff08efbd503289cb1ab1a7a	\N	\N	\N	\N	\N	\N	\N	\N
6	0	2026-04-17 00:00:00+00	1	0	0	f	f	\N	a	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xa392c63355c2a4b132b36aa136b9de1babb6efba219a8c8be6a5a800065aa7b6	\\xeb6ef4bbf0500c176aaa551ea2628cbb950b27533903eaeb837e7bc78def5af2	\\xaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa	\\xbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb	\N	thought a	\N	\N	\N
6	1	2026-04-17 00:00:00+00	2	0	0	f	f	\N	b	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xa57c674a479a21d6d8a8ced9951c92018b58ecb65208ba74d4bab5b0fe35eeaa	\\x15688caa4c491633255a309fbb06402ed342584b253d8b9794197ac069c92260	\\xbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	\N	thought b	\N	\N	\N
6	2	2026-04-17 00:00:00+00	3	0	0	f	f	\N	c	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x7bf5d1f43ed9085da0afecae753e5934fcf8dbd160b4ab8df72a3956c13a78b0	\\x244e7c37d88f42e85301964de1c8a72411975fe0b5c9e47a4b701929b5f23103	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	\\xaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa	\N	thought c	\N	\N	\N
6	3	2026-04-17 00:00:00+00	4	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x7fdf806b661844d040520d082c24040ec6a12271d9c856db22589f1cf686b495	\N	\N	\N	\N	\N	\N	\N	\N
7	4	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xc23e74b0f475d0efc6e566ab5a3febc8981f68dbfe1b49387f69d9f00a06a454	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	thought r1	\N	\N	\N
7	5	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\x35763cf2ee7de501081bbc8acebca700b51f16638bd50e5d262732cd73d96142	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	thought r2	\N	\N	\N
7	6	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r2}	\\xc7b2437dc994f04d5c3e3e0a7f1a766144658b0545a4da5fd8e3d6c6f5bc5e79	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	thought r3	\N	\N	\N
7	7	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r3}	\\x5329e54f903527845d0ea4e80a79b444a08401dbf225714a1fff38c0c901ae50	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	thought r4	\N	\N	\N
7	8	2026-04-17 00:00:00+00	5	0	0	f	f	\N	r5	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r4}	\\x02e55e85d90bdbe284be828632a64c2cef328bd2667baac02a5771b830f25402	\\xa7d0cbdf7a9d817fc7e9b424ba8e23705520c96c26cc882b62fb19c57f89f60f	\N	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	thought r5	\N	\N	\N
7	9	2026-04-17 00:00:00+00	6	0	0	f	f	\N	x1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x048a362331fa3a2b8f1fdc3c45481e9c89c9097a30aa7c8e3914a7213f5eae58	\\x4c1d666f8b954a5cc0df7204366fb4309e29d9a948cd9b41701d402e2c16dee1	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	thought x1	\N	\N	\N
7	10	2026-04-17 00:00:00+00	7	0	0	f	f	\N	x2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x7b25d761a7628a4284b911d58a9ec975a95d4467f523688b63305f25619d586f	\\xecef7dc9fd8680e37d0d78e3ff29fd885f007cba9c7d0a6775ac41c09308c3e6	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	thought x2	\N	\N	\N
7	11	2026-04-17 00:00:00+00	8	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\xf7f64ccf207742053a55dc6e026b1497d99ec912ddbc38642b81ba2bf15ced63	\N	\N	\N	\N	\N	\N	\N	\N
8	12	2026-04-17 00:00:00+00	1	0	0	f	f	\N	a	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{b}	\\xc0c766e25b561f40db346e3e6bdf040626209627de2c5a98db7d9398d968db60	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\N	\N	\N	thought a	\N	\N	\N
8	13	2026-04-17 00:00:00+00	2	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x633c47da904a903bbadba77f7bfc6c0e757e35ac047a3a70f18ee0b6834d0f0b	\N	\N	\N	\N	\N	\N	\N	\N
8	14	2026-04-17 00:00:00+00	3	0	0	t	f	\N	b	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{a}	\\x7987d8fb2b17354459945f5adf86f58a32e9ce8e4251ec459a555ff35626244f	\\x49d87c9a3a356dfdfc433e7c096aaebba8fe880e452316db9113292cbfb2c2f8	\N	\N	\N	thought b	\N	\N	\N
8	15	2026-04-17 00:00:00+00	4	0	0	t	f	\N	c	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xfa184cd0875e810c27e639d05c98ae5ee0a5cbc9507370feb30316a763821116	\\xfc0377952ccf47204925acfc2bd85b09a19e07fac6f70bc4e75163d4cfc67ad6	\N	\N	\N	thought c	\N	\N	\N
9	16	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x80513a8d2d954a010f37ced8da29fbd6866363c6d1c9374bf2e725c476e4f80a	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	thought r1	\N	\N	\N
9	17	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\x0e2df8527c49c7f5171ec773dbd029bf3c1103c3b5f5e7494edd0de2e8e6b856	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	thought r2	\N	\N	\N
9	18	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r3}	\\xa619c682286c04e831b81a1bb908c046df04f86585a9bc988242accaddc2022a	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	thought r4	\N	\N	\N
9	19	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r5	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r4}	\\xb7aa975a9e3baba04b2db1f0df4d2f9cc8d92b1c226937cd29bea8335c6a516a	\\xa7d0cbdf7a9d817fc7e9b424ba8e23705520c96c26cc882b62fb19c57f89f60f	\N	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	thought r5	\N	\N	\N
9	20	2026-04-17 00:00:00+00	5	0	3	f	f	5	\N	\N	\N	\N	\N	\N	\N	\N	\\x143fe72583d109ca30c33926e02b78b3a75acac080ae15e730fd1d58f9d54127	\N	\N	\N	\N	\N	\N	\N	\N
9	21	2026-04-17 00:00:00+00	6	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x8bf3f5a469181da6e295130d15e0fdbe3cb629fea8329b5b1c169923bf05015f	\N	\N	\N	\N	\N	\N	\N	\N
10	22	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r0	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xe34ee663ad2d60fe60075dd166a35272dd8f81d3a0e30262f22636f79fc81659	\\x1f61f6de07e5030167af0adefcbbff0244d8f176bf65e07c7e7a17356a079693	\N	\N	\\xe832898488383ffe97943ed495575ad837a322df674b1e7547ee42b8860353c7		{"a":"1","z":""}	\N	\N
10	23	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xbffffb0d860c88804f56b40c54fffe9b412114b6f876e6e515e98b983b9d726b	\\x3ea22b11c10a913f61829a58749c67f4d659fe1f5f8c87f0329f90f0f3bf020d	\N	\\x1f61f6de07e5030167af0adefcbbff0244d8f176bf65e07c7e7a17356a079693	\\xf1cf44c5ca3223daa3b8fd895cb6e7d824cf867cd1a0bd8816e36ad48ae00b17	nul � here	{"a":"1","z":"nul \\ufffd here"}	\\x6e756c20002068657265	\\x7b2261223a2231222c227a223a226e756c205c75303030302068657265227d
10	24	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xf2b11448c91847aaf96f159416268921a68e72e49123c3ab7c5675eb6105ad63	\\xb6590ac165867ed3a7bcc269f40dd11c7284c58eb82ea7aafc6aeba7a0ee7033	\N	\\x3ea22b11c10a913f61829a58749c67f4d659fe1f5f8c87f0329f90f0f3bf020d	\\x842c8898183262ced96abf4a59cfecd5db99add28e9d72b911ea8df7b2248c7c	cut emoji �	{"a":"1","z":"cut emoji \\ufffd"}	\\x63757420656d6f6a6920eda0bd	\\x7b2261223a2231222c227a223a2263757420656d6f6a69205c7564383364227d
10	25	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x8527531b5e38e2ce2ac0a7cc9be5fc6c84c8891a6004824cd9a8a4bbe651f06e	\\xb03bdc7834454af688b7e72a358327db494df308e3d0ea7f19827e0061d4a6cb	\N	\\xb6590ac165867ed3a7bcc269f40dd11c7284c58eb82ea7aafc6aeba7a0ee7033	\\xff4fb15ac3b49c0284d0d9a8f9e85acb83eec7ee76713dcc6ea621c24489e935	"q" \\ / \b\f\n\r\t	{"a":"1","z":"\\"q\\" \\\\ / \\b\\f\\n\\r\\t\\u001f"}	\N	\N
10	26	2026-04-17 00:00:00+00	5	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x501936f4bca1a4d3424171cd9c6bf7f7c9b70f3947d65eb2aedec864bf198da1	\\x66d90ffdec4be26ac14e7559da19baff7aea104711594894939b214be710913f	\N	\\xb03bdc7834454af688b7e72a358327db494df308e3d0ea7f19827e0061d4a6cb	\\xe3ac5f19b6d7b449bfc208ee06ceeabe2b19c00824911e54ca916abdd92390c8	é é 数据 😀  	{"a":"1","z":"é é 数据 😀  "}	\N	\N
10	27	2026-04-17 00:00:00+00	6	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x5fb3d69bdb633be40aab61f3715613f88ce4f28bd416a12877bda9f721493729	\N	\N	\N	\N	\N	\N	\N	\N
11	28	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x127fe0d48db43afec0f6b4633b6b4e254878df019dc041506cd1e2dfea015ae9	\\xfe82cb229e29dfc87a309c8d1679ff9f58be239c8e6f3ff52bc431efb3709b6b	\N	\N	\N	\N	\N	\N	\N
11	29	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xe6aa110754235004996557b302a862ff9baa20863a317e093643f43c9d7353b3	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
11	30	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\xf49c8c2829bee38c393a36510fb2f25cc7f7e22c8f386ad9e2f7136a27a2e027	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
11	31	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r2}	\\x31f7aa5572f7a1967d80fe9b19a46c1c49890cebf4085cdfa53736eb9c8b939c	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
11	32	2026-04-17 00:00:00+00	5	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r3}	\\xbf2fecdacb6d174c49da7249a15453f77057c011dd9d5b929aa6c3ede4805594	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
11	33	2026-04-17 00:00:00+00	6	0	0	f	f	\N	r5	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r4}	\\xef5bdbc46a164f2833b0687ce48c6de24e84e95e8d17bd6d4d06338f3bbf1ee9	\\xa7d0cbdf7a9d817fc7e9b424ba8e23705520c96c26cc882b62fb19c57f89f60f	\N	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
11	34	2026-04-17 00:00:00+00	7	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\xb9ff40a5d9f1c6887432ce563cd64e06eb9be46ad08f804426500bee40c2879d	\N	\N	\N	\N	\N	\N	\N	\N
12	35	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	\N	\N	\N	\N	\N	{rule:tone}	\\x4eb3660412118bdf15dc0601ceba2b6ef9d64e8cd970d6fd2c907bf4d6d0d781	\N	\N	\N	\N	\N	\N	\N	\N
12	36	2026-04-17 00:00:00+00	2	0	1	f	f	\N	rule:tone	\N	\N	\N	\N	default	\N	{rule:style}	\\xdbf1283845fe61a77226c978a31ae33fb3cf7cbcf329df8d2c1c6ddb3f5352e0	\N	\N	\N	\N	\N	\N	\N	\N
12	37	2026-04-17 00:00:00+00	3	0	1	f	f	\N	rule:style	\N	\N	\N	\N	default	\N	\N	\\xd58a76dd375c5f058d56f1f98eb4f3f5015a084ed04818201fda1687ebcfef3d	\N	\N	\N	\N	\N	\N	\N	\N
12	38	2026-04-17 00:00:00+00	4	0	1	f	f	\N	rule:unused	\N	\N	\N	\N	default	\N	\N	\\x530366bb348a0efaa4c86910da2cb6725dbcdf9e47a5b1e4f13487a6218c04c2	\N	\N	\N	\N	\N	\N	\N	\N
12	39	2026-04-17 00:00:00+00	5	0	0	f	f	\N	e1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x4d99f50142bc70ee1c9fdae762d3ef13d93c1f89db82731a9b381b91a9418e20	\\x92d20ff817bb8f5d24cc09078f5d47f6f8c6c15453e1ce09f34ba22e6a81ffd4	\N	\N	\N	thought e1	\N	\N	\N
12	40	2026-04-17 00:00:00+00	6	0	0	f	f	\N	e2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{e1}	\\x2eafd591bbac18cd6dcc64436e1dacdcee7b7c5f7361dbbd6e535eaa5473022e	\\x8c6d58df8b5ba23c44294048946a71920044a35d33232d7a9532719bc84bbc7f	\N	\N	\N	thought e2	\N	\N	\N
12	41	2026-04-17 00:00:00+00	7	0	0	f	f	\N	aside	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xbbe779d05583ea86d5e2f12d8c6576114fe8bd2188c5c8839c05da9ede9b9a9e	\\x3d651258737e06e5d8fb08edad93a2e732d92c39c90f9d094a0812af471e9340	\N	\N	\N	thought aside	\N	\N	\N
12	42	2026-04-17 00:00:00+00	8	0	0	f	f	\N	d	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{e2}	\\x5d6884f7656328b0764796def4bb3708a8b6aa203e1a11310b2a86a7d82b60ca	\\x579c0b5b5971d5a9fe91ea70adbf84280b036eaa6369722d82958631dc6e955d	\N	\N	\N	thought d	\N	\N	\N
12	43	2026-04-17 00:00:00+00	9	0	0	f	f	\N	note	reflection	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x8545a08de2d4d3f91637626e4b67874a6bf69e17ab46cbb901a723d56aa736b3	\\x1bdc159413b886be3f3bf110f4316b51959a29a1e1e5ec9a8765927078bbe9df	\N	\N	\N	thought note	\N	\N	\N
12	44	2026-04-17 00:00:00+00	10	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	{e1,aside,absent}	\\xb9079d80df444aa118365e12db02c66465af0328c64c3572470099c27e0b24f2	\N	\N	\N	\N	\N	\N	\N	\N
13	46	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\xb9aaf6a113292c3510d31d5fb4eb5d846427a0b19ab766f0acbb0704ea60ac2c	\\x49e9fcfb5617aad332d56d58ffd0c7020d29ec1d0d0a03b7d7c47f268820acf3	\N	\N	\N	one	\N	\N	\N
13	49	2026-04-17 00:00:00+00	2	0	0	f	f	\N	a	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x0796d17300fee4202c6463655962786baf29e15f024fe5d8c180b76f2935f33b	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\N	\N	\N	thought a	\N	\N	\N
13	50	2026-04-17 00:00:00+00	3	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x4ad38670d11a483d35f97e93efc4578d4f954ec9acb35a31a526c02bf6c97f1d	\N	\N	\N	\N	\N	\N	\N	\N
14	72	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x4a6a5378dc40816fe5df2012ab4d1f1b16d2273454dcf0ef9cd7757037527586	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	content of r1	\N	\N	\N
14	73	2026-04-17 00:00:00+00	2	0	3	f	f	2	\N	\N	\N	\N	\N	\N	\N	\N	\\xe1d2689f9c8946bb32529ea25dd7951124c9ebe4560def4a230d4d5d40af3fdc	\N	\N	\N	\N	\N	\N	\N	\N
14	1	2026-12-25 10:56:32.518+00	3	1	1	f	f	\N	rule:elsewhere	\N	\N	\N	\N	default	\N	\N	\\xe2453df9ae03605c53b4007cf023e484d4e6a06ecc12d574b79733f673ddfdc6	\N	\N	\N	\N	\N	\N	\N	\N
15	0	2026-12-25 10:56:33.315+00	1	1	0	f	f	\N	r0	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x7a4cb358609cc7f2dee7d9f7ea3283d760aef7183dfced5724ae70701654721d	\\x3eeeb1053ff9f75ade6c526e52701e80aedc8292be9245890dac0615f3adb7a6	\N	\N	\N	content of r0	\N	\N	\N
15	1	2026-12-25 10:56:33.315+00	2	1	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r0}	\\xa27ac409f354e19d4061c14d586d205b8f9e43f1a7c0d17784582b3afc530941	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	content of r1	\N	\N	\N
15	2	2026-12-25 10:56:33.315+00	3	1	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\x8261e485665cdb125b15309d713ee4a5948954faa06bcacb627940fc808a4888	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	content of r2	\N	\N	\N
15	3	2026-12-25 10:56:33.315+00	4	1	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\xca06624592854b269bc07e607e9473783f23e65966359b45d9b9ee53d17bcd20	\N	\N	\N	\N	\N	\N	\N	\N
5	56	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	\N	\\xcab9bf9241302c159bb28b4af63309f804b3be0a6ebe4614e943e5e00c98c64c	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	\N	\N	\N	\N
5	57	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a}	\\x2a1492f594eb58358e38f1c2b6299a61b06f6773be37d2eca74ac395c1e0b9da	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	\N	\N	\N	\N
5	58	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	{claim:b}	\\x27ebb5ba0e2662553564ec1f40f0948c7b902c2912e0a743f78b1949b2c42c00	\\x47237a0e3b9463386a5919f0126d8e110658c305ddbc5b0b0bbe82e791fc0a19	\N	\N	\N	\N	\N	\N	\N
16	1	2026-12-25 10:56:34.82+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	\N	\\x9e54f7cdfbfa2dfa3cb3a272628c0a79e70b93e7b28e6bf8ce835e502998ecb4	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	content of r1	\N	\N	\N
16	2	2026-12-25 10:56:34.82+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a}	\\xdb89b0a7d5b1cb2043185b102f86bfa7d1f6c35207410e954e1ff65a92605846	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	content of r2	\N	\N	\N
16	3	2026-12-25 10:56:34.82+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	{claim:b}	\\x9cde5c2019bb7055eecbc27c4cdddc476d84bae49043c6484c521f06588b6135	\\x47237a0e3b9463386a5919f0126d8e110658c305ddbc5b0b0bbe82e791fc0a19	\N	\N	\N	content of r3	\N	\N	\N
16	4	2026-12-25 10:56:34.82+00	4	0	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\x2ceb1b2a010dbd16cb3bf3214161e016b6b40c296cbfa4bafa2de342ce6bd6d3	\N	\N	\N	\N	\N	\N	\N	\N
\.

COPY kept_audit.ledger (ledger_index, session, hashes) FROM stdin;
0	1	\\xd63ef31c07310086a6912abc1102edf73369e5bb0b819667e59ab563e3ada3d0
1	3	\\x27abefef26c01d16fe882eb21ec696420eac1c72bace986afeaf00f2f218f8e02d95d01a363723949fa579d4796c6c4f7281175f06c78b0f9c8eae54bc05821b
2	4	\\x93851b03a94174cccb02b5b514bdd094fe0e63cbbc20681f5202118c3fae0e65
3	5	\\x173cf05a4ea4bef42a0121792259f5d67102729801e81ed777cb188a5c4751870f6605019bd0191888aabe7a4dcdffc3945994808238c80934960891630626a4eac952c95fd1080f61992d8e040d9b11a13d6145c83c903e9fe06529190a8f76
4	6	\\x5706ce10166bb66aceccd0bf736a572af596ce487eebf7fab7888883f55becb4
5	7	\\x7e1650ae67fc332839358217cbb6df72f12b542265971b18cb2b82aeec82d68a7e1aacbfc61a4bda0ac5550dda19269acf890e3a978afca85055a657b95716eb
6	8	\\xb2db29ddbf455289219ab39ffe4892126d4cd9e09442054acb6eca03cc182e27
7	9	\\xc6fdb99c9b0841b9a013fe9eee07d67a39f0a14248293a3de85470522353f8349328e1c792028116eb06f1a428b2487eb0ce31629ce5ab69af3ba9c953fbf3945aa588e316b0b00a48da651f6c93afcd8affc6586c673f8b17056f3aad345e3101b56988e6b5d5d00ef12c11232d5d1a11875428890ae0aea69e4f479920e3af
8	10	\\x1a42a9c6e68fffd775cdcc4494247cb5f2ed82948dba4b5a4e7a5f1fbf7b9bc9
9	11	\\xb41d030936ea3e9af0bc3ed671fd25555366c839fb7cf1ad6cc940e37f858d5448b6443b060da239d06aa8dbb9e4d54a9b11cc6cdb5661a4ab24a93f197ab349
10	12	\\x63126d452b6f9b00c83bd4ebda0b1c26fed11c61d815f51ceca7885e58ddcd1c
11	13	\\x6ad9f0f99261e1d5868e31415a1d079231b96d5365778ebc6bca8bd0d42407c50f1bdc4b2bfddfaa99e23bf4bdaea6d8954b511f20c7947b8fd74b04d9123e217ee39f351e95516133c846828fc9c0b4acc2f19019f6a278662f7244f9210ee7
12	15	\\x6a6f4271504ada20fee9668793f9f91d9df59e27d87577a554bee316f6f191dc
\.

COPY kept_audit.ledger_queue (id, sessions) FROM stdin;
3	{16}
\.

COPY kept_audit.loopseal_migration (version, name, applied_at) FROM stdin;
1	001_sessions	2026-12-25 10:56:31.119559+00
2	002_checkpoints	2026-12-25 10:56:31.119559+00
3	003_erasure	2026-12-25 10:56:31.119559+00
\.

COPY kept_audit.outbox (id, stored_at, bytes, kind, ids) FROM stdin;
5	2026-12-25 10:56:35.479932+00	340	0	{20}
6	2026-12-25 10:56:35.479932+00	216	1	{16}
7	2026-12-25 10:56:35.479932+00	363	2	{8}
\.

COPY kept_audit.prune (id, sealed_before, started_at, finished_at, sessions, entries, rejections, tenant, holds_digest, operator, role) FROM stdin;
1	2026-05-01 00:00:00+00	2026-12-25 10:56:34.707706+00	2026-12-25 10:56:34.725266+00	1	4	0	old	\N	tester	postgres
\.

COPY kept_audit.pruned_session (session, prune, emptied) FROM stdin;
4	1	t
\.

COPY kept_audit.redaction (id, session, redacted_at, rejections, tenant, session_id, entry_id, positions, reason, operator, role) FROM stdin;
1	5	2026-12-25 10:56:34.659573+00	1	default	redacted	\N	{1,2,3}	asked for	tester	postgres
\.

COPY kept_audit.rejection (id, kafka_offset, kafka_time, stored_at, kafka_partition, topic, code, message, tenant, session_id, key, headers, payload_digest, payload) FROM stdin;
1	45	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	0	kept_audit.events	ERR_NO_RECORDS	expected_records: absent, and session "s1" has no records to seal; give a count to wait for them	session-errors	s1	\\x7331	\N	\\xcb7c53b3f91db60763a9515f443a031b7094af4f45eb4f036ed82ec762e059e1	\\x7b226576656e74223a202266696e616c697a65222c202273657373696f6e5f6964223a20227331222c202274656e616e74223a202273657373696f6e2d6572726f7273227d
2	47	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	0	kept_audit.events	ERR_SESSION_EXISTS	session_id: session "s1" already has another session_start, at position 1	session-errors	s1	\\x7331	\N	\\xedc21eeb20c549ce1e81ac2395bbf7f6c0650db29b3ba403e0641df722a45047	\\x7b226576656e74223a202273657373696f6e5f7374617274222c202273657373696f6e5f6964223a20227331222c2022696e74656e74223a202274776f222c202274656e616e74223a202273657373696f6e2d6572726f7273227d
3	48	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	0	kept_audit.events	ERR_NO_RECORDS	expected_records: absent, and session "s1" has no records to seal; give a count to wait for them	session-errors	s1	\\x7331	\N	\\xcb7c53b3f91db60763a9515f443a031b7094af4f45eb4f036ed82ec762e059e1	\\x7b226576656e74223a202266696e616c697a65222c202273657373696f6e5f6964223a20227331222c202274656e616e74223a202273657373696f6e2d6572726f7273227d
4	51	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	0	kept_audit.events	ERR_ALREADY_FINALIZED	session_id: session "s1" was sealed at position 3, and takes no finalize	session-errors	s1	\\x7331	\N	\\x576a673bd6f5efdd8041632d8778330baa8e540f340b545bdaf4ec004b5612a9	\\x7b226576656e74223a202266696e616c697a65222c202273657373696f6e5f6964223a20227331222c202274696d657374616d70223a20226c61746572222c202274656e616e74223a202273657373696f6e2d6572726f7273227d
6	74	2026-12-25 10:56:31.055+00	2026-12-25 10:56:32.277381+00	0	kept_audit.events	ERR_MALFORMED	the value starts with the byte FF, so it is not a JSON object, Avro single-object or Confluent framing	\N	\N	\\x6b	\\x00000001680000000176	\\xa8100ae6aa1940d0b663bb31cd466142ebbdbd5187131b92d93818987832eb89	\\xff
7	75	2026-12-25 10:56:31.055+00	2026-12-25 10:56:32.277381+00	0	kept_audit.events	ERR_MALFORMED	the value is null	\N	\N	\N	\N	\N	\N
5	60	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	0	kept_audit.events	ERR_INVALID_FIELD	type is missing or empty	default	redacted	\\x7265646163746564	\N	\\x6c753ec17dbb281607d2b921aa967591888b31d9ae9bf26765877c289b717e23	\N
8	0	2026-12-25 10:56:34.82+00	2026-12-25 10:56:35.479932+00	0	kept_audit.events	ERR_INVALID_FIELD	type is missing or empty	default	unpublished	\\x756e7075626c6973686564	\N	\\x0f5fa5ba3a685e1e300ade6eead81ab19bbcf3c885253d68443d15c6cb2a7b39	\\x7b2273657373696f6e5f6964223a2022756e7075626c6973686564222c20226964223a2022626164222c202274797065223a206e756c6c2c20227461736b5f6964223a20227431222c20226167656e745f6964223a20226167656e742d31222c202274696d657374616d70223a2022323032362d30342d31375430303a30303a30305a222c2022636f6e74656e74223a2022636f6e74656e74206f6620626164227d
\.

COPY kept_audit.replay (only_row, against, from_db, compacted, last_session, last_position, started_at) FROM stdin;
\.

COPY kept_audit.seal (session, finalized_at, stored_at, v, record_count, log_size, advisory_count, cyclic_nodes, dead, profile_delivered, tenant, session_id, root, log_root, policy) FROM stdin;
1	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	1	3	4	0	1	0	default	flawed	\\x1111111111111111111111111111111111111111111111111111111111111111	\\xe0e09f94b0a1295c39f8e8469cfbff940ea04f2ea850d6044f499ac0c0897ce6	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
3	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	3	4	1	2	3	0	default	proved	\\x8182633def1ac1418c00291841141fdb02571cd01f7a7103387ed6be50bb9ac0	\\x55f6aee5816a6a79e4bca3a5a2e908c84f8c9f28d01b9d3823a7592abf465324	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
4	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	3	4	1	2	3	0	old	pruned	\\x8182633def1ac1418c00291841141fdb02571cd01f7a7103387ed6be50bb9ac0	\\x73e32781fda298aa85196e104dc7170ec67f930fb5ee3d0c00e21b459e70be07	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
5	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	3	4	1	2	3	0	default	redacted	\\x8182633def1ac1418c00291841141fdb02571cd01f7a7103387ed6be50bb9ac0	\\xde97125f42627710dd47eb58f77f68da0134c9a8e17fac32d204106c0aef0a4e	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
6	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	3	4	4	3	3	0	forged-chain	s1	\\x773d3451fc1a58582ef05fbd2e2319bb5db3a4928b317aa980a1b91dd542ff94	\\xfd14bc5e244aba785a2b3ccb1c4845832398dd117bc42dc94fb7e87f0f04860b	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
7	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	7	8	1	0	2	0	fork	s1	\\xa53a913ccd2908b0aae25b3eb89cc88f47a111f13e609ac66502af99cc03bbd3	\\x656315f2c2a40fd03cd5f5184857201e549dc23cf2f3b7f5c9a38e004e0dfb86	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
8	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	1	2	1	0	1	0	late-entries	s1	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\\x2cf89f100609f3fdaa82536c4dccd832ecf1f49efa0415e7ede61c5a2915eaa6	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
9	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	4	6	3	0	2	0	lost-record	s1	\\x25d4bdfec4112e513d6f26f65d6bd80cd1e6d38cd5551aceceb58ebde9876f5f	\\x530fb53f9aace55dbfc2c35ee24f75a4201be7e2f56712d8d345644332f8f6f9	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
10	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	5	6	0	0	5	0	odd-content	s1	\\xcace0b2f595ef7018d1acd699fccb9a8a5ef51202feee6cd3ec22e5933ebc9b9	\\x12ad04c24c6d5017ecd3cac41a96c907e0e3934b9d23cf8891fb9059535402b8	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
11	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	5	7	0	0	0	0	prose-withheld	s1	\\x103bf290456bf4769e103610356963d6790ab6e05c6cb5eeae357f51192f078a	\\xe027869fc47b016d185170a8fe0779ca6783ea11111aa53044f29911cb4a7e22	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
12	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	5	10	1	0	2	2	reachability	s1	\\x735069b4ab48b018e1d322c5829780c66e8c797c96bb623480a98ef88f395bc8	\\x298c506ef34dc3ea3954390f799dbeaaaf8bf2902391d8742ff280c1f05c56a7	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
13	2026-04-17 00:00:00+00	2026-12-25 10:56:32.277381+00	1	1	3	0	0	1	0	session-errors	s1	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\\xfa712e5ecad9664025aa08ce7bda0ba76157b99e5f0cd9f4667d5241c54f8b60	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
15	2026-12-25 10:56:33.315+00	2026-12-25 10:56:33.777307+00	1	3	4	0	0	3	0	default	after-gap	\\x06592dfad635bcb0025e06a4a450ef1bb32008280fbb1c74085cac04051a76e5	\\xd459dcd86c6c52b1ce2b162be22dad8b8424d4e3f3f25fb9fe6846985a90a8d0	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
16	2026-12-25 10:56:34.82+00	2026-12-25 10:56:35.479932+00	1	3	4	1	2	3	0	default	unpublished	\\x8182633def1ac1418c00291841141fdb02571cd01f7a7103387ed6be50bb9ac0	\\x3d46ae271565cddfed704c1de4663f034c3882610a7e409c82e2cfdf95db2966	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
\.

COPY kept_audit.session (id, last_event_at, pruned_at, entry_count, record_count, start_position, kafka_partition, state, split, tenant, session_id, fold, advisory_counts) FROM stdin;
1	2026-04-17 00:00:00+00	\N	3	1	0	0	2	f	default	flawed	\\x40dfa37d4a67284a4e6a24ad0b82084d	\\x000000000000000100000001000000000000000000000000000000010000000000000001
2	2026-04-17 00:00:00+00	\N	4	2	1	0	0	f	default	open	\\x63833f239c29510469ac0e4808324639	\\x
3	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	default	proved	\\x5cd1c1d92a7c4eebc74d2e9f4a3d74aa	\\x000000010000000000000000000000000000000000000000000000000000000000000000
5	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	default	redacted	\\x8e36ecfd5de69e401fb50c3dd6d378f7	\\x000000010000000000000000000000000000000000000000000000000000000000000000
6	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	forged-chain	s1	\\xa901f6b61c18d80ceb6fa84c3955dbc4	\\x000000010000000000000003000000000000000000000000000000000000000000000000
7	2026-04-17 00:00:00+00	\N	8	7	0	0	2	f	fork	s1	\\x99f5aaaa0bc4c911dee603abdda1db67	\\x000000000000000000000000000000010000000000000000000000000000000000000000
8	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	late-entries	s1	\\x21504dd072ffd8d6f6080809cf0d69d3	\\x000000010000000000000000000000000000000100000000000000010000000000000000
9	2026-04-17 00:00:00+00	\N	6	4	0	0	2	f	lost-record	s1	\\xde80e9ab74b3a14b4788f24bac8462fb	\\x000000000000000000000000000000000000000000000001000000010000000100000000
10	2026-04-17 00:00:00+00	\N	6	5	0	0	2	f	odd-content	s1	\\x9d45735c5ab9261007f83e099c904a50	\\x
11	2026-04-17 00:00:00+00	\N	7	5	1	0	2	f	prose-withheld	s1	\\xe654894614272ecc5865484e3408a0db	\\x
12	2026-04-17 00:00:00+00	\N	10	5	1	0	2	f	reachability	s1	\\x9f3076801b23f3ea930a25c7b37cbd21	\\x000000000000000000000000000000000000000000000000000000000000000000000001
13	2026-04-17 00:00:00+00	\N	3	1	1	0	2	f	session-errors	s1	\\xb5470965cec20e1315b89edac7bb7622	\\x
14	2026-12-25 10:56:32.518+00	\N	3	1	0	0	1	t	default	waiting	\\x674234d457bd3999e3bccb60c1428da9	\\x
15	2026-12-25 10:56:33.315+00	\N	4	3	0	1	2	f	default	after-gap	\\xa3209d7aedebdedd838b9a6470dde88d	\\x
4	2026-04-17 00:00:00+00	2026-12-25 10:56:34.714597+00	4	3	0	0	2	f	old	pruned	\\x1f2ba5e97ca1bc28969b248e67ea7adb	\\x000000010000000000000000000000000000000000000000000000000000000000000000
16	2026-12-25 10:56:34.82+00	\N	4	3	0	0	2	f	default	unpublished	\\xf70a0c58a58fecac9c0f956d9bff2c7c	\\x000000010000000000000000000000000000000000000000000000000000000000000000
\.

COPY kept_audit.source_gap (topic, partition, stored_offset, resumed_at, reason, accepted_at) FROM stdin;
kept_audit.events	1	2	0	the topic was recreated or truncated, and no longer holds what was read from it	2026-12-25 10:56:33.666436+00
kept_audit.events	0	76	0	the topic was recreated or truncated, and no longer holds what was read from it	2026-12-25 10:56:33.666436+00
\.

COPY kept_audit.source_offset (topic, partition, first_offset, next_offset, cluster_id, anchor_offset, anchor) FROM stdin;
kept_audit.events	0	0	5	q5I5HUsi2_IOyx4MtGC_iQ	4	\\x3e9e5bd689284289228b3e8e1b700e7c22474ec955ea9f80d5702604ef49caf7
kept_audit.events	1	0	4	q5I5HUsi2_IOyx4MtGC_iQ	3	\\x9e7405407b4647d96f7fee7d6fe7f1c39cf87b63c59d40048fcca6d00daba1c3
\.

COPY kept_audit_replayed.advisory (id, session, number, "position", length, limit_reached, tenant, session_id, "check", severity, graph, agent_id, layer, records, entries, recommendation, decision_hash, stored_at) FROM stdin;
1	2	1	1	1	f	default	flawed	hash_mismatch	HIGH	\N	agent-1	default	{r1}	{r1}	Record r1 gives its hash as 1111111111111111111111111111111111111111111111111111111111111111, but its fields hash to b2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd.	\\xf056ebbdbbc0c550c1f2a3e8d345ec0a5c80446b86bee9465d1ccd1587cbee65	2026-12-25 10:56:34.56832+00
2	2	2	2	1	f	default	flawed	id_conflict	HIGH	\N	agent-1	default	{r1}	{r1}	The id r1 came again with different fields; an id should be used once, and the entry at position 1 keeps it.	\\x71aa7afbaaa0becb3a33a6eff56535f23321e4036ef5e7dd3abb1bd6712a6c6b	2026-12-25 10:56:34.56832+00
3	2	3	3	1	f	default	flawed	dangling_reference	LOW	\N	\N	default	{absent}	{r1}	1 cited id had not come when the session was sealed; every ref should name a record, rule or claim of the session.	\\xcf3b50a9015e9196a725db718065d665f092700ca6224b8e8c565d915dec3ed4	2026-12-25 10:56:34.56832+00
4	2	4	3	1	f	default	flawed	unreachable_required	MED	\N	\N	default	{r1}	{r1}	1 required id is missing or outside action reach; an action should rest on each.	\\x587be7ac6024bc0002816e0a915d49597cbcd63091698091d19ba39666824898	2026-12-25 10:56:34.56832+00
5	4	1	3	2	f	default	proved	circular_logic	HIGH	citation	agent-1	default	{claim:a,claim:b}	{r3,r2}	Cycle of length 2 detected in citation graph: claim:a → claim:b → claim:a	\\x64c4b41803cfae1c0a985e14077a0b32d63abae5d83771290736006461363804	2026-12-25 10:56:34.56832+00
6	5	1	3	2	f	old	pruned	circular_logic	HIGH	citation	agent-1	default	{claim:a,claim:b}	{r3,r2}	Cycle of length 2 detected in citation graph: claim:a → claim:b → claim:a	\\x6f45ff330be153c202b1b9068b919182dbdb6a098ee7d59cd6a9d2c7b0390fd2	2026-12-25 10:56:34.56832+00
7	6	1	3	2	f	default	redacted	circular_logic	HIGH	citation	agent-1	default	{claim:a,claim:b}	{r3,r2}	Cycle of length 2 detected in citation graph: claim:a → claim:b → claim:a	\\x7ed68cef994dc90cc526422eeaf860267526b57765917a0788dd1013f27a37ad	2026-12-25 10:56:34.56832+00
8	7	1	1	1	f	forged-chain	s1	hash_mismatch	HIGH	\N	agent-1	default	{a}	{a}	Record a gives its hash as aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, but its fields hash to eb6ef4bbf0500c176aaa551ea2628cbb950b27533903eaeb837e7bc78def5af2.	\\x440ae77456bbaa3ff4bfcc9bf3705ec38d35a012a68b0511ec68a31ac265d29c	2026-12-25 10:56:34.56832+00
9	7	2	2	1	f	forged-chain	s1	hash_mismatch	HIGH	\N	agent-1	default	{b}	{b}	Record b gives its hash as bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb, but its fields hash to 15688caa4c491633255a309fbb06402ed342584b253d8b9794197ac069c92260.	\\xae5df65fc082aa6a3d1d71618cc658dcd747359962b6a87500f230022187b946	2026-12-25 10:56:34.56832+00
10	7	3	3	3	f	forged-chain	s1	circular_logic	HIGH	chain	agent-1	default	{a,b,c}	{a,b,c}	Cycle of length 3 detected in citation graph: a → b → c → a	\\xa2bd5c655c195a9ad599dc52015488470c3d359a9a0ea428dd58893992c2272b	2026-12-25 10:56:34.56832+00
11	7	4	3	1	f	forged-chain	s1	hash_mismatch	HIGH	\N	agent-1	default	{c}	{c}	Record c gives its hash as cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc, but its fields hash to 244e7c37d88f42e85301964de1c8a72411975fe0b5c9e47a4b701929b5f23103.	\\xaefbd90c4d10ad2d01a8603ce7fac57d1765bfe319a7b1cd35b1c22cf54ac23f	2026-12-25 10:56:34.56832+00
12	8	1	6	2	f	fork	s1	chain_fork	MED	\N	agent-1	default	{r2,x1}	{r2,x1}	Records r2 and x1 of task t1 have the same prev_hash; only one should follow it.	\\xb42577ac74c1ab2232c26d3cd14a4e8579a6456c1e05d6914ef2db90906930c6	2026-12-25 10:56:34.56832+00
13	9	1	2	1	f	late-entries	s1	dangling_reference	LOW	\N	\N	default	{b}	{a}	1 cited id had not come when the session was sealed; every ref should name a record, rule or claim of the session.	\\x4157e33c5ae3e8b5ba591331c8ce9a23a4e70b299e9175d6c82f92f6cd5e8dc6	2026-12-25 10:56:34.56832+00
14	9	2	3	2	f	late-entries	s1	circular_logic	HIGH	citation	agent-1	default	{a,b}	{a,b}	Cycle of length 2 detected in citation graph: a → b → a	\\xa70226a29ee5d8dbf1400e5443fbc3c4c9bd38b3e3f539ec432b4fb57fec51d0	2026-12-25 10:56:34.56832+00
15	9	3	3	1	f	late-entries	s1	late_entry	MED	\N	agent-1	default	{b}	{b}	b came after the session was sealed at position 2; the seal covers neither it nor any later entry.	\\x8ed6a54c5d624a91999fad3a1d43feed1862644bcda38996da6e1dab29da363f	2026-12-25 10:56:34.56832+00
16	10	1	6	1	f	lost-record	s1	chain_gap	MED	\N	\N	default	{r4}	{r4}	1 record has a prev_hash that no record in the session has, where a task's chain should be unbroken: records may be lost.	\\x20dd83f7a6f04c9875cca48b5d2b5d8d0bfc148d5e7713941c92d4f09b5e7438	2026-12-25 10:56:34.56832+00
17	10	2	6	1	f	lost-record	s1	dangling_reference	LOW	\N	\N	default	{r3}	{r4}	1 cited id had not come when the session was sealed; every ref should name a record, rule or claim of the session.	\\x510226a21e3956ea0c41fdb8faee8c5515331302a97475fc08f9aab619bc3ad2	2026-12-25 10:56:34.56832+00
18	10	3	6	0	f	lost-record	s1	count_mismatch	MED	\N	\N	\N	{}	{}	The session was sealed with 4 records, but a finalize expected 5.	\\x03cd8ada2626714a3a28492126e1be55ccad5686c4e92001f6df08e232d38f8e	2026-12-25 10:56:34.56832+00
19	13	1	10	2	f	reachability	s1	unreachable_required	MED	\N	\N	default	{absent,aside}	{aside}	2 required ids are missing or outside action reach; an action should rest on each.	\\x51ae6d729f0da25586aa047910110f0cee9fc09aa7c454a70dbc2ca1e2337a44	2026-12-25 10:56:34.56832+00
\.

COPY kept_audit_replayed.audit (only_row, policy, origin, created_at) FROM stdin;
t	{"action_depth":null,"action_types":["act","decision"],"chain_is_citation":false,"cycles_per_edge":2,"max_advisories":100,"unreachable_by_design":["reflection"]}	loopseal/kept_audit_replayed/4b9852807febf752f1b6aa85c02b30bd	2026-12-25 10:56:34.48693+00
\.

COPY kept_audit_replayed.checkpoint (id, size, stored_at, note) FROM stdin;
1	13	2026-12-25 10:56:34.579891+00	loopseal/kept_audit_replayed/4b9852807febf752f1b6aa85c02b30bd\n13\n6Kj7nxw7wiOXm4VbthPkwC7T6oamsMs2Jg/AAOGk6KM=\n
\.

COPY kept_audit_replayed.divergence (origin, size, root, noticed_at) FROM stdin;
\.

COPY kept_audit_replayed.entry (session, kafka_offset, kafka_time, "position", kafka_partition, kind, late, conflict, expected_records, id, type, task_id, agent_id, "timestamp", layer, claim, refs, leaf, digest, hash, prev_hash, attributes_digest, content, attributes, content_exact, attributes_exact) FROM stdin;
1	0	2026-12-25 10:56:33.315+00	1	1	0	f	f	\N	r0	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x7a4cb358609cc7f2dee7d9f7ea3283d760aef7183dfced5724ae70701654721d	\\x3eeeb1053ff9f75ade6c526e52701e80aedc8292be9245890dac0615f3adb7a6	\N	\N	\N	\N	\N	\N	\N
1	1	2026-12-25 10:56:33.315+00	2	1	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r0}	\\xa27ac409f354e19d4061c14d586d205b8f9e43f1a7c0d17784582b3afc530941	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	\N	\N	\N	\N
1	2	2026-12-25 10:56:33.315+00	3	1	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\x8261e485665cdb125b15309d713ee4a5948954faa06bcacb627940fc808a4888	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	\N	\N	\N	\N
1	3	2026-12-25 10:56:33.315+00	4	1	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\xca06624592854b269bc07e607e9473783f23e65966359b45d9b9ee53d17bcd20	\N	\N	\N	\N	\N	\N	\N	\N
2	65	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{absent}	\\x92eb39dc0a8bce6b966a4b2cc8d2f95445970b09830ea22bb4a1b1f00f18df3c	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\\x1111111111111111111111111111111111111111111111111111111111111111	\N	\N	\N	\N	\N	\N
2	66	2026-04-17 00:00:00+00	2	0	0	f	t	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x85553b75646299ea1caa9d5dd1f4dd38970ff6793f1f4cabaded2ac17d345b21	\\x64e76bfddc23ba80cecfd7a3331ad48cbce38defd668105ce242a54f140b02bd	\N	\N	\N	\N	\N	\N	\N
2	67	2026-04-17 00:00:00+00	3	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	{r1}	\\x8985971598be10110145a111adf741403917f810584938a7cd1757f30b0de7f0	\N	\N	\N	\N	\N	\N	\N	\N
3	68	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	t1	\N	\N	\N	\N	{rule:base}	\\x36d1b60c50e7fb87779b866555639b168af61b4f125d2c9561fe2505aa3ce6b0	\\x890e5a2a0dd2d58feea91ad046f14f89b1303279a2815ec9de757e87adc67e34	\N	\N	\N	\N	\N	\N	\N
3	69	2026-04-17 00:00:00+00	2	0	1	f	f	\N	rule:base	\N	\N	\N	\N	default	\N	{rule:later}	\\xb5ffb5468e9a5c7d3c574bea17ab760e31b84f56b5fb75635b7cc295a350fbd1	\N	\N	\N	\N	\N	\N	\N	\N
3	70	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	private	a	\N	\\xf11189ec6dfd11ce5c402b3339deebd46c5ed2fea3c2f034bdc6eb6eea0c571c	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\\xa8f7dd07416b5402e7a4390aaacd73d67379015cb69424cde14b6136d3a37c3c	\N	\N	\N	\N
3	71	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r2	act	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a,r4}	\\x4d01cb9cf185eeb4d7f05a6270ec0f78aef501a0fb804cae67601905b76cce09	\\x73116036fc127cb02b38c799aa4914306b555a164e245202b23851e895467209	\N	\N	\N	\N	\N	\N	\N
4	52	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	\N	\\x5df741e8351152c686e3a518d23ac54e7eb95f9b12046a2a0fb970945a04fd56	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	\N	\N	\N	\N
4	53	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a}	\\x8069a89102c67c085083266cc7dfc97aee9e8575c10baef46402d19a6d4cd584	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	\N	\N	\N	\N
4	54	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	{claim:b}	\\xff92f39d9ee3a6702067bc0fd2d2912f8b620b4522e19a935ed53ea84e719922	\\x47237a0e3b9463386a5919f0126d8e110658c305ddbc5b0b0bbe82e791fc0a19	\N	\N	\N	\N	\N	\N	\N
4	55	2026-04-17 00:00:00+00	4	0	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\x963f40ed7521e28b7d0a051215bc8c8fed24068f88815ad94abe35d5a89fa199	\N	\N	\N	\N	\N	\N	\N	\N
5	61	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	\N	\\x3dcbffb5d66a379f063a02da002374903fd8376d36dfdd7d41007ff5a4b10ab6	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	\N	\N	\N	\N
5	62	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a}	\\x6abf9a3f5c46114916b933418123e46ba5cdad112ac68238af3a498af55f8f09	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	\N	\N	\N	\N
5	63	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	{claim:b}	\\x4555df55d334612d8c51554ddca77503a1059a8421172b3c59ba04ba6b11b551	\\x47237a0e3b9463386a5919f0126d8e110658c305ddbc5b0b0bbe82e791fc0a19	\N	\N	\N	\N	\N	\N	\N
5	64	2026-04-17 00:00:00+00	4	0	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\x94f0d0b36326b89bc7f1621b7cef233ae5dcaafc374c899416dc658bc3c1a8b1	\N	\N	\N	\N	\N	\N	\N	\N
6	56	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	\N	\\xcab9bf9241302c159bb28b4af63309f804b3be0a6ebe4614e943e5e00c98c64c	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	\N	\N	\N	\N
6	57	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	b	{claim:a}	\\x2a1492f594eb58358e38f1c2b6299a61b06f6773be37d2eca74ac395c1e0b9da	\\xfbeb0644d813a65910098a65641d7fd46972ffba07c735d8caefeed20522986e	\N	\N	\N	\N	\N	\N	\N
6	58	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	a	{claim:b}	\\x27ebb5ba0e2662553564ec1f40f0948c7b902c2912e0a743f78b1949b2c42c00	\\x47237a0e3b9463386a5919f0126d8e110658c305ddbc5b0b0bbe82e791fc0a19	\N	\N	\N	\N	\N	\N	\N
6	59	2026-04-17 00:00:00+00	4	0	3	f	f	3	\N	\N	\N	\N	\N	\N	\N	\N	\\x2eecea55ad5bc9aa59b2fe9e535daefa797d5721cff08efbd503289cb1ab1a7a	\N	\N	\N	\N	\N	\N	\N	\N
7	0	2026-04-17 00:00:00+00	1	0	0	f	f	\N	a	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xa392c63355c2a4b132b36aa136b9de1babb6efba219a8c8be6a5a800065aa7b6	\\xeb6ef4bbf0500c176aaa551ea2628cbb950b27533903eaeb837e7bc78def5af2	\\xaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa	\\xbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb	\N	\N	\N	\N	\N
7	1	2026-04-17 00:00:00+00	2	0	0	f	f	\N	b	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xa57c674a479a21d6d8a8ced9951c92018b58ecb65208ba74d4bab5b0fe35eeaa	\\x15688caa4c491633255a309fbb06402ed342584b253d8b9794197ac069c92260	\\xbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	\N	\N	\N	\N	\N
7	2	2026-04-17 00:00:00+00	3	0	0	f	f	\N	c	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x7bf5d1f43ed9085da0afecae753e5934fcf8dbd160b4ab8df72a3956c13a78b0	\\x244e7c37d88f42e85301964de1c8a72411975fe0b5c9e47a4b701929b5f23103	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	\\xaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa	\N	\N	\N	\N	\N
7	3	2026-04-17 00:00:00+00	4	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x7fdf806b661844d040520d082c24040ec6a12271d9c856db22589f1cf686b495	\N	\N	\N	\N	\N	\N	\N	\N
8	4	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xc23e74b0f475d0efc6e566ab5a3febc8981f68dbfe1b49387f69d9f00a06a454	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	\N	\N	\N	\N
8	5	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\x35763cf2ee7de501081bbc8acebca700b51f16638bd50e5d262732cd73d96142	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	\N	\N
8	6	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r2}	\\xc7b2437dc994f04d5c3e3e0a7f1a766144658b0545a4da5fd8e3d6c6f5bc5e79	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	\N	\N	\N	\N
8	7	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r3}	\\x5329e54f903527845d0ea4e80a79b444a08401dbf225714a1fff38c0c901ae50	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	\N	\N	\N	\N
8	8	2026-04-17 00:00:00+00	5	0	0	f	f	\N	r5	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r4}	\\x02e55e85d90bdbe284be828632a64c2cef328bd2667baac02a5771b830f25402	\\xa7d0cbdf7a9d817fc7e9b424ba8e23705520c96c26cc882b62fb19c57f89f60f	\N	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\N	\N	\N	\N
8	9	2026-04-17 00:00:00+00	6	0	0	f	f	\N	x1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x048a362331fa3a2b8f1fdc3c45481e9c89c9097a30aa7c8e3914a7213f5eae58	\\x4c1d666f8b954a5cc0df7204366fb4309e29d9a948cd9b41701d402e2c16dee1	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	\N	\N
8	10	2026-04-17 00:00:00+00	7	0	0	f	f	\N	x2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x7b25d761a7628a4284b911d58a9ec975a95d4467f523688b63305f25619d586f	\\xecef7dc9fd8680e37d0d78e3ff29fd885f007cba9c7d0a6775ac41c09308c3e6	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	\N	\N
8	11	2026-04-17 00:00:00+00	8	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\xf7f64ccf207742053a55dc6e026b1497d99ec912ddbc38642b81ba2bf15ced63	\N	\N	\N	\N	\N	\N	\N	\N
9	12	2026-04-17 00:00:00+00	1	0	0	f	f	\N	a	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{b}	\\xc0c766e25b561f40db346e3e6bdf040626209627de2c5a98db7d9398d968db60	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\N	\N	\N	\N	\N	\N	\N
9	13	2026-04-17 00:00:00+00	2	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x633c47da904a903bbadba77f7bfc6c0e757e35ac047a3a70f18ee0b6834d0f0b	\N	\N	\N	\N	\N	\N	\N	\N
9	14	2026-04-17 00:00:00+00	3	0	0	t	f	\N	b	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{a}	\\x7987d8fb2b17354459945f5adf86f58a32e9ce8e4251ec459a555ff35626244f	\\x49d87c9a3a356dfdfc433e7c096aaebba8fe880e452316db9113292cbfb2c2f8	\N	\N	\N	\N	\N	\N	\N
9	15	2026-04-17 00:00:00+00	4	0	0	t	f	\N	c	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xfa184cd0875e810c27e639d05c98ae5ee0a5cbc9507370feb30316a763821116	\\xfc0377952ccf47204925acfc2bd85b09a19e07fac6f70bc4e75163d4cfc67ad6	\N	\N	\N	\N	\N	\N	\N
10	16	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x80513a8d2d954a010f37ced8da29fbd6866363c6d1c9374bf2e725c476e4f80a	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	\N	\N	\N	\N
10	17	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\x0e2df8527c49c7f5171ec773dbd029bf3c1103c3b5f5e7494edd0de2e8e6b856	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\N	\N	\N
10	18	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r3}	\\xa619c682286c04e831b81a1bb908c046df04f86585a9bc988242accaddc2022a	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	\N	\N	\N	\N
10	19	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r5	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r4}	\\xb7aa975a9e3baba04b2db1f0df4d2f9cc8d92b1c226937cd29bea8335c6a516a	\\xa7d0cbdf7a9d817fc7e9b424ba8e23705520c96c26cc882b62fb19c57f89f60f	\N	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\N	\N	\N	\N
10	20	2026-04-17 00:00:00+00	5	0	3	f	f	5	\N	\N	\N	\N	\N	\N	\N	\N	\\x143fe72583d109ca30c33926e02b78b3a75acac080ae15e730fd1d58f9d54127	\N	\N	\N	\N	\N	\N	\N	\N
10	21	2026-04-17 00:00:00+00	6	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x8bf3f5a469181da6e295130d15e0fdbe3cb629fea8329b5b1c169923bf05015f	\N	\N	\N	\N	\N	\N	\N	\N
11	22	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r0	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xe34ee663ad2d60fe60075dd166a35272dd8f81d3a0e30262f22636f79fc81659	\\x1f61f6de07e5030167af0adefcbbff0244d8f176bf65e07c7e7a17356a079693	\N	\N	\\xe832898488383ffe97943ed495575ad837a322df674b1e7547ee42b8860353c7	\N	\N	\N	\N
11	23	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xbffffb0d860c88804f56b40c54fffe9b412114b6f876e6e515e98b983b9d726b	\\x3ea22b11c10a913f61829a58749c67f4d659fe1f5f8c87f0329f90f0f3bf020d	\N	\\x1f61f6de07e5030167af0adefcbbff0244d8f176bf65e07c7e7a17356a079693	\\xf1cf44c5ca3223daa3b8fd895cb6e7d824cf867cd1a0bd8816e36ad48ae00b17	\N	\N	\N	\N
11	24	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xf2b11448c91847aaf96f159416268921a68e72e49123c3ab7c5675eb6105ad63	\\xb6590ac165867ed3a7bcc269f40dd11c7284c58eb82ea7aafc6aeba7a0ee7033	\N	\\x3ea22b11c10a913f61829a58749c67f4d659fe1f5f8c87f0329f90f0f3bf020d	\\x842c8898183262ced96abf4a59cfecd5db99add28e9d72b911ea8df7b2248c7c	\N	\N	\N	\N
11	25	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x8527531b5e38e2ce2ac0a7cc9be5fc6c84c8891a6004824cd9a8a4bbe651f06e	\\xb03bdc7834454af688b7e72a358327db494df308e3d0ea7f19827e0061d4a6cb	\N	\\xb6590ac165867ed3a7bcc269f40dd11c7284c58eb82ea7aafc6aeba7a0ee7033	\\xff4fb15ac3b49c0284d0d9a8f9e85acb83eec7ee76713dcc6ea621c24489e935	\N	\N	\N	\N
11	26	2026-04-17 00:00:00+00	5	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x501936f4bca1a4d3424171cd9c6bf7f7c9b70f3947d65eb2aedec864bf198da1	\\x66d90ffdec4be26ac14e7559da19baff7aea104711594894939b214be710913f	\N	\\xb03bdc7834454af688b7e72a358327db494df308e3d0ea7f19827e0061d4a6cb	\\xe3ac5f19b6d7b449bfc208ee06ceeabe2b19c00824911e54ca916abdd92390c8	\N	\N	\N	\N
11	27	2026-04-17 00:00:00+00	6	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x5fb3d69bdb633be40aab61f3715613f88ce4f28bd416a12877bda9f721493729	\N	\N	\N	\N	\N	\N	\N	\N
12	28	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x127fe0d48db43afec0f6b4633b6b4e254878df019dc041506cd1e2dfea015ae9	\\xfe82cb229e29dfc87a309c8d1679ff9f58be239c8e6f3ff52bc431efb3709b6b	\N	\N	\N	\N	\N	\N	\N
12	29	2026-04-17 00:00:00+00	2	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xe6aa110754235004996557b302a862ff9baa20863a317e093643f43c9d7353b3	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\N	\N	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
12	30	2026-04-17 00:00:00+00	3	0	0	f	f	\N	r2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r1}	\\xf49c8c2829bee38c393a36510fb2f25cc7f7e22c8f386ad9e2f7136a27a2e027	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\N	\\x7771e2011724adc3f777e9437812462848486bb86647954b3f75db7ea3f8d723	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
12	31	2026-04-17 00:00:00+00	4	0	0	f	f	\N	r3	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r2}	\\x31f7aa5572f7a1967d80fe9b19a46c1c49890cebf4085cdfa53736eb9c8b939c	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\N	\\xe467b7d980d6a627b280074aeaf90cc70e9003daa7f779df86206d77f1c06e58	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
12	32	2026-04-17 00:00:00+00	5	0	0	f	f	\N	r4	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r3}	\\xbf2fecdacb6d174c49da7249a15453f77057c011dd9d5b929aa6c3ede4805594	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\N	\\x9fcd8b1dd07d12b810579b96844affffa585e80906ae303fb3a14b63e214521f	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
12	33	2026-04-17 00:00:00+00	6	0	0	f	f	\N	r5	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{r4}	\\xef5bdbc46a164f2833b0687ce48c6de24e84e95e8d17bd6d4d06338f3bbf1ee9	\\xa7d0cbdf7a9d817fc7e9b424ba8e23705520c96c26cc882b62fb19c57f89f60f	\N	\\x36b25735d20aa52c18f881f16d2918c41f515423f8fa09e56c3c310e80469e83	\\x019068c95b70aeea86552d13e15ab2a0697e9578151406577aeaf3e7ce1f7616	\N	\N	\N	\N
12	34	2026-04-17 00:00:00+00	7	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\xb9ff40a5d9f1c6887432ce563cd64e06eb9be46ad08f804426500bee40c2879d	\N	\N	\N	\N	\N	\N	\N	\N
13	35	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	\N	\N	\N	\N	\N	{rule:tone}	\\x4eb3660412118bdf15dc0601ceba2b6ef9d64e8cd970d6fd2c907bf4d6d0d781	\N	\N	\N	\N	\N	\N	\N	\N
13	36	2026-04-17 00:00:00+00	2	0	1	f	f	\N	rule:tone	\N	\N	\N	\N	default	\N	{rule:style}	\\xdbf1283845fe61a77226c978a31ae33fb3cf7cbcf329df8d2c1c6ddb3f5352e0	\N	\N	\N	\N	\N	\N	\N	\N
13	37	2026-04-17 00:00:00+00	3	0	1	f	f	\N	rule:style	\N	\N	\N	\N	default	\N	\N	\\xd58a76dd375c5f058d56f1f98eb4f3f5015a084ed04818201fda1687ebcfef3d	\N	\N	\N	\N	\N	\N	\N	\N
13	38	2026-04-17 00:00:00+00	4	0	1	f	f	\N	rule:unused	\N	\N	\N	\N	default	\N	\N	\\x530366bb348a0efaa4c86910da2cb6725dbcdf9e47a5b1e4f13487a6218c04c2	\N	\N	\N	\N	\N	\N	\N	\N
13	39	2026-04-17 00:00:00+00	5	0	0	f	f	\N	e1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x4d99f50142bc70ee1c9fdae762d3ef13d93c1f89db82731a9b381b91a9418e20	\\x92d20ff817bb8f5d24cc09078f5d47f6f8c6c15453e1ce09f34ba22e6a81ffd4	\N	\N	\N	\N	\N	\N	\N
13	40	2026-04-17 00:00:00+00	6	0	0	f	f	\N	e2	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{e1}	\\x2eafd591bbac18cd6dcc64436e1dacdcee7b7c5f7361dbbd6e535eaa5473022e	\\x8c6d58df8b5ba23c44294048946a71920044a35d33232d7a9532719bc84bbc7f	\N	\N	\N	\N	\N	\N	\N
13	41	2026-04-17 00:00:00+00	7	0	0	f	f	\N	aside	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\xbbe779d05583ea86d5e2f12d8c6576114fe8bd2188c5c8839c05da9ede9b9a9e	\\x3d651258737e06e5d8fb08edad93a2e732d92c39c90f9d094a0812af471e9340	\N	\N	\N	\N	\N	\N	\N
13	42	2026-04-17 00:00:00+00	8	0	0	f	f	\N	d	decision	t1	agent-1	2026-04-17T00:00:00Z	default	\N	{e2}	\\x5d6884f7656328b0764796def4bb3708a8b6aa203e1a11310b2a86a7d82b60ca	\\x579c0b5b5971d5a9fe91ea70adbf84280b036eaa6369722d82958631dc6e955d	\N	\N	\N	\N	\N	\N	\N
13	43	2026-04-17 00:00:00+00	9	0	0	f	f	\N	note	reflection	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x8545a08de2d4d3f91637626e4b67874a6bf69e17ab46cbb901a723d56aa736b3	\\x1bdc159413b886be3f3bf110f4316b51959a29a1e1e5ec9a8765927078bbe9df	\N	\N	\N	\N	\N	\N	\N
13	44	2026-04-17 00:00:00+00	10	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	{e1,aside,absent}	\\xb9079d80df444aa118365e12db02c66465af0328c64c3572470099c27e0b24f2	\N	\N	\N	\N	\N	\N	\N	\N
14	46	2026-04-17 00:00:00+00	1	0	2	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\xb9aaf6a113292c3510d31d5fb4eb5d846427a0b19ab766f0acbb0704ea60ac2c	\\x49e9fcfb5617aad332d56d58ffd0c7020d29ec1d0d0a03b7d7c47f268820acf3	\N	\N	\N	\N	\N	\N	\N
14	49	2026-04-17 00:00:00+00	2	0	0	f	f	\N	a	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x0796d17300fee4202c6463655962786baf29e15f024fe5d8c180b76f2935f33b	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\N	\N	\N	\N	\N	\N	\N
14	50	2026-04-17 00:00:00+00	3	0	3	f	f	\N	\N	\N	\N	\N	\N	\N	\N	\N	\\x4ad38670d11a483d35f97e93efc4578d4f954ec9acb35a31a526c02bf6c97f1d	\N	\N	\N	\N	\N	\N	\N	\N
15	72	2026-04-17 00:00:00+00	1	0	0	f	f	\N	r1	analysis	t1	agent-1	2026-04-17T00:00:00Z	default	\N	\N	\\x4a6a5378dc40816fe5df2012ab4d1f1b16d2273454dcf0ef9cd7757037527586	\\xb2ba1316887707a746f96a08a5ce148e64c7a78399d4e5906b1917d1c56258bd	\N	\N	\N	\N	\N	\N	\N
15	73	2026-04-17 00:00:00+00	2	0	3	f	f	2	\N	\N	\N	\N	\N	\N	\N	\N	\\xe1d2689f9c8946bb32529ea25dd7951124c9ebe4560def4a230d4d5d40af3fdc	\N	\N	\N	\N	\N	\N	\N	\N
15	1	2026-12-25 10:56:32.518+00	3	1	1	f	f	\N	rule:elsewhere	\N	\N	\N	\N	default	\N	\N	\\xe2453df9ae03605c53b4007cf023e484d4e6a06ecc12d574b79733f673ddfdc6	\N	\N	\N	\N	\N	\N	\N	\N
\.

COPY kept_audit_replayed.ledger (ledger_index, session, hashes) FROM stdin;
0	1	\\x6a6f4271504ada20fee9668793f9f91d9df59e27d87577a554bee316f6f191dc
1	2	\\xd63ef31c07310086a6912abc1102edf73369e5bb0b819667e59ab563e3ada3d06abeaa8743307f12a79d598b9249a1f6c8c202a4f98628e81151e2bc4700d745
2	4	\\x27abefef26c01d16fe882eb21ec696420eac1c72bace986afeaf00f2f218f8e0
3	5	\\x93851b03a94174cccb02b5b514bdd094fe0e63cbbc20681f5202118c3fae0e656610ca1afee79b5c4eaa2b97874f80b8cf948eec0d29c7eaae1ffb0363d097b5aedd2478682f6384d77ec7d4045062ddec896b7794169f953a9d80708922b8c1
4	6	\\x173cf05a4ea4bef42a0121792259f5d67102729801e81ed777cb188a5c475187
5	7	\\x5706ce10166bb66aceccd0bf736a572af596ce487eebf7fab7888883f55becb48ae8977f53b9eaf673645a029e1e32e5e8013f5a2e007fbea880a051ae7bf69e
6	8	\\x7e1650ae67fc332839358217cbb6df72f12b542265971b18cb2b82aeec82d68a
7	9	\\xb2db29ddbf455289219ab39ffe4892126d4cd9e09442054acb6eca03cc182e27831558dadb1312f27bcaf9972f0294627f0a6dc826360ee5fce2b3776c4e8ce197105f98e2cb4e94686c4dc2d8b39917c00171e72828d505643507504d71aeda840bfdeff575f0ebd812d13dfd6f2fd0aeb2afe0328f560b576376336eb9a2b3
8	10	\\xc6fdb99c9b0841b9a013fe9eee07d67a39f0a14248293a3de85470522353f834
9	11	\\x1a42a9c6e68fffd775cdcc4494247cb5f2ed82948dba4b5a4e7a5f1fbf7b9bc9b062214643186eaafd66b8d74bc48a45f8744737d3e9c4e769084932b035abc9
10	12	\\xb41d030936ea3e9af0bc3ed671fd25555366c839fb7cf1ad6cc940e37f858d54
11	13	\\x63126d452b6f9b00c83bd4ebda0b1c26fed11c61d815f51ceca7885e58ddcd1cd74e84a2417859e1d803229c7c58eeba8dbdf3b59b1d10a63f34ed71d570581aebc338ab83223ff764e93e32074478da0a3201f6966f52aeb8fe0d7f11b8cd8a
12	14	\\x6ad9f0f99261e1d5868e31415a1d079231b96d5365778ebc6bca8bd0d42407c5
\.

COPY kept_audit_replayed.ledger_queue (id, sessions) FROM stdin;
\.

COPY kept_audit_replayed.loopseal_migration (version, name, applied_at) FROM stdin;
1	001_sessions	2026-12-25 10:56:34.48693+00
2	002_checkpoints	2026-12-25 10:56:34.48693+00
3	003_erasure	2026-12-25 10:56:34.48693+00
\.

COPY kept_audit_replayed.outbox (id, stored_at, bytes, kind, ids) FROM stdin;
\.

COPY kept_audit_replayed.prune (id, sealed_before, started_at, finished_at, sessions, entries, rejections, tenant, holds_digest, operator, role) FROM stdin;
\.

COPY kept_audit_replayed.pruned_session (session, prune, emptied) FROM stdin;
\.

COPY kept_audit_replayed.redaction (id, session, redacted_at, rejections, tenant, session_id, entry_id, positions, reason, operator, role) FROM stdin;
\.

COPY kept_audit_replayed.rejection (id, kafka_offset, kafka_time, stored_at, kafka_partition, topic, code, message, tenant, session_id, key, headers, payload_digest, payload) FROM stdin;
\.

COPY kept_audit_replayed.replay (only_row, against, from_db, compacted, last_session, last_position, started_at) FROM stdin;
t	kept_audit	t	f	15	4	2026-12-25 10:56:34.563198+00
\.

COPY kept_audit_replayed.seal (session, finalized_at, stored_at, v, record_count, log_size, advisory_count, cyclic_nodes, dead, profile_delivered, tenant, session_id, root, log_root, policy) FROM stdin;
1	2026-12-25 10:56:33.315+00	2026-12-25 10:56:34.56832+00	1	3	4	0	0	3	0	default	after-gap	\\x06592dfad635bcb0025e06a4a450ef1bb32008280fbb1c74085cac04051a76e5	\\xd459dcd86c6c52b1ce2b162be22dad8b8424d4e3f3f25fb9fe6846985a90a8d0	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
2	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	1	3	4	0	1	0	default	flawed	\\x1111111111111111111111111111111111111111111111111111111111111111	\\xe0e09f94b0a1295c39f8e8469cfbff940ea04f2ea850d6044f499ac0c0897ce6	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
4	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	3	4	1	2	3	0	default	proved	\\x8182633def1ac1418c00291841141fdb02571cd01f7a7103387ed6be50bb9ac0	\\x55f6aee5816a6a79e4bca3a5a2e908c84f8c9f28d01b9d3823a7592abf465324	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
5	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	3	4	1	2	3	0	old	pruned	\\x8182633def1ac1418c00291841141fdb02571cd01f7a7103387ed6be50bb9ac0	\\x73e32781fda298aa85196e104dc7170ec67f930fb5ee3d0c00e21b459e70be07	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
6	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	3	4	1	2	3	0	default	redacted	\\x8182633def1ac1418c00291841141fdb02571cd01f7a7103387ed6be50bb9ac0	\\xde97125f42627710dd47eb58f77f68da0134c9a8e17fac32d204106c0aef0a4e	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
7	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	3	4	4	3	3	0	forged-chain	s1	\\x773d3451fc1a58582ef05fbd2e2319bb5db3a4928b317aa980a1b91dd542ff94	\\xfd14bc5e244aba785a2b3ccb1c4845832398dd117bc42dc94fb7e87f0f04860b	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
8	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	7	8	1	0	2	0	fork	s1	\\xa53a913ccd2908b0aae25b3eb89cc88f47a111f13e609ac66502af99cc03bbd3	\\x656315f2c2a40fd03cd5f5184857201e549dc23cf2f3b7f5c9a38e004e0dfb86	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
9	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	1	2	1	0	1	0	late-entries	s1	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\\x2cf89f100609f3fdaa82536c4dccd832ecf1f49efa0415e7ede61c5a2915eaa6	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
10	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	4	6	3	0	2	0	lost-record	s1	\\x25d4bdfec4112e513d6f26f65d6bd80cd1e6d38cd5551aceceb58ebde9876f5f	\\x530fb53f9aace55dbfc2c35ee24f75a4201be7e2f56712d8d345644332f8f6f9	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
11	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	5	6	0	0	5	0	odd-content	s1	\\xcace0b2f595ef7018d1acd699fccb9a8a5ef51202feee6cd3ec22e5933ebc9b9	\\x12ad04c24c6d5017ecd3cac41a96c907e0e3934b9d23cf8891fb9059535402b8	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
12	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	5	7	0	0	0	0	prose-withheld	s1	\\x103bf290456bf4769e103610356963d6790ab6e05c6cb5eeae357f51192f078a	\\xe027869fc47b016d185170a8fe0779ca6783ea11111aa53044f29911cb4a7e22	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
13	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	5	10	1	0	2	2	reachability	s1	\\x735069b4ab48b018e1d322c5829780c66e8c797c96bb623480a98ef88f395bc8	\\x298c506ef34dc3ea3954390f799dbeaaaf8bf2902391d8742ff280c1f05c56a7	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
14	2026-04-17 00:00:00+00	2026-12-25 10:56:34.56832+00	1	1	3	0	0	1	0	session-errors	s1	\\xa309d92d91b5c7c638a6d04f37d0e017af201ea774d1b280562497824fbee6e6	\\xfa712e5ecad9664025aa08ce7bda0ba76157b99e5f0cd9f4667d5241c54f8b60	\\xcad6e5610ebdb10fb214f2d76266264609fbdea4b8abd54d3a5733979fa3e859
\.

COPY kept_audit_replayed.session (id, last_event_at, pruned_at, entry_count, record_count, start_position, kafka_partition, state, split, tenant, session_id, fold, advisory_counts) FROM stdin;
1	2026-12-25 10:56:33.315+00	\N	4	3	0	1	2	f	default	after-gap	\\xa3209d7aedebdedd838b9a6470dde88d	\\x
2	2026-04-17 00:00:00+00	\N	3	1	0	0	2	f	default	flawed	\\x40dfa37d4a67284a4e6a24ad0b82084d	\\x000000000000000100000001000000000000000000000000000000010000000000000001
3	2026-04-17 00:00:00+00	\N	4	2	1	0	0	f	default	open	\\x63833f239c29510469ac0e4808324639	\\x
4	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	default	proved	\\x5cd1c1d92a7c4eebc74d2e9f4a3d74aa	\\x000000010000000000000000000000000000000000000000000000000000000000000000
5	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	old	pruned	\\x1f2ba5e97ca1bc28969b248e67ea7adb	\\x000000010000000000000000000000000000000000000000000000000000000000000000
6	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	default	redacted	\\x8e36ecfd5de69e401fb50c3dd6d378f7	\\x000000010000000000000000000000000000000000000000000000000000000000000000
7	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	forged-chain	s1	\\xa901f6b61c18d80ceb6fa84c3955dbc4	\\x000000010000000000000003000000000000000000000000000000000000000000000000
8	2026-04-17 00:00:00+00	\N	8	7	0	0	2	f	fork	s1	\\x99f5aaaa0bc4c911dee603abdda1db67	\\x000000000000000000000000000000010000000000000000000000000000000000000000
9	2026-04-17 00:00:00+00	\N	4	3	0	0	2	f	late-entries	s1	\\x21504dd072ffd8d6f6080809cf0d69d3	\\x000000010000000000000000000000000000000100000000000000010000000000000000
10	2026-04-17 00:00:00+00	\N	6	4	0	0	2	f	lost-record	s1	\\xde80e9ab74b3a14b4788f24bac8462fb	\\x000000000000000000000000000000000000000000000001000000010000000100000000
11	2026-04-17 00:00:00+00	\N	6	5	0	0	2	f	odd-content	s1	\\x9d45735c5ab9261007f83e099c904a50	\\x
12	2026-04-17 00:00:00+00	\N	7	5	1	0	2	f	prose-withheld	s1	\\xe654894614272ecc5865484e3408a0db	\\x
13	2026-04-17 00:00:00+00	\N	10	5	1	0	2	f	reachability	s1	\\x9f3076801b23f3ea930a25c7b37cbd21	\\x000000000000000000000000000000000000000000000000000000000000000000000001
14	2026-04-17 00:00:00+00	\N	3	1	1	0	2	f	session-errors	s1	\\xb5470965cec20e1315b89edac7bb7622	\\x
15	2026-12-25 10:56:32.518+00	\N	3	1	0	0	1	t	default	waiting	\\x674234d457bd3999e3bccb60c1428da9	\\x
\.

COPY kept_audit_replayed.source_gap (topic, partition, stored_offset, resumed_at, reason, accepted_at) FROM stdin;
\.

COPY kept_audit_replayed.source_offset (topic, partition, first_offset, next_offset, cluster_id, anchor_offset, anchor) FROM stdin;
kept_audit.events	0	0	0	q5I5HUsi2_IOyx4MtGC_iQ	-1	\\x0000000000000000000000000000000000000000000000000000000000000000
kept_audit.events	1	0	4	q5I5HUsi2_IOyx4MtGC_iQ	3	\\x9e7405407b4647d96f7fee7d6fe7f1c39cf87b63c59d40048fcca6d00daba1c3
\.

SELECT pg_catalog.setval('kept_audit.advisory_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit.checkpoint_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit.ledger_queue_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit.outbox_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit.prune_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit.redaction_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit.rejection_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit.session_number', 33, true);

SELECT pg_catalog.setval('kept_audit_replayed.advisory_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit_replayed.checkpoint_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit_replayed.ledger_queue_id_seq', 33, true);

SELECT pg_catalog.setval('kept_audit_replayed.outbox_id_seq', 1, false);

SELECT pg_catalog.setval('kept_audit_replayed.prune_id_seq', 1, false);

SELECT pg_catalog.setval('kept_audit_replayed.redaction_id_seq', 1, false);

SELECT pg_catalog.setval('kept_audit_replayed.rejection_id_seq', 1, false);

SELECT pg_catalog.setval('kept_audit_replayed.session_number', 33, true);

ALTER TABLE ONLY kept_audit.advisory
    ADD CONSTRAINT advisory_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit.advisory
    ADD CONSTRAINT advisory_session_number_key UNIQUE (session, number);

ALTER TABLE ONLY kept_audit.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY kept_audit.checkpoint
    ADD CONSTRAINT checkpoint_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit.divergence
    ADD CONSTRAINT divergence_pkey PRIMARY KEY (origin, size, root);

ALTER TABLE ONLY kept_audit.entry
    ADD CONSTRAINT entry_pkey PRIMARY KEY (session, "position");

ALTER TABLE ONLY kept_audit.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (ledger_index);

ALTER TABLE ONLY kept_audit.ledger_queue
    ADD CONSTRAINT ledger_queue_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit.ledger
    ADD CONSTRAINT ledger_session_key UNIQUE (session);

ALTER TABLE ONLY kept_audit.loopseal_migration
    ADD CONSTRAINT loopseal_migration_pkey PRIMARY KEY (version);

ALTER TABLE ONLY kept_audit.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (kind, id);

ALTER TABLE ONLY kept_audit.prune
    ADD CONSTRAINT prune_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit.pruned_session
    ADD CONSTRAINT pruned_session_pkey PRIMARY KEY (session);

ALTER TABLE ONLY kept_audit.redaction
    ADD CONSTRAINT redaction_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit.rejection
    ADD CONSTRAINT rejection_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit.replay
    ADD CONSTRAINT replay_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY kept_audit.seal
    ADD CONSTRAINT seal_pkey PRIMARY KEY (session);

ALTER TABLE ONLY kept_audit.session
    ADD CONSTRAINT session_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit.session
    ADD CONSTRAINT session_tenant_session_id_key UNIQUE (tenant, session_id);

ALTER TABLE ONLY kept_audit.source_offset
    ADD CONSTRAINT source_offset_pkey PRIMARY KEY (topic, partition);

ALTER TABLE ONLY kept_audit_replayed.advisory
    ADD CONSTRAINT advisory_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit_replayed.advisory
    ADD CONSTRAINT advisory_session_number_key UNIQUE (session, number);

ALTER TABLE ONLY kept_audit_replayed.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY kept_audit_replayed.checkpoint
    ADD CONSTRAINT checkpoint_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit_replayed.divergence
    ADD CONSTRAINT divergence_pkey PRIMARY KEY (origin, size, root);

ALTER TABLE ONLY kept_audit_replayed.entry
    ADD CONSTRAINT entry_pkey PRIMARY KEY (session, "position");

ALTER TABLE ONLY kept_audit_replayed.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (ledger_index);

ALTER TABLE ONLY kept_audit_replayed.ledger_queue
    ADD CONSTRAINT ledger_queue_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit_replayed.ledger
    ADD CONSTRAINT ledger_session_key UNIQUE (session);

ALTER TABLE ONLY kept_audit_replayed.loopseal_migration
    ADD CONSTRAINT loopseal_migration_pkey PRIMARY KEY (version);

ALTER TABLE ONLY kept_audit_replayed.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (kind, id);

ALTER TABLE ONLY kept_audit_replayed.prune
    ADD CONSTRAINT prune_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit_replayed.pruned_session
    ADD CONSTRAINT pruned_session_pkey PRIMARY KEY (session);

ALTER TABLE ONLY kept_audit_replayed.redaction
    ADD CONSTRAINT redaction_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit_replayed.rejection
    ADD CONSTRAINT rejection_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit_replayed.replay
    ADD CONSTRAINT replay_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY kept_audit_replayed.seal
    ADD CONSTRAINT seal_pkey PRIMARY KEY (session);

ALTER TABLE ONLY kept_audit_replayed.session
    ADD CONSTRAINT session_pkey PRIMARY KEY (id);

ALTER TABLE ONLY kept_audit_replayed.session
    ADD CONSTRAINT session_tenant_session_id_key UNIQUE (tenant, session_id);

ALTER TABLE ONLY kept_audit_replayed.source_offset
    ADD CONSTRAINT source_offset_pkey PRIMARY KEY (topic, partition);

CREATE INDEX advisory_by_check ON kept_audit.advisory USING btree (tenant, "check", id);

CREATE INDEX advisory_by_tenant ON kept_audit.advisory USING btree (tenant, id);

CREATE INDEX pruned_session_unfinished ON kept_audit.pruned_session USING btree (session) WHERE (NOT emptied);

CREATE INDEX redaction_by_session ON kept_audit.redaction USING btree (session);

CREATE INDEX rejection_by_session ON kept_audit.rejection USING btree (tenant, session_id);

CREATE INDEX rejection_by_tenant ON kept_audit.rejection USING btree (tenant, id);

CREATE INDEX session_by_tenant ON kept_audit.session USING btree (tenant, id);

CREATE INDEX advisory_by_check ON kept_audit_replayed.advisory USING btree (tenant, "check", id);

CREATE INDEX advisory_by_tenant ON kept_audit_replayed.advisory USING btree (tenant, id);

CREATE INDEX pruned_session_unfinished ON kept_audit_replayed.pruned_session USING btree (session) WHERE (NOT emptied);

CREATE INDEX redaction_by_session ON kept_audit_replayed.redaction USING btree (session);

CREATE INDEX rejection_by_session ON kept_audit_replayed.rejection USING btree (tenant, session_id);

CREATE INDEX rejection_by_tenant ON kept_audit_replayed.rejection USING btree (tenant, id);

CREATE INDEX session_by_tenant ON kept_audit_replayed.session USING btree (tenant, id);
