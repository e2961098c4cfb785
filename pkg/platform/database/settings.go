package database

import "context"

// Setting returns what [DB.SaveSetting] has saved under a name, or nothing.
func (db *DB) Setting(ctx context.Context, name string) (value string, err error) {
	err = db.Read(ctx).Get(`SELECT COALESCE(MAX(value), '') FROM landfall_settings WHERE name = $1`, name).Scan(&value)
	return value, err
}

// SaveSetting keeps a value with the data, and so also in its backups.
func (db *DB) SaveSetting(ctx context.Context, name, value string) error {
	return db.Write(ctx, func(tx *Tx) error {
		return tx.Exec(`INSERT INTO landfall_settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, name, value)
	})
}
