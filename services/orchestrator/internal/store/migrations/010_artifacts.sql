-- +goose Up
-- A path is NAMESPACE/KEY/, as bytes, so that all the paths at and below a key are one range.

-- Its one row has the installation that last served the database. The first one's ID is written as ''.
CREATE TABLE orchestrator_installation (id TEXT NOT NULL);
INSERT INTO orchestrator_installation VALUES ('');

-- The keys of Landfall's own store that go once nothing refers to them. No other key is ever freed.
CREATE TABLE orchestrator_artifacts (
    path         BYTEA PRIMARY KEY,
    attempt_id   TEXT NOT NULL,
    -- The one that stored it.
    installation TEXT NOT NULL,
    -- When it is next judged. NULL while it waits for a reference to end.
    due_at       BIGINT,
    -- Grows with each reason to judge it again, so that an older verdict changes nothing.
    version      BIGINT NOT NULL
);
CREATE INDEX orchestrator_artifacts_due ON orchestrator_artifacts (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE orchestrator_references (
    referrer  TEXT NOT NULL,
    path      BYTEA NOT NULL,
    -- Once its run has ended, none of that run's references keeps the artifact at exactly this path.
    early     BOOLEAN NOT NULL,
    -- When its run ended.
    ended_at  BIGINT,
    -- Its run ended more than artifactAge ago. The row stays for a retry.
    expired   BOOLEAN NOT NULL,
    -- When the row is to be removed.
    lapses_at BIGINT,
    PRIMARY KEY (referrer, path)
);
CREATE INDEX orchestrator_references_by_path ON orchestrator_references (path);
CREATE INDEX orchestrator_references_by_end ON orchestrator_references (ended_at) WHERE ended_at IS NOT NULL AND NOT expired;
CREATE INDEX orchestrator_references_by_lapse ON orchestrator_references (lapses_at) WHERE lapses_at IS NOT NULL;

-- Nothing is freed while a row has yet to be searched for keys. The defaults also cover what an
-- older replica stores during a rolling upgrade.
ALTER TABLE orchestrator_runs ADD searched BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX orchestrator_runs_unsearched ON orchestrator_runs (uid) WHERE NOT searched;

ALTER TABLE orchestrator_memos ADD searched BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX orchestrator_memos_unsearched ON orchestrator_memos (namespace, cache, key) WHERE NOT searched;

-- The keys that it mentions, one a line. NULL until it has been searched.
ALTER TABLE orchestrator_template_revisions ADD artifact_keys TEXT;
CREATE INDEX orchestrator_template_revisions_unsearched ON orchestrator_template_revisions (namespace, name, revision) WHERE artifact_keys IS NULL;
CREATE INDEX orchestrator_template_revisions_with_keys ON orchestrator_template_revisions (namespace, name, revision) WHERE artifact_keys <> '';
