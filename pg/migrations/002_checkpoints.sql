-- What has been said about the ledger. Rows are only ever added to these tables.

CREATE TABLE checkpoint (
    id        bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    size      bigint NOT NULL, -- The note's second line.
    stored_at timestamptz NOT NULL DEFAULT now(),
    note      text NOT NULL    -- As it is published, with its signature if it has one.
);

-- Checkpoints that a worker knew of and that the ledger did not extend. They are kept here so that the
-- ledger is still held to them when the topic has dropped them.
CREATE TABLE divergence (
    origin     text COLLATE "C" NOT NULL,
    size       bigint NOT NULL,
    root       bytea NOT NULL,
    noticed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (origin, size, root)
);

CREATE VIEW checkpoints AS
SELECT id AS number, split_part(note, E'\n', 1) AS origin, size, strpos(note, E'\n\n') > 0 AS signed, note,
       stored_at
FROM checkpoint;

-- Has a row only in an audit that `replay` made.
CREATE TABLE replay (
    only_row      boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    against       text NOT NULL,
    from_db       boolean NOT NULL,
    compacted     boolean NOT NULL, -- The topic may have lost messages between those that were read.
    -- With from_db, the last of the other audit's entries that has been applied.
    last_session  bigint NOT NULL DEFAULT 0,
    last_position integer NOT NULL DEFAULT 0,
    started_at    timestamptz NOT NULL DEFAULT now()
);
