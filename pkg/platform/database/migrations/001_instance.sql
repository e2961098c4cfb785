-- +goose Up
CREATE TABLE landfall_instance (
    only_row BIGINT PRIMARY KEY CHECK (only_row = 1),
    id       TEXT NOT NULL
);
