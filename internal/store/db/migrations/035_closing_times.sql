-- Deals and tickets that were closed before these columns existed get the time at which
-- the audit log has them closed, or else that of their last change.
UPDATE deals SET closed_at = coalesce((SELECT max(e.created_at) FROM audit_events e
    WHERE e.subject_id = deals.id AND e.type || '' IN ('deal.created', 'deal.updated')
        AND coalesce({{if .SQLite}}e.before_state ->> 'stage'{{else}}substring(e.before_state from '"stage":"([^"]*)"'){{end}}, '') <> {{if .SQLite}}e.after_state ->> 'stage'{{else}}substring(e.after_state from '"stage":"([^"]*)"'){{end}}), updated_at)
WHERE closed_at IS NULL AND replace(replace(replace(lower(stage), ' ', ''), '_', ''), '-', '') IN ('won', 'lost', 'closedwon', 'closedlost');

UPDATE tickets SET resolved_at = coalesce((SELECT max(e.created_at) FROM audit_events e
    WHERE e.subject_id = tickets.id AND e.type || '' IN ('ticket.created', 'ticket.updated')
        AND coalesce({{if .SQLite}}e.before_state ->> 'status'{{else}}substring(e.before_state from '"status":"([^"]*)"'){{end}}, '') NOT IN ('resolved', 'closed')
        AND {{if .SQLite}}e.after_state ->> 'status'{{else}}substring(e.after_state from '"status":"([^"]*)"'){{end}} IN ('resolved', 'closed')), updated_at)
WHERE resolved_at IS NULL AND status IN ('resolved', 'closed');
