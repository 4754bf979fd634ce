-- A new module is on only where every module was.
UPDATE workspaces SET modules = replace(modules, ']', ',"automations","mail","billing","content"]')
    WHERE modules = '["crm","tasks","activity","support","files","tools","webhooks","custom"]';

-- An agent account that has the rights of the caller which set it up.
CREATE TABLE delegations (
    id            TEXT PRIMARY KEY,
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    account_id    TEXT NOT NULL,
    maker_id      TEXT NOT NULL,
    method        TEXT NOT NULL,
    credential_id TEXT NOT NULL,
    patterns      TEXT -- those of the maker's command line
);

CREATE TABLE automations (
    id            TEXT PRIMARY KEY,
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    delegation_id TEXT NOT NULL,
    account_id    TEXT NOT NULL,
    maker_id      TEXT NOT NULL,
    definition    TEXT NOT NULL,
    listens_to    TEXT, -- its event, while it is on
    position      INTEGER NOT NULL, -- how far it has read the feed
    enabled       BOOLEAN NOT NULL,
    permits       TEXT NOT NULL, -- the operations whose data its runs show
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL
);
CREATE INDEX automations_workspace ON automations (workspace_id, id);

CREATE TABLE automation_runs (
    id            TEXT PRIMARY KEY,
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    automation_id TEXT NOT NULL,
    status        TEXT NOT NULL,
    event         TEXT,
    event_id      TEXT,
    subject_id    TEXT,
    input         TEXT,
    steps         TEXT NOT NULL, -- as they were defined when it began
    permits       TEXT NOT NULL,
    led_by        TEXT, -- the names of the automations that set each other off before it
    error         TEXT,
    created_at    INTEGER NOT NULL,
    finished_at   INTEGER
);
CREATE INDEX automation_runs_automation ON automation_runs (automation_id, workspace_id, id);
CREATE INDEX automation_runs_queued ON automation_runs (automation_id, workspace_id) WHERE status = 'queued';

-- Each call of a run or a chain. It is stored before it is made, so that it is made
-- with the same key and arguments after a crash.
CREATE TABLE step_calls (
    workspace_id TEXT NOT NULL,
    run_id       TEXT NOT NULL,
    step         INTEGER NOT NULL,
    item         INTEGER NOT NULL,
    state        TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, run_id, step, item)
);

-- What modules keep for each workspace, as JSON.
CREATE TABLE settings (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    name         TEXT NOT NULL,
    value        TEXT NOT NULL,
    PRIMARY KEY (workspace_id, name)
);

CREATE TABLE mail (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    record_id    TEXT,
    content      TEXT NOT NULL,
    status       TEXT NOT NULL,
    problem      TEXT NOT NULL,
    sent_at      INTEGER
);
CREATE INDEX mail_workspace ON mail (workspace_id, id);
CREATE INDEX mail_record ON mail (record_id, workspace_id, id) WHERE record_id IS NOT NULL;

-- A customer's message has its sender, and one that went by mail has its Message-ID.
ALTER TABLE ticket_messages ADD COLUMN sender TEXT;
ALTER TABLE ticket_messages ADD COLUMN message_id TEXT;
CREATE UNIQUE INDEX ticket_messages_mailed ON ticket_messages (message_id, workspace_id) WHERE message_id IS NOT NULL;
