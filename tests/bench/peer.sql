-- Where the peers store their work: the columns of loopseal's tables that the load fills, and as few indexes.
CREATE TABLE entry (
    session      bigint NOT NULL,
    kafka_offset bigint NOT NULL,
    position     integer NOT NULL,
    id           text COLLATE "C",
    type         text COLLATE "C",
    task_id      text COLLATE "C",
    agent_id     text COLLATE "C",
    "timestamp"  text COLLATE "C",
    claim        text COLLATE "C",
    content      text,
    refs         text[] COLLATE "C",
    leaf         bytea NOT NULL,
    hash         bytea,
    prev_hash    bytea,
    PRIMARY KEY (session, position)
);
CREATE TABLE seal (session bigint PRIMARY KEY, session_id text NOT NULL, root bytea NOT NULL, log_root bytea NOT NULL);
CREATE TABLE advisory (session_id text NOT NULL, records text[] NOT NULL);
CREATE TABLE source_offset (partition integer PRIMARY KEY, next_offset bigint NOT NULL);

CREATE VIEW merkle_roots AS
SELECT session_id, encode(root, 'hex') AS root, encode(log_root, 'hex') AS log_root FROM seal;
CREATE VIEW advisories AS SELECT session_id FROM advisory;
