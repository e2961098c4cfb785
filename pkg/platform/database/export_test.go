package database

import (
	"context"
	"time"
)

// EndAbandoned spares a test the wait for abandonedAfter. It is called in a transaction, and first takes
// the rest of the pool, as others that wait for that transaction's locks would.
func (db *DB) EndAbandoned(ctx context.Context, age time.Duration) error {
	p := db.backend.(*postgres)
	for range p.current.Load().pool.Config().MaxConns - 1 {
		conn, _, err := p.acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
	}
	return p.endAbandoned(ctx, age)
}
