CREATE TABLE companies (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    domain        TEXT,
    website       TEXT,
    phone         TEXT,
    industry      TEXT,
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
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE UNIQUE INDEX companies_key ON companies (natural_key, workspace_id) WHERE natural_key IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX companies_deleted ON companies (workspace_id, id) WHERE deleted_at IS NOT NULL;
{{searchTable "companies"}}
