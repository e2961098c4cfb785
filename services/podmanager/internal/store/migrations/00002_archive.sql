-- +goose Up

-- The run's manual retries when a step last needed its anchor, and when it was last archived.
ALTER TABLE podmanager_provisions ADD anchor_needed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE podmanager_provisions ADD anchor_ended BIGINT NOT NULL DEFAULT -1;
