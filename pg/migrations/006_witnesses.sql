-- Signatures beside those of the checkpoints: of witnesses, and for a new origin.

-- From `migrate --new-origin --signing-key`: see core/merkle/origin_note.h.
ALTER TABLE audit ADD origin_note text;

CREATE TABLE cosignature (
    checkpoint bigint NOT NULL,
    witness    text COLLATE "C" NOT NULL, -- Its verifier key.
    line       text NOT NULL,             -- What it adds to the checkpoint's note.
    PRIMARY KEY (checkpoint, witness)
);

CREATE OR REPLACE VIEW checkpoints AS
SELECT c.id AS number, split_part(c.note, E'\n', 1) AS origin, c.size, strpos(c.note, E'\n\n') > 0 AS signed,
       concat(c.note, w.lines) AS note, c.stored_at, coalesce(w.keys, '{}') AS witnesses
FROM checkpoint c
LEFT JOIN LATERAL (
    SELECT string_agg(line, '' ORDER BY witness) COLLATE "default" AS lines,
           array_agg(witness ORDER BY witness) AS keys
    FROM cosignature WHERE checkpoint = c.id) w ON true;
