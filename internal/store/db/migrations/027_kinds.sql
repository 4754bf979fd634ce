{{$object := "json_build_object"}}{{if .SQLite}}{{$object = "json_object"}}{{end}}
{{define "time"}}{{if .SQLite}}strftime('%Y-%m-%dT%H:%M:%fZ', ms / 1000.0, 'unixepoch')
    {{- else}}to_char(to_timestamp(ms / 1000.0) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'){{end}}{{end}}

-- What each workspace has defined: a kind of its own, or what it has added to a
-- built-in one. The other columns repeat what is needed to find a definition.
CREATE TABLE kinds (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    name         TEXT NOT NULL,
    singular     TEXT NOT NULL, -- '' for a built-in kind, as is prefix
    prefix       TEXT NOT NULL,
    removed      BOOLEAN NOT NULL,
    definition   TEXT NOT NULL,
    PRIMARY KEY (workspace_id, name)
);

-- Custom fields and deal stages become definitions.
INSERT INTO kinds (workspace_id, name, singular, prefix, removed, definition)
SELECT workspace_id, kind, '', '', FALSE, CAST({{$object}}(
    'name', kind,
    'fields', {{if .SQLite}}json{{end}}((SELECT {{if .SQLite}}json_group_array{{else}}json_agg{{end}}({{$object}}(
            'id', f.id, 'name', f.name, 'key', f.name, 'type', f.type, 'about', f.description, 'refers_to', f.refers_to,
            'choices', {{if .SQLite}}json(f.choices){{else}}f.choices::json{{end}},
            'created_at', (SELECT {{template "time" .}} FROM (SELECT f.created_at AS ms) t),
            'deleted_at', (SELECT {{template "time" .}} FROM (SELECT f.deleted_at AS ms) t)) ORDER BY f.id)
        FROM custom_fields f WHERE f.workspace_id = defined.workspace_id AND f.kind = defined.kind)),
    'choices', (SELECT {{$object}}('stage', {{if .SQLite}}json(stages){{else}}stages::json{{end}})
        FROM deal_stages s WHERE s.workspace_id = defined.workspace_id AND defined.kind = 'deals'){{if .SQLite}} -> '$'{{end}}) AS text)
FROM (SELECT workspace_id, kind FROM custom_fields UNION SELECT workspace_id, 'deals' FROM deal_stages) defined;
UPDATE workspaces SET schema_version = schema_version + 1 WHERE id IN (SELECT workspace_id FROM kinds);
DROP TABLE custom_fields;
DROP TABLE deal_stages;

{{if not .SQLite}}
-- It shares the lock on a workspace's definitions and then reads their version,
-- which one plain statement would read as it was before the wait.
CREATE FUNCTION hold_definitions(workspace text) RETURNS bigint VOLATILE LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(workspace || '/definitions', 0));
    RETURN (SELECT schema_version FROM workspaces WHERE id = workspace COLLATE "C");
END $$;
{{end}}

-- The records of every kind that a workspace has defined. Their fields are all
-- in custom_fields.
CREATE TABLE own_records (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    kind          TEXT NOT NULL, -- the prefix of id
    external_id   TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE INDEX own_records_kind ON own_records (workspace_id, kind, id);
CREATE INDEX own_records_deleted ON own_records (workspace_id, kind, id) WHERE deleted_at IS NOT NULL;
CREATE UNIQUE INDEX own_records_external ON own_records (external_id, workspace_id, kind) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
{{searchTable "own_records"}}

-- The index of the defined fields that are indexed, unique or references.
CREATE TABLE field_values (
    workspace_id TEXT NOT NULL,
    index_id     TEXT NOT NULL,
    filled       INTEGER NOT NULL, -- 0 for an empty field
    number_value REAL NOT NULL, -- 0 for a text
    text_value   TEXT NOT NULL, -- its first 80 characters in lower case; '' for a number
    record_id    TEXT NOT NULL,
    PRIMARY KEY (workspace_id, index_id, filled, number_value, text_value, record_id)
) WITHOUT ROWID;

-- The changes to many records that are still under way.
CREATE TABLE rewrites (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    id           TEXT NOT NULL,
    place        INTEGER NOT NULL, -- in the workspace's line
    work         TEXT NOT NULL,
    origin       TEXT NOT NULL,
    PRIMARY KEY (workspace_id, id)
);

-- What became of merged records, by their ids and by the keys that they had.
CREATE TABLE merges (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    duplicate_id TEXT NOT NULL,
    alias        TEXT NOT NULL, -- prefix:field:value, or '' for the id itself
    survivor_id  TEXT NOT NULL,
    PRIMARY KEY (workspace_id, duplicate_id, alias)
) WITHOUT ROWID;
CREATE INDEX merges_alias ON merges (alias, workspace_id, survivor_id);
CREATE INDEX merges_survivor ON merges (survivor_id, workspace_id);

-- A duplicate counts if nothing but other merges has touched it since, and its survivor is still there.
INSERT INTO merges (workspace_id, duplicate_id, alias, survivor_id)
SELECT m.workspace_id, m.duplicate_id, '', m.subject_id
FROM (SELECT workspace_id, id, subject_id, {{if .SQLite}}after_state ->> '$.duplicate_id'{{else}}after_state::json ->> 'duplicate_id'{{end}} AS duplicate_id
    FROM audit_events WHERE type IN ('contact.merged', 'company.merged')) m
WHERE NOT EXISTS (SELECT 1 FROM audit_events later WHERE later.subject_id = m.duplicate_id AND later.id || '' > m.id AND later.type NOT LIKE '%.updated')
    AND NOT EXISTS (SELECT 1 FROM audit_events later WHERE later.subject_id = m.subject_id AND later.type LIKE '%.purged')
ON CONFLICT DO NOTHING;
INSERT INTO merges (workspace_id, duplicate_id, alias, survivor_id)
SELECT m.workspace_id, duplicate_id, 'con:email:' || natural_key, survivor_id
    FROM merges m JOIN contacts c ON c.workspace_id = m.workspace_id AND c.id = duplicate_id WHERE natural_key IS NOT NULL
UNION ALL SELECT m.workspace_id, duplicate_id, 'com:domain:' || natural_key, survivor_id
    FROM merges m JOIN companies c ON c.workspace_id = m.workspace_id AND c.id = duplicate_id WHERE natural_key IS NOT NULL;

-- What the built-in kinds gain.
ALTER TABLE companies ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX companies_external ON companies (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
ALTER TABLE contacts ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX contacts_external ON contacts (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
ALTER TABLE deals ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX deals_external ON deals (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
ALTER TABLE leads ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX leads_external ON leads (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
ALTER TABLE tasks ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX tasks_external ON tasks (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
ALTER TABLE activity ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX activity_external ON activity (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
ALTER TABLE tickets ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX tickets_external ON tickets (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
ALTER TABLE contacts ADD COLUMN assignee_id TEXT REFERENCES accounts (id);
ALTER TABLE companies ADD COLUMN assignee_id TEXT REFERENCES accounts (id);
ALTER TABLE deals ADD COLUMN closed_at INTEGER;
ALTER TABLE tickets ADD COLUMN first_response_at INTEGER;
ALTER TABLE tickets ADD COLUMN resolved_at INTEGER;

UPDATE tickets SET first_response_at = (SELECT min(created_at) FROM ticket_messages m
    WHERE m.workspace_id = tickets.workspace_id AND m.ticket_id = tickets.id AND m.type = 'reply');

-- The search index gains the traits by which duplicates are found.
INSERT INTO rewrites (workspace_id, id, place, work, origin)
SELECT DISTINCT workspace_id, 'rw_0contacts', 1, '{"action":"refresh_search","kind":"contacts"}', '{}' FROM contacts
UNION SELECT DISTINCT workspace_id, 'rw_0companies', 2, '{"action":"refresh_search","kind":"companies"}', '{}' FROM companies;
