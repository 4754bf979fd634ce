-- Runs of tools, and long work on records.

CREATE TABLE jobs (
    id            TEXT PRIMARY KEY,
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    account_id    TEXT NOT NULL,
    request_id    TEXT NOT NULL,
    tool          TEXT NOT NULL,
    params        TEXT NOT NULL, -- as shown, with secrets redacted
    orders        TEXT, -- what a worker needs, with secrets sealed; erased at the end
    status        TEXT NOT NULL,
    progress      REAL NOT NULL,
    checkpoint    TEXT,
    result        TEXT,
    error         TEXT,
    -- attempt counts every start, and only the latest may write. losses counts
    -- those whose worker vanished.
    attempt       INTEGER NOT NULL,
    losses        INTEGER NOT NULL,
    lease_until   INTEGER, -- while set, the job is one process's own
    created_at    INTEGER NOT NULL,
    finished_at   INTEGER
);
CREATE INDEX jobs_workspace ON jobs (workspace_id, id);
CREATE INDEX jobs_account ON jobs (workspace_id, account_id, id);
CREATE INDEX jobs_unfinished ON jobs (workspace_id, account_id, lease_until, id) WHERE finished_at IS NULL;
CREATE INDEX jobs_finished ON jobs (finished_at) WHERE finished_at IS NOT NULL;

-- The files that unfinished jobs need. They neither expire nor can be deleted.
CREATE TABLE file_holds (
    workspace_id TEXT NOT NULL,
    job_id       TEXT NOT NULL,
    file_id      TEXT NOT NULL REFERENCES files (id),
    PRIMARY KEY (job_id, file_id)
) WITHOUT ROWID;
CREATE INDEX file_holds_file ON file_holds (file_id);
