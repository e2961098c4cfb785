package outbox_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
)

type note = *wrapperspb.StringValue

func newDB(t *testing.T) *database.DB {
	t.Helper()
	db := databasetest.New(t)
	err := db.Migrate(t.Context(), "test", fstest.MapFS{"migrations/001_notes.sql": {Data: []byte(`-- +goose Up
		CREATE TABLE notes (id TEXT PRIMARY KEY, created_at BIGINT NOT NULL, due_at BIGINT NOT NULL, message BYTEA NOT NULL);`)}})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// start runs an outbox whose receiver passes on each batch that refuse lets through.
func start(t *testing.T, db *database.DB, refuse func([]note) error) (*outbox.Outbox[note], <-chan string) {
	t.Helper()
	received := make(chan string, 100)
	box := outbox.New(db, "notes", func(_ context.Context, batch []note) error {
		if err := refuse(batch); err != nil {
			return err
		}
		for _, message := range batch {
			received <- message.Value
		}
		return nil
	})
	var running sync.WaitGroup
	running.Go(func() { box.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return box, received
}

func put(t *testing.T, db *database.DB, box *outbox.Outbox[note], outcome error, texts ...string) {
	t.Helper()
	err := db.Write(t.Context(), func(tx *database.Tx) error {
		notes := make([]note, len(texts))
		for i, text := range texts {
			notes[i] = wrapperspb.String(text)
		}
		return errors.Join(box.Put(tx, notes...), outcome)
	})
	if !errors.Is(err, outcome) {
		t.Fatal(err)
	}
}

func expect(t *testing.T, received <-chan string, want ...string) {
	t.Helper()
	for _, text := range want {
		select {
		case got := <-received:
			if got != text {
				t.Fatalf("received %q, want %q", got, text)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%q never arrived", text)
		}
	}
}

func accept([]note) error { return nil }

func TestOnlyCommittedMessagesAreSent(t *testing.T) {
	t.Parallel()
	db := newDB(t)
	box, received := start(t, db, accept)
	put(t, db, box, errors.New("roll back"), "never")
	put(t, db, box, nil, "a", "b")
	expect(t, received, "a", "b")
}

func TestAnotherProcessSendsWhatADeadOneLeft(t *testing.T) {
	t.Parallel()
	db := newDB(t)
	put(t, db, outbox.New[note](db, "notes", nil), nil, "left")
	_, received := start(t, db, accept)
	expect(t, received, "left")
}

func TestAMessageOutlastsAnOutageOfItsReceiver(t *testing.T) {
	t.Parallel()
	db := newDB(t)
	var calls atomic.Int32
	box, received := start(t, db, func([]note) error {
		if calls.Add(1) == 1 {
			return status.Error(codes.Unavailable, "down")
		}
		return nil
	})
	put(t, db, box, nil, "patient")
	expect(t, received, "patient")
}

func TestARefusedMessageDoesNotHoldUpItsBatch(t *testing.T) {
	t.Parallel()
	db := newDB(t)
	box, received := start(t, db, func(batch []note) error {
		if slices.ContainsFunc(batch, func(n note) bool { return n.Value == "poison" }) {
			return status.Error(codes.Aborted, "no")
		}
		return nil
	})
	put(t, db, box, nil, "a", "poison", "b", "c")
	expect(t, received, "a", "b", "c")
}
