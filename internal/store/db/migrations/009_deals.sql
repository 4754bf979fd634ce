CREATE TABLE deals (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    stage         TEXT NOT NULL,
    amount_cents  INTEGER,
    currency      TEXT NOT NULL,
    close_date    TEXT,
    company_id    TEXT,
    contact_id    TEXT,
    assignee_id   TEXT REFERENCES accounts (id),
    notes         TEXT,
    tags          TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id),
    FOREIGN KEY (workspace_id, company_id) REFERENCES companies (workspace_id, id),
    FOREIGN KEY (workspace_id, contact_id) REFERENCES contacts (workspace_id, id)
);
CREATE INDEX deals_company ON deals (company_id, workspace_id, id) WHERE company_id IS NOT NULL;
CREATE INDEX deals_contact ON deals (contact_id, workspace_id, id) WHERE contact_id IS NOT NULL;
CREATE INDEX deals_deleted ON deals (workspace_id, id) WHERE deleted_at IS NOT NULL;
{{searchTable "deals"}}

-- A workspace without a row has the default stages.
CREATE TABLE deal_stages (
    workspace_id TEXT PRIMARY KEY REFERENCES workspaces (id),
    stages       TEXT NOT NULL
);
