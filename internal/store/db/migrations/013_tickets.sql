CREATE TABLE tickets (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    subject       TEXT NOT NULL,
    description   TEXT,
    status        TEXT NOT NULL,
    priority      TEXT NOT NULL,
    contact_id    TEXT,
    assignee_id   TEXT REFERENCES accounts (id),
    tags          TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id),
    FOREIGN KEY (workspace_id, contact_id) REFERENCES contacts (workspace_id, id)
);
CREATE INDEX tickets_contact ON tickets (contact_id, workspace_id, id) WHERE contact_id IS NOT NULL;
CREATE INDEX tickets_assignee ON tickets (assignee_id, workspace_id, id) WHERE assignee_id IS NOT NULL;
CREATE INDEX tickets_deleted ON tickets (workspace_id, id) WHERE deleted_at IS NOT NULL;
{{searchTable "tickets"}}

CREATE TABLE ticket_messages (
    workspace_id TEXT NOT NULL,
    ticket_id    TEXT NOT NULL,
    id           TEXT NOT NULL,
    type         TEXT NOT NULL, -- reply or note
    body         TEXT NOT NULL,
    account_id   TEXT NOT NULL REFERENCES accounts (id),
    created_at   INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, ticket_id, id),
    FOREIGN KEY (workspace_id, ticket_id) REFERENCES tickets (workspace_id, id) ON DELETE CASCADE
);
