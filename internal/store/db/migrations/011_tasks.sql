-- record_id names a record of any kind, so it has no foreign key.
CREATE TABLE tasks (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    title         TEXT NOT NULL,
    status        TEXT NOT NULL,
    due_at        INTEGER,
    assignee_id   TEXT REFERENCES accounts (id),
    record_id     TEXT,
    notes         TEXT,
    tags          TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE INDEX tasks_record ON tasks (record_id, workspace_id, id) WHERE record_id IS NOT NULL;
CREATE INDEX tasks_assignee ON tasks (assignee_id, workspace_id, id) WHERE assignee_id IS NOT NULL;
CREATE INDEX tasks_deleted ON tasks (workspace_id, id) WHERE deleted_at IS NOT NULL;
{{searchTable "tasks"}}
