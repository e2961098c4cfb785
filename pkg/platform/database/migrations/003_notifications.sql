-- +goose Up

-- Each process's latest notifications, where a pooler keeps it from using LISTEN.
CREATE TABLE landfall_notifications (
    sender  TEXT NOT NULL,
    -- A sender's numbers count up, and take its slots in turn.
    slot    BIGINT NOT NULL,
    number  BIGINT NOT NULL,
    topics  TEXT NOT NULL,
    sent_at BIGINT NOT NULL,
    PRIMARY KEY (sender, slot)
);
