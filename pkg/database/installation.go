package database

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// installation is a row of landfall_installations.
type installation struct{ address, place, id string }

// Installation returns the ID of the installation that serves the database at an address. It is valid as a label's value.
//
// Copies of a database have the same rows, so only what surrounds them can tell them apart. An
// installation keeps its ID when its address changes, or when its database is moved or restored. If
// both are new, the database may be a copy whose original is still in use, and the ID is new too.
//
// The first installation has the database's own ID. With none recorded, isCopy is asked whether that is someone else.
func (db *DB) Installation(ctx context.Context, address string, isCopy func() bool) (string, error) {
	place, err := db.backend.place(ctx)
	if err != nil {
		return "", fmt.Errorf("tell where the database is: %w", err)
	}
	here := installation{address: address, place: place}
	err = db.Update(ctx, "landfall installations", func(r Reader) (func(*Tx) error, error) {
		known, err := installations(r)
		if here.id = db.id; len(known) > 0 || isCopy() {
			here.id = here.identify(known, db.id)
		}
		return here.save, err
	})
	if err != nil {
		return "", fmt.Errorf("identify the installation: %w", err)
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
	return installation{address: address, place: place}.identify(known, db.id), err
}

func installations(r Reader) ([]installation, error) {
	return All(r, func(row Row) (i installation, err error) {
		err = row.Scan(&i.address, &i.place, &i.id)
		return i, err
	}, `SELECT address, place, id FROM landfall_installations ORDER BY address`)
}

func (i installation) identify(known []installation, databaseID string) string {
	// Not random, so that a second installation knows its pods after it has restored another copy.
	digest := sha256.Sum256([]byte(databaseID + " " + i.address))
	id := hex.EncodeToString(digest[:16])
	for _, other := range known {
		if other.address == i.address {
			return other.id
		} else if other.place == i.place {
			id = other.id
		}
	}
	return id
}

func (i installation) save(tx *Tx) error {
	return tx.Exec(`INSERT INTO landfall_installations VALUES ($1, $2, $3) ON CONFLICT (address) DO UPDATE SET place = $2`, i.address, i.place, i.id)
}
