-- Endpoints that are told of changes, and what each was sent.

CREATE TABLE webhooks (
    id               TEXT PRIMARY KEY,
    workspace_id     TEXT NOT NULL REFERENCES workspaces (id),
    -- Whoever last chose the events, and whether as an admin. That decides whose
    -- jobs and files the endpoint hears of.
    account_id       TEXT NOT NULL,
    by_admin         BOOLEAN NOT NULL,
    url              TEXT NOT NULL,
    description      TEXT NOT NULL,
    events           TEXT NOT NULL,
    enabled          BOOLEAN NOT NULL,
    secret           TEXT NOT NULL, -- sealed with the instance key
    old_secret       TEXT, -- after a rotation it signs too, until old_secret_until
    old_secret_until INTEGER,
    lease_until      INTEGER, -- until then, one worker is sending to the endpoint
    created_at       INTEGER NOT NULL
);
CREATE INDEX webhooks_workspace ON webhooks (workspace_id, id);

-- A row is both the order to send an event and the log of having tried.
CREATE TABLE webhook_deliveries (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL,
    webhook_id      TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    type            TEXT NOT NULL,
    subject_id      TEXT NOT NULL,
    request_id      TEXT NOT NULL,
    created_at      INTEGER NOT NULL,
    next_attempt_at INTEGER, -- set exactly while the status is pending
    status          TEXT NOT NULL DEFAULT 'pending',
    attempts        INTEGER NOT NULL DEFAULT 0,
    log             TEXT -- the latest attempts, as JSON
) WITHOUT ROWID;
CREATE INDEX webhook_deliveries_log ON webhook_deliveries (webhook_id, id);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (webhook_id, next_attempt_at, id) WHERE next_attempt_at IS NOT NULL;
