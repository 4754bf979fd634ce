-- The audit log's changes in the order of commit; see audit/feed.go.
CREATE TABLE changes (
    workspace_id TEXT NOT NULL,
    position     INTEGER NOT NULL, -- from 1 without gaps, or below 0 until it is stamped
    event_id     TEXT NOT NULL,
    type         TEXT NOT NULL,
    version      INTEGER, -- the subject's, which outlasts a purge of the event's states
    created_at   INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, position)
) WITHOUT ROWID;

INSERT INTO changes (workspace_id, position, event_id, type, created_at)
SELECT workspace_id, row_number() OVER (PARTITION BY workspace_id ORDER BY created_at, id), id, type, created_at
FROM audit_events WHERE type <> 'request.refused';

{{if not .SQLite}}
-- Orders the changes that wait for their stamp. It starts from the clock, so that
-- it is ahead of any that a backup brings.
CREATE SEQUENCE change_tickets MINVALUE -9000000000000000 MAXVALUE -1 START -9000000000000000;
SELECT setval('change_tickets', -9000000000000000 + (extract(epoch FROM clock_timestamp()) * 1000000)::bigint);
{{end}}

CREATE INDEX audit_events_account ON audit_events (workspace_id, account_id, id);
CREATE INDEX audit_events_type ON audit_events (workspace_id, type, id);
CREATE INDEX audit_events_operation ON audit_events (workspace_id, operation, id);
CREATE INDEX requests_account ON requests (workspace_id, account_id, id);

-- An event's id has the time of its request. These are the events that came later
-- than that, as a job's do.
ALTER TABLE audit_events ADD COLUMN delayed BOOLEAN;
UPDATE audit_events SET delayed = TRUE WHERE type IN ('job.succeeded', 'job.failed', 'job.cancelled');
CREATE INDEX audit_events_delayed ON audit_events (workspace_id, created_at, id) WHERE delayed;
