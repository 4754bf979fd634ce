-- What each publishing of a record was.
CREATE TABLE revisions (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    record_id    TEXT NOT NULL,
    number       INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    slug         TEXT NOT NULL,
    status       TEXT NOT NULL, -- live, scheduled or past
    record       TEXT NOT NULL,
    public       TEXT NOT NULL, -- what strangers are given
    files        TEXT NOT NULL, -- the ids of those that they may download
    place        TEXT NOT NULL, -- an id that dates from the record's first publishing
    account_id   TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    publish_at   INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, record_id, number)
);
CREATE UNIQUE INDEX revisions_slug ON revisions (workspace_id, kind, slug) WHERE status = 'live';
CREATE INDEX revisions_live ON revisions (workspace_id, kind, place) WHERE status = 'live';

CREATE TABLE forms (
    id            TEXT PRIMARY KEY,
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    delegation_id TEXT NOT NULL,
    account_id    TEXT NOT NULL,
    definition    TEXT NOT NULL,
    created_at    INTEGER NOT NULL
);
CREATE INDEX forms_workspace ON forms (workspace_id, id);
