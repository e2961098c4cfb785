-- +goose Up
-- The uploads that the orchestrator has yet to hear of.
CREATE TABLE collector_uploads (
    id         TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,
    message    BYTEA NOT NULL
);
CREATE INDEX collector_uploads_due ON collector_uploads (due_at);

-- Logs and attempts go by the age of their run.
DROP INDEX collector_logs_stored;
DROP INDEX collector_attempts_ended;
