-- +goose Up
-- A run's large values, once each. Its records give their keys. Records that were written before
-- this table hold their own copies until they next change.
CREATE TABLE orchestrator_values (
    run_uid TEXT NOT NULL REFERENCES orchestrator_runs (uid) ON DELETE CASCADE,
    key     TEXT NOT NULL,
    value   BYTEA NOT NULL,
    PRIMARY KEY (run_uid, key)
);
