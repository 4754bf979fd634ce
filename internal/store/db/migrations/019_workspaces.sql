-- What a workspace sets for itself.
ALTER TABLE workspaces ADD COLUMN time_zone TEXT NOT NULL DEFAULT 'UTC';
ALTER TABLE workspaces ADD COLUMN currency TEXT NOT NULL DEFAULT 'USD';

-- It rises with each change to the workspace's kinds and fields, and is 0 while
-- the workspace has none of its own.
ALTER TABLE workspaces ADD COLUMN schema_version INTEGER NOT NULL DEFAULT 0;
UPDATE workspaces SET schema_version = 1 WHERE id IN (SELECT workspace_id FROM custom_fields);

-- A new module is on only where every module was.
UPDATE workspaces SET modules = replace(modules, ']', ',"custom"]')
    WHERE modules = '["crm","tasks","activity","support","files","tools","webhooks"]';

ALTER TABLE idempotency_keys ADD COLUMN warnings TEXT; -- those of the first answer
