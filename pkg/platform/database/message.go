package database

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
)

// encode replaces the protobuf messages among a query's arguments by their bytes.
func encode(args []any) ([]any, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if message, ok := arg.(proto.Message); ok {
			// Appending to an empty slice keeps an empty message from becoming NULL.
			data, err := proto.MarshalOptions{}.MarshalAppend([]byte{}, message)
			if err != nil {
				return nil, fmt.Errorf("encode %T: %w", message, err)
			}
			args[i] = data
		}
	}
	return args, nil
}

// decodingRow lets protobuf messages be scan targets.
type decodingRow struct{ row Row }

func (d decodingRow) Scan(targets ...any) error {
	var decodeErr error
	targets = slices.Clone(targets)
	for i, target := range targets {
		if message, ok := target.(proto.Message); ok {
			targets[i] = messageScanner{message, &decodeErr}
		}
	}
	err := d.row.Scan(targets...)
	return cmp.Or(err, decodeErr)
}

// messageScanner keeps a message that cannot be decoded from the driver, since pgx would fail the whole query for it.
type messageScanner struct {
	message   proto.Message
	decodeErr *error
}

func (m messageScanner) Scan(value any) error {
	data, ok := value.([]byte)
	if !ok && value != nil {
		return fmt.Errorf("cannot decode a %T from a column of %T", m.message, value)
	}
	*m.decodeErr = cmp.Or(*m.decodeErr, proto.Unmarshal(data, m.message))
	return nil
}
