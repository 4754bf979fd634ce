-- What a file is filed under.
ALTER TABLE files ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';
ALTER TABLE files ADD COLUMN shared BOOLEAN NOT NULL DEFAULT FALSE; -- with the whole workspace
-- The name without case or accents, by which files are sorted.
ALTER TABLE files ADD COLUMN name_key TEXT NOT NULL DEFAULT '';
-- What copies of one document have in common: the hash of the first of them.
ALTER TABLE files ADD COLUMN document TEXT NOT NULL DEFAULT '';
UPDATE files SET name_key = lower(name), document = sha256;
CREATE INDEX files_name ON files (workspace_id, name_key, id) WHERE deleted_at IS NULL;
CREATE INDEX files_size ON files (workspace_id, size, id) WHERE deleted_at IS NULL;
CREATE INDEX files_document ON files (workspace_id, document) WHERE deleted_at IS NULL;

-- A deleted file keeps its name, its text and its bytes for as long as this is set.
ALTER TABLE files ADD COLUMN restorable_until INTEGER;
ALTER TABLE files ADD COLUMN detached_from TEXT; -- the ids of the records that had it
CREATE INDEX files_restorable ON files (workspace_id, restorable_until) WHERE restorable_until IS NOT NULL;

-- The text that files.read found in a file, in the pages that it is given in.
CREATE TABLE file_texts (
    workspace_id TEXT NOT NULL,
    file_id      TEXT PRIMARY KEY REFERENCES files (id),
    language     TEXT NOT NULL,
    pages        INTEGER NOT NULL,
    ocr          BOOLEAN NOT NULL,
    warnings     TEXT
);
CREATE TABLE file_pages (
    workspace_id TEXT NOT NULL,
    file_id      TEXT NOT NULL REFERENCES files (id),
    number       INTEGER NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (file_id, number)
);
