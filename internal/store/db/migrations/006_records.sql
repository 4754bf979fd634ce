-- What all kinds of record share. Each kind then has a script of its own, with:
--   * a table of its fields, lists as JSON arrays and empty fields as NULL;
--   * only partial indexes beside the key, so that a field left empty costs nothing;
--   * TABLE_search, which package search fills.

CREATE TABLE custom_fields (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    id           TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    type         TEXT NOT NULL,
    description  TEXT NOT NULL,
    choices      TEXT,
    refers_to    TEXT NOT NULL, -- '' unless the type is reference
    created_at   INTEGER NOT NULL,
    deleted_at   INTEGER,
    UNIQUE (workspace_id, kind, name)
);

-- Things other than records that can be found by their text.
CREATE TABLE texts (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    id           TEXT NOT NULL,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
{{searchTable "texts"}}
