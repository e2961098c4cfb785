-- +goose Up
-- Replicas of the first release go on running during a rolling upgrade. They would take a large value's key
-- for an empty value, drop mail that they do not know, and store no references to artifacts. Each of their
-- turns reads this column, so from here on those fail, and their callers try another replica.
ALTER TABLE orchestrator_runs RENAME COLUMN wake_at TO wakes_at;
