-- Nodes, and resources that a site names itself. Those are stored as text, such as
-- 'fpga=1,gpu:a100=4'. The GPUs that have a type are a part of the column gpus.

ALTER TABLE clusters ADD COLUMN resources TEXT NOT NULL DEFAULT '' /* that belong to no node */;

ALTER TABLE partitions ADD COLUMN has_nodes INTEGER NOT NULL DEFAULT 0 /* its capacity is then 0 */;
ALTER TABLE partitions ADD COLUMN tier INTEGER NOT NULL DEFAULT 0;
ALTER TABLE partitions ADD COLUMN resources TEXT NOT NULL DEFAULT '' /* of a pool */;
ALTER TABLE partitions ADD COLUMN named_weights TEXT NOT NULL DEFAULT '' /* as 'gpu:a100=5/2' */;

ALTER TABLE bookings ADD COLUMN placement TEXT /* as 'c[1-2] cores=4;fpga=1', or NULL */;
ALTER TABLE bookings ADD COLUMN whole_nodes INTEGER NOT NULL DEFAULT 0 /* of its placement */;

-- Before SQLite 3.47, a row that lacks an added column has another checksum in a group.
UPDATE clusters SET resources = '';
UPDATE partitions SET tier = 0;
UPDATE bookings SET whole_nodes = 0;

-- Descriptions of computers, each shared by all that are alike. Append-only.
CREATE TABLE node_kinds (
    id INTEGER PRIMARY KEY,
    cores INTEGER NOT NULL,
    gpus INTEGER NOT NULL,
    memory_mib INTEGER NOT NULL,
    resources TEXT NOT NULL,
    features TEXT NOT NULL, -- with commas between them
    weight INTEGER NOT NULL
) STRICT;

-- The partitions that the computers of each kind are in.
CREATE TABLE node_kind_partitions (
    kind INTEGER NOT NULL REFERENCES node_kinds,
    partition INTEGER NOT NULL REFERENCES partitions,
    PRIMARY KEY (kind, partition)
) STRICT, WITHOUT ROWID;

-- The computers of the clusters. The table nodes is the share tree.
CREATE TABLE cluster_nodes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    removed INTEGER NOT NULL,
    cluster INTEGER NOT NULL REFERENCES clusters,
    kind INTEGER NOT NULL REFERENCES node_kinds,
    state TEXT NOT NULL, -- 'up', 'draining' or 'down'
    reason TEXT          -- why it is not up, or NULL
) STRICT;
