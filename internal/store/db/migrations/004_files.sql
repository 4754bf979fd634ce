-- Stored files. The bytes are in the blob store, under blob_key.

CREATE TABLE files (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    account_id   TEXT NOT NULL,
    name         TEXT NOT NULL,
    mime         TEXT NOT NULL,
    size         INTEGER NOT NULL,
    sha256       TEXT NOT NULL,
    blob_key     TEXT NOT NULL,
    job_id       TEXT, -- the job whose output this is
    borrowed     BOOLEAN NOT NULL, -- taken in for one job, and deleted when that ends
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER,
    -- A deleted file keeps its row, without its name, for as long as an
    -- idempotency key may need its hash.
    deleted_at   INTEGER
);
CREATE INDEX files_workspace ON files (workspace_id, id) WHERE deleted_at IS NULL;
CREATE INDEX files_account ON files (workspace_id, account_id, id) WHERE deleted_at IS NULL;
CREATE INDEX files_job ON files (job_id) WHERE job_id IS NOT NULL;
CREATE INDEX files_expiry ON files (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX files_deleted ON files (deleted_at) WHERE deleted_at IS NOT NULL;

-- A row here always names a file that is not deleted.
CREATE TABLE attachments (
    workspace_id TEXT NOT NULL,
    record_id    TEXT NOT NULL,
    file_id      TEXT NOT NULL REFERENCES files (id),
    account_id   TEXT NOT NULL, -- who attached it
    created_at   INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, record_id, file_id)
) WITHOUT ROWID;
CREATE INDEX attachments_file ON attachments (file_id);

-- The distinct words that tools have read in a file. The search index is made
-- from them, so that reading one page does not unfind the others.
CREATE TABLE file_words (
    workspace_id TEXT NOT NULL,
    file_id      TEXT PRIMARY KEY REFERENCES files (id),
    words        TEXT NOT NULL
);

-- The sum of each workspace's file sizes. Updating the row is also what makes
-- concurrent uploads take turns at the quota.
CREATE TABLE file_usage (
    workspace_id TEXT PRIMARY KEY REFERENCES workspaces (id),
    bytes        INTEGER NOT NULL
) WITHOUT ROWID;

-- The keys of this database's new blobs start with prefix, and only such blobs
-- are swept. So pointing an empty database at a full store deletes nothing.
CREATE TABLE blob_namespace (prefix TEXT NOT NULL);
INSERT INTO blob_namespace (prefix) VALUES (
    {{if .SQLite}}lower(hex(randomblob(6))){{else}}left(md5(gen_random_uuid()::text), 12){{end}});
