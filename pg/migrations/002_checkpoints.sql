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
