-- +goose Up
-- The digest of the request that had the idempotency key. NULL if none was recorded.
ALTER TABLE orchestrator_runs ADD COLUMN request_digest BYTEA;
