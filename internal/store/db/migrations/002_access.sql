-- Who may do what. Lists (modules, scopes, patterns) are JSON arrays.

CREATE TABLE workspaces (
    id          TEXT PRIMARY KEY,
    slug        TEXT NOT NULL UNIQUE,
    modules     TEXT NOT NULL,
    mcp_auth    TEXT NOT NULL,
    rate_limit  INTEGER, -- NULL: the server's --rate-limit
    quota_bytes INTEGER NOT NULL, -- 0: none
    created_at  INTEGER NOT NULL,
    archived_at INTEGER
);

CREATE TABLE accounts (
    id         TEXT PRIMARY KEY,
    username   TEXT NOT NULL,
    kind       TEXT NOT NULL, -- person, agent or system
    -- An agent's name is its workspace's own; a person's is the instance's ('').
    name_scope TEXT NOT NULL,
    operator   BOOLEAN NOT NULL,
    password_hash TEXT, -- a person's, hashed with Argon2id
    -- The workspace whose admin chose the first password, and so may still know
    -- the way in. It is NULL if an operator chose it, or has reset it since.
    sponsor_id TEXT REFERENCES workspaces (id),
    created_at INTEGER NOT NULL,
    UNIQUE (name_scope, username)
);

CREATE TABLE members (
    workspace_id   TEXT NOT NULL REFERENCES workspaces (id),
    account_id     TEXT NOT NULL REFERENCES accounts (id),
    role           TEXT NOT NULL,
    allow_patterns TEXT,
    deny_patterns  TEXT,
    joined_at      INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, account_id)
) WITHOUT ROWID;
CREATE INDEX members_account ON members (account_id);

CREATE TABLE tokens (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    account_id   TEXT NOT NULL REFERENCES accounts (id),
    name         TEXT NOT NULL,
    secret_hash  TEXT NOT NULL UNIQUE,
    scopes       TEXT NOT NULL,
    -- Each {allow, deny} pair in the array must admit an operation: the token's
    -- own pair comes first, then those of the credential that made it.
    patterns     TEXT NOT NULL,
    -- Whether the account was an operator's when the token was made.
    operator     BOOLEAN NOT NULL,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER,
    revoked_at   INTEGER
);
CREATE INDEX tokens_workspace ON tokens (workspace_id, id);

CREATE TABLE sessions (
    id          TEXT PRIMARY KEY,
    account_id  TEXT NOT NULL REFERENCES accounts (id),
    secret_hash TEXT NOT NULL UNIQUE,
    expires_at  INTEGER NOT NULL
);
CREATE INDEX sessions_account ON sessions (account_id, id);

-- This has one row until there is an operator, and none ever after.
CREATE TABLE pending_setup (since INTEGER NOT NULL);

INSERT INTO workspaces (id, slug, modules, mcp_auth, quota_bytes, created_at) VALUES (
    'ws_default', 'default', '["crm","tasks","activity","support","files","tools","webhooks"]', 'any', 0,
    {{if .SQLite}}unixepoch(){{else}}floor(extract(epoch FROM now())){{end}} * 1000);
INSERT INTO accounts (id, username, kind, name_scope, operator, created_at)
    SELECT 'acc_system', 'system', 'system', '', TRUE, created_at FROM workspaces;
INSERT INTO pending_setup (since) SELECT created_at FROM workspaces;
