-- +goose Up

-- A row for each address at which this database, or the one that it is a copy of, has been served.
CREATE TABLE landfall_installations (
    address TEXT PRIMARY KEY,
    -- Where the database was when it was last served at that address.
    place   TEXT NOT NULL,
    id      TEXT NOT NULL
);
