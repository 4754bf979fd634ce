-- The models that every node should have in its folder, or no longer.
CREATE TABLE models (
    code   TEXT PRIMARY KEY,
    wanted BOOLEAN NOT NULL
);
