-- The daily sorts and filters. Each index has the sort key of record.column.sortKey,
-- and stands for the tag "indexed" on its field.
CREATE INDEX contacts_by_name ON contacts (workspace_id, (lower(substr(name, 1, 80))), id) WHERE deleted_at IS NULL;
CREATE INDEX contacts_by_updated_at ON contacts (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX companies_by_name ON companies (workspace_id, (lower(substr(name, 1, 80))), id) WHERE deleted_at IS NULL;
CREATE INDEX companies_by_updated_at ON companies (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX leads_by_name ON leads (workspace_id, (lower(substr(name, 1, 80))), id) WHERE deleted_at IS NULL;
CREATE INDEX leads_by_status ON leads (workspace_id, status, id) WHERE deleted_at IS NULL;
CREATE INDEX leads_by_assignee_id ON leads (workspace_id, assignee_id, id) WHERE deleted_at IS NULL;
CREATE INDEX leads_by_updated_at ON leads (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX deals_by_name ON deals (workspace_id, (lower(substr(name, 1, 80))), id) WHERE deleted_at IS NULL;
CREATE INDEX deals_by_stage ON deals (workspace_id, stage, id) WHERE deleted_at IS NULL;
CREATE INDEX deals_by_assignee_id ON deals (workspace_id, assignee_id, id) WHERE deleted_at IS NULL;
CREATE INDEX deals_by_amount_cents ON deals (workspace_id, amount_cents, id) WHERE deleted_at IS NULL;
CREATE INDEX deals_by_close_date ON deals (workspace_id, close_date, id) WHERE deleted_at IS NULL;
CREATE INDEX deals_by_updated_at ON deals (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_title ON tasks (workspace_id, (lower(substr(title, 1, 80))), id) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_status ON tasks (workspace_id, status, id) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_due_at ON tasks (workspace_id, due_at, id) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_updated_at ON tasks (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX activity_by_occurred_at ON activity (workspace_id, occurred_at, id) WHERE deleted_at IS NULL;
CREATE INDEX activity_by_updated_at ON activity (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX tickets_by_subject ON tickets (workspace_id, (lower(substr(subject, 1, 80))), id) WHERE deleted_at IS NULL;
CREATE INDEX tickets_by_status ON tickets (workspace_id, status, id) WHERE deleted_at IS NULL;
CREATE INDEX tickets_by_priority ON tickets (workspace_id, priority, id) WHERE deleted_at IS NULL;
CREATE INDEX tickets_by_updated_at ON tickets (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX own_records_by_updated_at ON own_records (workspace_id, kind, updated_at, id) WHERE deleted_at IS NULL;

-- These cost nothing where the field is empty, and so serve only filters.
CREATE INDEX contacts_assignee ON contacts (assignee_id, workspace_id, id) WHERE assignee_id IS NOT NULL;
CREATE INDEX companies_assignee ON companies (assignee_id, workspace_id, id) WHERE assignee_id IS NOT NULL;
