-- A person's second factor. It counts only once a code has confirmed it.
CREATE TABLE second_factors (
    account_id TEXT PRIMARY KEY REFERENCES accounts (id),
    secret     TEXT NOT NULL, -- sealed with the instance key
    confirmed  BOOLEAN NOT NULL,
    last_step  INTEGER NOT NULL -- of the latest code that was used, so that none works twice
) WITHOUT ROWID;

CREATE TABLE recovery_codes (
    account_id TEXT NOT NULL REFERENCES second_factors (account_id) ON DELETE CASCADE,
    code_hash  TEXT NOT NULL,
    PRIMARY KEY (account_id, code_hash)
) WITHOUT ROWID;

-- The refresh token before the present one, which works for a while after refreshed_at.
ALTER TABLE grants ADD COLUMN previous_hash TEXT;

-- The requests for consent that were allowed or denied, until they would have expired.
CREATE TABLE oauth_answers (
    request_hash TEXT PRIMARY KEY,
    expires_at   INTEGER NOT NULL
) WITHOUT ROWID;
