-- The console's saved lists, boards and reports.
CREATE TABLE views (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    account_id   TEXT NOT NULL,
    name         TEXT NOT NULL,
    kind         TEXT NOT NULL,
    layout       TEXT NOT NULL,
    state        TEXT NOT NULL, -- the query of the page's address
    shared       BOOLEAN NOT NULL,
    on_home      BOOLEAN NOT NULL
);
CREATE INDEX views_workspace ON views (workspace_id, id);
