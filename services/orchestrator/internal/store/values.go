package store

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// FetchValues adds to texts the large values that some fields of a run give keys for, and returns
// how many bytes that has added.
func FetchValues(r database.Reader, uid string, fields iter.Seq[largevalue.Field], texts largevalue.Texts) (added int, err error) {
	for field := range fields {
		key := field.Key()
		if _, known := texts[key]; known || key == "" {
			continue
		}
		text, err := database.Column[[]byte](r.Get(`SELECT value FROM orchestrator_values WHERE run_uid = $1 AND key = $2`, uid, key))
		if errors.Is(err, database.ErrNoRows) {
			_, err := RunByUID(r, uid) // It may just have been deleted.
			return 0, cmp.Or(err, fmt.Errorf("%w: a value is missing", ErrDamaged))
		} else if err != nil {
			return 0, fmt.Errorf("read a value of the run %s: %w", uid, err)
		}
		texts[key], added = string(text), added+len(text)
	}
	return added, nil
}

// FillValues gives some fields of a run the large values that they have keys for.
func FillValues(r database.Reader, uid string, fields iter.Seq[largevalue.Field], texts largevalue.Texts) error {
	_, err := FetchValues(r, uid, fields, texts)
	if err == nil {
		texts.Fill(fields)
	}
	return err
}

// RunValues yields the texts of a run's own record. Until FillValues, the large ones are keys.
func RunValues(record *orchestratorv1.RunRecord) iter.Seq[largevalue.Field] {
	return largevalue.Fields(record.Outputs, record.Parameters)
}

func nodeValues(record *orchestratorv1.NodeRecord) iter.Seq[largevalue.Field] {
	return largevalue.Of(record.Node)
}

func allValues(r database.Reader, uid string) (largevalue.Texts, error) {
	texts := largevalue.Texts{}
	return texts, r.Each(func(row database.Row) error {
		var key string
		var text []byte
		err := row.Scan(&key, &text)
		texts[key] = string(text)
		return err
	}, `SELECT key, value FROM orchestrator_values WHERE run_uid = $1`, uid)
}

// valueWriter stores the large values of one reconciliation.
type valueWriter struct {
	tx  *database.Tx
	uid string
	// keys are by text, for the values that are known to be stored.
	keys map[string]string
}

// withKeys stores a record's large values, and returns the record as it is to be stored.
func withKeys[R proto.Message](w valueWriter, record R, values func(R) iter.Seq[largevalue.Field]) (R, error) {
	plain := true
	for field := range values(record) {
		plain = plain && !field.Large() && field.Key() == ""
	}
	if plain {
		return record, nil
	}
	record = proto.CloneOf(record)
	for field := range values(record) {
		if !field.Large() {
			field.Set(*field.Text) // A key that came with a request means nothing.
			continue
		}
		key, err := w.save(*field.Text)
		if err != nil {
			return record, err
		}
		field.SetKey(key)
	}
	return record, nil
}

func (w valueWriter) save(text string) (key string, err error) {
	if key, known := w.keys[text]; known {
		return key, nil
	}
	key = largevalue.Key(text)
	w.keys[text] = key
	stored, err := database.Column[bool](w.tx.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_values WHERE run_uid = $1 AND key = $2)`, w.uid, key))
	if err != nil || stored {
		return key, err
	}
	// With no run there is no row, and Save finds the conflict.
	return key, w.tx.Exec(`INSERT INTO orchestrator_values SELECT uid, $2, $3 FROM orchestrator_runs WHERE uid = $1 ON CONFLICT DO NOTHING`,
		w.uid, key, []byte(text))
}
