-- The long texts of records. States in audit_events and idempotency_keys refer to them.
CREATE TABLE audit_texts (
    workspace_id TEXT NOT NULL,
    subject_id   TEXT NOT NULL,
    digest       TEXT NOT NULL,
    value        TEXT NOT NULL, -- a JSON string
    PRIMARY KEY (subject_id, digest, workspace_id)
);
