-- What colleagues call an account. It is the workspace's own, so that one
-- workspace's admin cannot rename a person in another.
ALTER TABLE members ADD COLUMN display_name TEXT NOT NULL DEFAULT '';
