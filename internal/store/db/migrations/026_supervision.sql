-- Approvals and budgets. A member's and a grant's supervision is one JSON object.
-- A token's is an array: its own, then those of the credential that made it.
ALTER TABLE members ADD COLUMN supervision TEXT;
ALTER TABLE members ADD COLUMN paused_at INTEGER;
ALTER TABLE tokens ADD COLUMN supervision TEXT;
ALTER TABLE grants ADD COLUMN supervision TEXT;

CREATE TABLE approvals (
    id            TEXT PRIMARY KEY,
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    account_id    TEXT NOT NULL,
    credential_id TEXT NOT NULL,
    operation     TEXT NOT NULL,
    status        TEXT NOT NULL,
    fingerprint   TEXT NOT NULL, -- of the call, by which it is known when it is sent again
    arguments     TEXT, -- as shown, with secrets redacted
    payload       TEXT, -- what it takes to make the call, with secrets sealed; erased once decided
    preview       TEXT NOT NULL, -- what the call would do, without any record's data
    changes       TEXT, -- the before and after
    admins_only   BOOLEAN NOT NULL,
    reason        TEXT NOT NULL DEFAULT '',
    decided_by    TEXT,
    request_id    TEXT, -- of the call as it was made in the end
    result        TEXT,
    job_id        TEXT, -- for a run, in place of result
    error         TEXT,
    created_at    INTEGER NOT NULL,
    expires_at    INTEGER NOT NULL,
    decided_at    INTEGER
);
CREATE INDEX approvals_workspace ON approvals (workspace_id, id);
CREATE INDEX approvals_pending ON approvals (workspace_id, account_id, fingerprint) WHERE status = 'pending';
CREATE INDEX approvals_job ON approvals (job_id) WHERE job_id IS NOT NULL;

-- Set while the key's call has not been made, in place of data and job_id.
ALTER TABLE idempotency_keys ADD COLUMN approval_id TEXT;
CREATE INDEX idempotency_keys_approval ON idempotency_keys (approval_id) WHERE approval_id IS NOT NULL;

-- What an account, a token or a grant has used of a budget, on the latest day that
-- it used any. Updating the row is also what makes its writers take turns.
CREATE TABLE budget_use (
    workspace_id TEXT NOT NULL,
    holder_id    TEXT NOT NULL,
    budget       TEXT NOT NULL,
    day          TEXT NOT NULL,
    used         INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, holder_id, budget)
) WITHOUT ROWID;

-- The changes that a job has yet to make. They count only until it ends.
CREATE TABLE budget_reservations (
    workspace_id TEXT NOT NULL,
    holder_id    TEXT NOT NULL,
    job_id       TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    changes      INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, holder_id, job_id)
) WITHOUT ROWID;
CREATE INDEX budget_reservations_job ON budget_reservations (job_id);
