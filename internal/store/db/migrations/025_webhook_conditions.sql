-- The expression that an event must meet to be sent, or ''.
ALTER TABLE webhooks ADD COLUMN only_if TEXT NOT NULL DEFAULT '';
