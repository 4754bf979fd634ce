-- Deals and tickets that were closed before these columns existed get the time at which
-- the audit log has them closed, or else that of their last change.
UPDATE deals SET closed_at = coalesce((SELECT max(e.created_at) FROM audit_events e
    WHERE e.subject_id = deals.id AND e.type || '' IN ('deal.created', 'deal.updated')
        AND coalesce(e.before_state{{if not .SQLite}}::json{{end}} ->> 'stage', '') <> e.after_state{{if not .SQLite}}::json{{end}} ->> 'stage'), updated_at)
WHERE closed_at IS NULL AND replace(replace(replace(lower(stage), ' ', ''), '_', ''), '-', '') IN ('won', 'lost', 'closedwon', 'closedlost');

UPDATE tickets SET resolved_at = coalesce((SELECT max(e.created_at) FROM audit_events e
    WHERE e.subject_id = tickets.id AND e.type || '' IN ('ticket.created', 'ticket.updated')
        AND coalesce(e.before_state{{if not .SQLite}}::json{{end}} ->> 'status', '') NOT IN ('resolved', 'closed')
        AND e.after_state{{if not .SQLite}}::json{{end}} ->> 'status' IN ('resolved', 'closed')), updated_at)
WHERE resolved_at IS NULL AND status IN ('resolved', 'closed');
