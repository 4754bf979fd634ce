-- What the processes on one database agree on.

-- The fingerprint of the instance key, from the first server to start.
CREATE TABLE instance_key (
    one         INTEGER PRIMARY KEY CHECK (one = 1),
    fingerprint TEXT NOT NULL
);

-- Each workspace's current rate window. Only PostgreSQL has several nodes, and
-- a crash that empties the table costs less than logging its writes would.
CREATE {{if not .SQLite}}UNLOGGED{{end}} TABLE rate_windows (
    key     TEXT PRIMARY KEY,
    ends_at INTEGER NOT NULL,
    used    INTEGER NOT NULL
);

-- While a row here has not run out, a backup is copying and no blob is deleted.
CREATE TABLE blob_holds (
    id         TEXT PRIMARY KEY,
    held_until INTEGER NOT NULL
);
