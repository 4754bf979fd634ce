-- Which record an imported row became, for rows that no natural key matches.
CREATE TABLE imported_rows (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    digest       TEXT NOT NULL, -- of the row's values, or of its id in another workspace
    request_id   TEXT NOT NULL, -- the import that last met the row
    record_id    TEXT NOT NULL,
    PRIMARY KEY (workspace_id, digest, request_id, record_id)
) WITHOUT ROWID;
