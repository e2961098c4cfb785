-- +goose Up

-- What a server was started with, and keeps to.
CREATE TABLE landfall_settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Only a database from before this migration has its ID already. Its server recorded no runtime, and this was the default.
INSERT INTO landfall_settings SELECT 'runtime', 'process' FROM landfall_instance;
