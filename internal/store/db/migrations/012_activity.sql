-- record_id names a record of any kind, so it has no foreign key.
CREATE TABLE activity (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    subject       TEXT NOT NULL,
    type          TEXT NOT NULL,
    record_id     TEXT NOT NULL,
    notes         TEXT,
    occurred_at   INTEGER NOT NULL,
    account_id    TEXT REFERENCES accounts (id),
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE INDEX activity_record ON activity (record_id, workspace_id, id) WHERE record_id IS NOT NULL;
CREATE INDEX activity_deleted ON activity (workspace_id, id) WHERE deleted_at IS NOT NULL;
{{searchTable "activity"}}
