package store

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
)

// Referrer is what refers to artifacts: the UID of a run, or one of the following.
type Referrer string

const (
	// User refers to the outputs that stay whatever becomes of their workflow.
	User Referrer = "user"
	// uploader refers to an upload during its first days.
	uploader Referrer = "uploader"
)

func memoReferrer(namespace, cache, key string) Referrer {
	return Referrer("memo/" + namespace + "/" + cache + "/" + key)
}

// Grace is how long a reference outlasts its referrer. A request that has just read the referrer, such as a
// resubmission, has that long to store references of its own.
const Grace = 5 * time.Second

// AddReferences records that a referrer refers to keys. ended is when it ended, if it is a run that has.
func AddReferences(tx *database.Tx, referrer Referrer, namespace string, keys references.Set, ended time.Time) error {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		err := tx.Exec(`INSERT INTO orchestrator_references AS known VALUES ($1, $2, $3, $4, FALSE, NULL)
			ON CONFLICT (referrer, path) DO UPDATE SET early = known.early OR excluded.early, lapses_at = NULL
			WHERE known.lapses_at IS NOT NULL OR excluded.early AND NOT known.early`,
			string(referrer), artifactPath(namespace, key), keys[key], Micros(ended))
		if err != nil {
			return err
		}
	}
	return nil
}

// KeepUpload refers to an upload until a time, or any later one that it was given before.
func KeepUpload(tx *database.Tx, namespace, key string, until time.Time) error {
	return tx.Exec(`INSERT INTO orchestrator_references AS known VALUES ($1, $2, FALSE, NULL, FALSE, $3)
		ON CONFLICT (referrer, path) DO UPDATE SET lapses_at = excluded.lapses_at WHERE known.lapses_at < excluded.lapses_at`,
		string(uploader), artifactPath(namespace, key), until.UnixMicro())
}

// DropReference ends one reference after the Grace.
func DropReference(tx *database.Tx, referrer Referrer, namespace, key string, now time.Time) error {
	return tx.Exec(`UPDATE orchestrator_references SET lapses_at = $3 WHERE referrer = $1 AND path = $2`,
		string(referrer), artifactPath(namespace, key), now.Add(Grace).UnixMicro())
}

// DropReferences ends all of a referrer's references after the Grace.
func DropReferences(tx *database.Tx, referrer Referrer, now time.Time) error {
	return tx.Exec(`UPDATE orchestrator_references SET lapses_at = $2 WHERE referrer = $1`, string(referrer), now.Add(Grace).UnixMicro())
}

// EndReferences records that a run has ended, and makes due the artifacts that it kept only until then.
func EndReferences(tx *database.Tx, uid string, ended time.Time) error {
	if err := tx.Exec(`UPDATE orchestrator_references SET ended_at = $2 WHERE referrer = $1`, uid, ended.UnixMicro()); err != nil {
		return err
	}
	return tx.Exec(makeDue+`path IN (SELECT path FROM orchestrator_references WHERE referrer = $2 AND early)`, ended.UnixMicro(), uid)
}

// ReopenReferences undoes EndReferences, and any expiry.
func ReopenReferences(tx *database.Tx, uid string) error {
	return tx.Exec(`UPDATE orchestrator_references SET ended_at = NULL, expired = FALSE WHERE referrer = $1`, uid)
}

// The references whose time has come by $1. The condition is checked again on each row that is changed,
// since on PostgreSQL a retry may have committed in between.
const (
	lapsed = `lapses_at <= $1`
	tooOld = `ended_at <= $1 AND NOT expired`
	some   = ` AND (referrer, path) IN (SELECT referrer, path FROM orchestrator_references WHERE `
)

// HasReferencesToExpire reports whether ExpireReferences has anything to do.
func HasReferencesToExpire(r database.Reader, now, endedBefore time.Time) (bool, error) {
	for condition, cutoff := range map[string]time.Time{lapsed: now, tooOld: endedBefore} {
		found, err := database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_references WHERE `+condition+`)`, Micros(cutoff)))
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// ExpireReferences removes some of the references that have lapsed, expires some of those whose run
// ended before a time, which may be zero, and has their artifacts checked.
func ExpireReferences(tx *database.Tx, now, endedBefore time.Time, limit int) error {
	removed, err := database.All(tx.Reader, database.Column[[]byte],
		`DELETE FROM orchestrator_references WHERE `+lapsed+some+lapsed+` LIMIT $2) RETURNING path`, Micros(now), limit)
	if err != nil {
		return err
	}
	expired, err := database.All(tx.Reader, database.Column[[]byte],
		`UPDATE orchestrator_references SET expired = TRUE WHERE `+tooOld+some+tooOld+` LIMIT $2) RETURNING path`, Micros(endedBefore), limit)
	if err != nil {
		return err
	}
	for _, path := range slices.CompactFunc(slices.SortedFunc(slices.Values(append(removed, expired...)), bytes.Compare), bytes.Equal) {
		for first, end := range overlapping(splitPath(path)) {
			if err := tx.Exec(makeDue+`path >= $2 AND path < $3`, now.UnixMicro(), first, end); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsReferredTo reports whether a reference keeps the artifact at a key.
func IsReferredTo(r database.Reader, namespace, key string) (bool, error) {
	for first, end := range overlapping(namespace, key) {
		found, err := database.Column[bool](r.Get(`SELECT EXISTS (
			SELECT 1 FROM orchestrator_references AS keeping WHERE path >= $1 AND path < $2 AND NOT expired AND NOT EXISTS (
				SELECT 1 FROM orchestrator_references WHERE referrer = keeping.referrer AND path = $3 AND early AND ended_at IS NOT NULL))`,
			first, end, artifactPath(namespace, key)))
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// overlapping yields ranges of paths: all that are at or below a key, and then each directory above it alone.
func overlapping(namespace, key string) iter.Seq2[[]byte, []byte] {
	return func(yield func(first, end []byte) bool) {
		path := artifactPath(namespace, key)
		if !yield(path, afterPath(path)) {
			return
		}
		for _, dir := range storekey.Lineage(key)[1:] {
			if path := artifactPath(namespace, dir); !yield(path, append(slices.Clip(path), 0)) {
				return
			}
		}
	}
}
