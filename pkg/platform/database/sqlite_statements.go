package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
)

// maxStatements keeps queries that are built at run time from filling memory.
const maxStatements = 512

// statementCache prepares each statement once, since parsing costs SQLite more than running.
type statementCache struct {
	source preparer

	mu       sync.Mutex
	prepared map[string]*sql.Stmt
}

type preparer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

func newStatementCache(source preparer) *statementCache {
	return &statementCache{source: source, prepared: map[string]*sql.Stmt{}}
}

func (c *statementCache) exec(ctx context.Context, query string, args []any) error {
	_, err := c.count(ctx, query, args)
	return err
}

func (c *statementCache) count(ctx context.Context, query string, args []any) (_ int64, err error) {
	var result sql.Result
	if statement := c.statement(ctx, query); statement != nil {
		result, err = statement.ExecContext(ctx, args...)
	} else {
		result, err = c.source.ExecContext(ctx, query, args...)
	}
	if err != nil {
		return 0, fmt.Errorf("write: %w", err)
	}
	return result.RowsAffected()
}

func (c *statementCache) each(ctx context.Context, visit func(Row) error, query string, args []any) error {
	result, err := c.query(ctx, query, args)
	if err != nil {
		return fmt.Errorf("query: %w", err)
	}
	defer result.Close()
	return cmp.Or(visitAll(result, visit), result.Err())
}

func (c *statementCache) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	if statement := c.statement(ctx, query); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	return c.source.QueryContext(ctx, query, args...)
}

// statement returns nil if the cache is full, or for an invalid query, whose error shows when it runs.
func (c *statementCache) statement(ctx context.Context, query string) *sql.Stmt {
	c.mu.Lock()
	defer c.mu.Unlock()
	if statement, ok := c.prepared[query]; ok || len(c.prepared) >= maxStatements {
		return statement
	}
	statement, err := c.source.PrepareContext(ctx, query)
	if err != nil {
		return nil
	}
	c.prepared[query] = statement
	return statement
}

func (c *statementCache) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	for _, statement := range c.prepared {
		err = errors.Join(err, statement.Close())
	}
	return err
}
