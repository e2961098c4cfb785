package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var ownMigrations embed.FS

// Migrate brings a service's tables up to date from the goose files in the directory "migrations".
// It refuses tables that a newer release has migrated.
func (db *DB) Migrate(ctx context.Context, service string, files fs.FS) error {
	err := db.backend.migrating(ctx, func(pool *sql.DB) error {
		provider, err := db.migrations(pool, service, files)
		if err != nil {
			return err
		}
		stored, known, err := provider.GetVersions(ctx)
		if err != nil {
			return err
		}
		if stored > known {
			return fmt.Errorf("they are at version %d, and this build knows only %d: run a newer landfall", stored, known)
		}
		_, err = provider.Up(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("migrate the %s tables: %w", service, err)
	}
	return nil
}

func (db *DB) migrations(pool *sql.DB, service string, files fs.FS) (*goose.Provider, error) {
	dir, err := fs.Sub(files, "migrations")
	if err != nil {
		return nil, err
	}
	dialect := goose.DialectSQLite3
	if db.Shared() {
		dialect = goose.DialectPostgres
	}
	return goose.NewProvider(dialect, pool, dir,
		goose.WithTableName(strings.ReplaceAll(service, "-", "")+"_migrations"),
		goose.WithDisableGlobalRegistry(true))
}

// identify reads the database's ID, giving it one first if it is new.
func (db *DB) identify(ctx context.Context) error {
	if err := db.Migrate(ctx, "landfall", ownMigrations); err != nil {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		err := tx.Exec(`INSERT INTO landfall_instance VALUES (1, $1) ON CONFLICT DO NOTHING`, strings.ToLower(rand.Text()))
		if err != nil {
			return err
		}
		return tx.Get(`SELECT id FROM landfall_instance`).Scan(&db.id)
	})
}
