-- What was erased, by whom and why, and the indexes that listings page by.

CREATE TABLE redaction (
    id          bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    session     bigint, -- NULL where only rejections have the name.
    redacted_at timestamptz NOT NULL DEFAULT now(),
    rejections  integer NOT NULL, -- How many lost their payload.
    tenant      text COLLATE "C" NOT NULL,
    session_id  text COLLATE "C" NOT NULL,
    entry_id    text COLLATE "C", -- NULL for the whole session.
    positions   integer[] NOT NULL, -- Of the entries that lost their prose.
    reason      text NOT NULL,
    operator    text NOT NULL, -- Who the command says ran it.
    role        text NOT NULL DEFAULT session_user -- Who the database says did.
);
CREATE INDEX redaction_by_session ON redaction (session);

-- One run of `prune`. Each of its transactions adds to the counts, so they hold for a run that was cut off.
CREATE TABLE prune (
    id            bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    sealed_before timestamptz NOT NULL,
    started_at    timestamptz NOT NULL DEFAULT now(),
    finished_at   timestamptz,
    sessions      bigint NOT NULL DEFAULT 0,
    entries       bigint NOT NULL DEFAULT 0,
    rejections    bigint NOT NULL DEFAULT 0,
    tenant        text COLLATE "C", -- NULL for all tenants.
    holds_digest  bytea,            -- SHA-256 of the file of legal holds.
    operator      text NOT NULL,
    role          text NOT NULL DEFAULT session_user
) WITH (fillfactor = 50);

-- Written in the transaction that sets session.pruned_at. Later ones delete the entries.
CREATE TABLE pruned_session (
    session bigint PRIMARY KEY,
    prune   bigint NOT NULL,
    emptied boolean NOT NULL DEFAULT false
);
CREATE INDEX pruned_session_unfinished ON pruned_session (session) WHERE NOT emptied;

CREATE INDEX advisory_by_check ON advisory (tenant, "check", id);
CREATE INDEX rejection_by_tenant ON rejection (tenant, id);

CREATE VIEW redactions AS
SELECT tenant, session_id, entry_id AS id, reason, operator, role, redacted_at, positions, rejections
FROM redaction;

CREATE VIEW prunes AS
SELECT sealed_before, tenant, operator, role, started_at, finished_at, sessions, entries, rejections,
       encode(holds_digest, 'hex') AS holds_digest
FROM prune;
