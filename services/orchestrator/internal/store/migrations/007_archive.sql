-- +goose Up
-- Names are unique within a namespace, so an archived run frees its own: that moves to archived_name,
-- and name gets a value that no workflow can have.
ALTER TABLE orchestrator_runs ADD archived BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE orchestrator_runs ADD archived_name TEXT;
-- Until this time an archived run stays, whatever the config says.
ALTER TABLE orchestrator_runs ADD kept_until BIGINT;
CREATE INDEX orchestrator_archive_by_name ON orchestrator_runs (namespace, archived_name, created_at, uid) WHERE archived_name IS NOT NULL;
CREATE INDEX orchestrator_archive_by_expiry ON orchestrator_runs (kept_until, finished_at) WHERE archived_name IS NOT NULL;

-- The archive has a range of its own in each index of a list, so that its size costs the other runs nothing.
ALTER TABLE orchestrator_labels ADD archived BOOLEAN NOT NULL DEFAULT FALSE;
DROP INDEX orchestrator_runs_by_age;
DROP INDEX orchestrator_runs_by_namespace;
DROP INDEX orchestrator_labels_by_value;
CREATE INDEX orchestrator_runs_by_age ON orchestrator_runs (archived, created_at, uid, name, archived_name);
CREATE INDEX orchestrator_runs_by_namespace ON orchestrator_runs (namespace, archived, created_at, uid, name, archived_name);
CREATE INDEX orchestrator_labels_by_value ON orchestrator_labels (key, value, archived, created_at, run_uid);
