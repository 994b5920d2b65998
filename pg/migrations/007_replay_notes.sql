-- What `replay` found on the topic when it looked for the cause of a difference, kept for `diff`. Each row is a run
-- of offsets, from from_offset to before until_offset. Only an audit that `replay` made has any.
CREATE TABLE replay_note (
    partition    integer NOT NULL,
    from_offset  bigint NOT NULL,
    until_offset bigint NOT NULL,
    kind         smallint NOT NULL, -- 0 the messages are gone; release 1.0 read other lists (1) or text (2) in them.
    reason       text NOT NULL,
    PRIMARY KEY (partition, from_offset)
);
