package database

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	driver "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/landfall-workflows/landfall/pkg/platform/disk"
)

const postgresDiskFull = "53100"

// ErrFull says that a write was refused, and nothing of it stored, for lack of room.
var ErrFull = fmt.Errorf("%w, so Landfall can store nothing new: delete workflows, or make room in another way", disk.ErrFull)

// Full reports whether the disk of an SQLite database is full. Until it has room again, only a
// transaction that calls [Tx.MakesRoom] may make the database larger.
func (db *DB) Full() bool {
	local, ok := db.backend.(*sqlite)
	return ok && local.reserve.diskIsFull()
}

// MakesRoom says that the transaction is part of a deletion, which must get through on a full disk.
func (tx *Tx) MakesRoom() { tx.makesRoom = true }

// ranOutOfRoom reports whether either database has failed to write to its disk for that reason.
func ranOutOfRoom(err error) bool {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() == sqlite3.SQLITE_FULL || failure.Code() == sqlite3.SQLITE_IOERR_SHMSIZE
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == postgresDiskFull
}

// explainFull puts ErrFull in the place of the databases' own words for it.
func explainFull(err error) error {
	if ranOutOfRoom(err) {
		return ErrFull
	}
	return err
}
