-- Background tasks, and the columns that package queue needs in a table of work.

CREATE TABLE queued_tasks (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL, -- empty for the instance's own chores
    kind         TEXT NOT NULL,
    key          TEXT NOT NULL,
    share        TEXT NOT NULL,
    args         TEXT,
    schedule     TEXT NOT NULL, -- cron, or empty for a task that runs once
    time_zone    TEXT NOT NULL,
    run_at       INTEGER NOT NULL,
    woken        BOOLEAN NOT NULL, -- since the running attempt began
    failures     INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    losses       INTEGER NOT NULL,
    lease_until  INTEGER
);
CREATE UNIQUE INDEX queued_tasks_key ON queued_tasks (workspace_id, kind, key);
CREATE INDEX queued_tasks_due ON queued_tasks (kind, run_at);

ALTER TABLE webhooks ADD COLUMN attempt INTEGER NOT NULL DEFAULT 0;
ALTER TABLE webhooks ADD COLUMN losses INTEGER NOT NULL DEFAULT 0;
