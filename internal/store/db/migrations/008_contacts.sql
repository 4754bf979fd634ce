CREATE TABLE contacts (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    email         TEXT,
    phone         TEXT,
    title         TEXT,
    company_id    TEXT,
    other_emails  TEXT,
    other_phones  TEXT,
    address       TEXT,
    city          TEXT,
    region        TEXT,
    postal_code   TEXT,
    country       TEXT,
    notes         TEXT,
    tags          TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    natural_key   TEXT,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id),
    FOREIGN KEY (workspace_id, company_id) REFERENCES companies (workspace_id, id)
);
CREATE UNIQUE INDEX contacts_key ON contacts (natural_key, workspace_id) WHERE natural_key IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX contacts_company ON contacts (company_id, workspace_id, id) WHERE company_id IS NOT NULL;
CREATE INDEX contacts_deleted ON contacts (workspace_id, id) WHERE deleted_at IS NOT NULL;
{{searchTable "contacts"}}
