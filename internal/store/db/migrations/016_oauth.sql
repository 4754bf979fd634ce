-- OAuth: the clients that have registered, and what people have granted them.

CREATE TABLE oauth_clients (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    redirect_uris TEXT NOT NULL,
    secret_hash   TEXT, -- NULL for a public client
    approved      BOOLEAN NOT NULL, -- whether anyone has ever consented to it
    used_at       INTEGER NOT NULL
);
CREATE INDEX oauth_clients_unapproved ON oauth_clients (id) WHERE NOT approved;

-- A grant begins as an authorization code, and lives on as one refresh token
-- after another. Revoking it deletes it.
CREATE TABLE grants (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    account_id   TEXT NOT NULL,
    client_id    TEXT NOT NULL REFERENCES oauth_clients (id),
    scopes       TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    challenge    TEXT NOT NULL,
    code_hash    TEXT NOT NULL UNIQUE,
    -- All of a grant's refresh tokens begin with one secret, its family's, so an
    -- old one is recognised without being kept. These three are NULL until the
    -- code is redeemed.
    family_hash  TEXT UNIQUE,
    refresh_hash TEXT,
    refreshed_at INTEGER,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL, -- of the code, and then of the refresh token
    FOREIGN KEY (workspace_id, account_id) REFERENCES members (workspace_id, account_id) ON DELETE CASCADE
);
CREATE INDEX grants_workspace ON grants (workspace_id, id);
CREATE INDEX grants_account ON grants (account_id, workspace_id);
CREATE INDEX grants_client ON grants (client_id);

CREATE TABLE access_tokens (
    secret_hash TEXT PRIMARY KEY,
    grant_id    TEXT NOT NULL REFERENCES grants (id) ON DELETE CASCADE,
    expires_at  INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX access_tokens_grant ON access_tokens (grant_id);
