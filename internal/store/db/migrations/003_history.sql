-- What was asked and what it changed. Every write adds to these tables, so they
-- have as few indexes as will serve, and no foreign keys.

CREATE TABLE requests (
    id            TEXT PRIMARY KEY,
    workspace_id  TEXT NOT NULL, -- '' when the credential was not valid
    account_id    TEXT NOT NULL,
    credential_id TEXT NOT NULL, -- of a token, a session or a grant
    interface     TEXT NOT NULL,
    operation     TEXT NOT NULL,
    name          TEXT NOT NULL, -- the MCP tool name or route, as it was sent
    status        INTEGER NOT NULL,
    error         TEXT,
    cause         TEXT,
    job_id        TEXT,
    replay_of     TEXT,
    duration_us   INTEGER NOT NULL,
    created_at    INTEGER NOT NULL
) WITHOUT ROWID;
-- Lists a quiet workspace's requests without passing over everyone else's.
CREATE INDEX requests_workspace ON requests (workspace_id, id);
CREATE INDEX requests_failed ON requests (workspace_id, id) WHERE error IS NOT NULL;

-- An event's id is its request's id and its place in that request, so the
-- primary key finds a request's events, and orders the log.
CREATE TABLE audit_events (
    workspace_id  TEXT NOT NULL,
    id            TEXT NOT NULL,
    account_id    TEXT NOT NULL,
    credential_id TEXT NOT NULL, -- with interface, as in requests, whose rows are pruned
    interface     TEXT NOT NULL,
    operation     TEXT NOT NULL,
    type          TEXT NOT NULL,
    subject_id    TEXT,
    guard         TEXT, -- the operation that a reader of the states must be permitted
    before_state  TEXT,
    after_state   TEXT,
    created_at    INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX audit_events_subject ON audit_events (subject_id) WHERE subject_id IS NOT NULL;
-- The only events that are pruned.
CREATE INDEX audit_events_refusals ON audit_events (id) WHERE type = 'request.refused';

CREATE TABLE idempotency_keys (
    workspace_id TEXT NOT NULL,
    account_id   TEXT NOT NULL,
    key          TEXT NOT NULL,
    fingerprint  TEXT NOT NULL,
    request_id   TEXT NOT NULL,
    status       INTEGER NOT NULL,
    data         TEXT, -- the first answer, without its secrets
    job_id       TEXT, -- for a run, in place of data
    permits      TEXT, -- further operations that the request needed
    created_at   INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, account_id, key)
);
CREATE INDEX idempotency_keys_age ON idempotency_keys (created_at);

CREATE TABLE call_counts (
    workspace_id TEXT NOT NULL,
    hour         INTEGER NOT NULL,
    account_id   TEXT NOT NULL,
    operation    TEXT NOT NULL,
    code         TEXT NOT NULL, -- '' for success
    calls        INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, hour, account_id, operation, code)
) WITHOUT ROWID;
