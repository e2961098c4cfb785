package database

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"slices"
)

// installation is a row of landfall_installations.
type installation struct{ address, place, id string }

// Installation returns the ID of the installation that serves the database at an address. It is valid as a label's value.
//
// Copies of a database have the same rows, so only what surrounds them can tell them apart. An
// installation keeps its ID when its address changes, or when its database is moved or restored. If
// both are new, the database may be a copy whose original is still in use, and the ID is new too,
// unless the original is known to have gone.
//
// The first installation has the database's own ID. With none recorded, isCopy is asked whether that is someone else.
func (db *DB) Installation(ctx context.Context, address string, isCopy func() bool) (string, error) {
	place, err := db.backend.place(ctx)
	if err != nil {
		return "", fmt.Errorf("tell where the database is: %w", err)
	}
	here, isNew := installation{address: address, place: place}, false
	err = db.Update(ctx, "landfall installations", func(r Reader) (func(*Tx) error, error) {
		known, err := installations(r)
		if here.id = db.id; len(known) > 0 || isCopy() {
			here.id = db.installationID(here, known)
		}
		isNew = here.id != db.id && !slices.ContainsFunc(known, func(other installation) bool { return other.id == here.id })
		return here.save, err
	})
	if err != nil {
		return "", fmt.Errorf("identify the installation: %w", err)
	}
	if isNew {
		slog.WarnContext(ctx, "this counts as a second installation, since its database may be a copy of one that is served at another address: "+
			"it will delete nothing that was made there", "installation", here.id)
	}
	return here.id, nil
}

// InstallationAt returns what Installation has returned for an address, or would as things stand. It records nothing.
func (db *DB) InstallationAt(ctx context.Context, address string) (string, error) {
	known, err := installations(db.Read(ctx))
	if err != nil || len(known) == 0 {
		return db.id, err
	}
	place, err := db.backend.place(ctx)
	return db.installationID(installation{address: address, place: place}, known), err
}

func installations(r Reader) ([]installation, error) {
	return All(r, func(row Row) (i installation, err error) {
		err = row.Scan(&i.address, &i.place, &i.id)
		return i, err
	}, `SELECT address, place, id FROM landfall_installations ORDER BY address`)
}

func (db *DB) installationID(here installation, known []installation) string {
	if i := slices.IndexFunc(known, func(other installation) bool { return other.address == here.address }); i >= 0 {
		return known[i].id
	}
	if i := slices.IndexFunc(known, func(other installation) bool { return other.place == here.place }); i >= 0 {
		return known[i].id
	}
	// A database that has left nothing behind was moved, not copied.
	mayStillExist := func(other installation) bool { return other.id != known[0].id || !db.backend.isGone(other.place) }
	if len(known) > 0 && !slices.ContainsFunc(known, mayStillExist) {
		return known[0].id
	}
	// Not random, so that a second installation knows its pods after it has restored another copy.
	digest := sha256.Sum256([]byte(db.id + " " + here.address))
	return hex.EncodeToString(digest[:16])
}

func (i installation) save(tx *Tx) error {
	return tx.Exec(`INSERT INTO landfall_installations VALUES ($1, $2, $3) ON CONFLICT (address) DO UPDATE SET place = $2`, i.address, i.place, i.id)
}
