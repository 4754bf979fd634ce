-- Who answers for a webhook, and with which token or grant. It is paused when
-- they lose their access.
ALTER TABLE webhooks ADD COLUMN maker_id TEXT NOT NULL DEFAULT '';
ALTER TABLE webhooks ADD COLUMN credential_id TEXT NOT NULL DEFAULT '';
ALTER TABLE webhooks ADD COLUMN disabled_reason TEXT NOT NULL DEFAULT '';

UPDATE webhooks SET maker_id = account_id, credential_id = COALESCE((
    SELECT e.credential_id FROM audit_events e
    WHERE e.subject_id = webhooks.id AND e.account_id = webhooks.account_id AND e.type IN ('webhook.created', 'webhook.updated')
    ORDER BY e.id DESC LIMIT 1), '');
UPDATE webhooks SET credential_id = '' WHERE credential_id LIKE 'ses%';
