-- +goose Up
-- A run that is deleted or abandoned does not wait for its attempts. Each of its tickets then stays
-- on the board until the attempts that ran under it have ended. The names are for `why`.
CREATE TABLE orchestrator_holds (
    run_uid    TEXT NOT NULL,
    attempt_id TEXT NOT NULL,
    number     BIGINT NOT NULL,
    namespace  TEXT NOT NULL,
    workflow   TEXT NOT NULL,
    PRIMARY KEY (run_uid, attempt_id, number)
);
CREATE INDEX orchestrator_holds_by_ticket ON orchestrator_holds (run_uid, number);

-- The search for deadlocks starts from the holders, and asks whether their runs also wait.
CREATE INDEX orchestrator_tickets_by_state ON orchestrator_tickets (granted, run_uid);
