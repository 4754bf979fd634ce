CREATE TABLE leads (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    email         TEXT,
    phone         TEXT,
    title         TEXT,
    company_name  TEXT,
    website       TEXT,
    status        TEXT NOT NULL,
    source        TEXT,
    assignee_id   TEXT REFERENCES accounts (id),
    notes         TEXT,
    tags          TEXT,
    contact_id    TEXT,
    company_id    TEXT,
    deal_id       TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id),
    FOREIGN KEY (workspace_id, contact_id) REFERENCES contacts (workspace_id, id),
    FOREIGN KEY (workspace_id, company_id) REFERENCES companies (workspace_id, id),
    FOREIGN KEY (workspace_id, deal_id) REFERENCES deals (workspace_id, id)
);
CREATE INDEX leads_contact ON leads (contact_id, workspace_id, id) WHERE contact_id IS NOT NULL;
CREATE INDEX leads_company ON leads (company_id, workspace_id, id) WHERE company_id IS NOT NULL;
CREATE INDEX leads_deal ON leads (deal_id, workspace_id, id) WHERE deal_id IS NOT NULL;
CREATE INDEX leads_deleted ON leads (workspace_id, id) WHERE deleted_at IS NOT NULL;
{{searchTable "leads"}}
