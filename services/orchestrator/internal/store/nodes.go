package store

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	maxPageNodes = 2000
	// maxPageBytes keeps a page of nodes inside the 4 MiB that gRPC clients take by default, unless
	// one node is larger.
	maxPageBytes = 1 << 20
)

var errPageFull = errors.New("the page is full")

// NodesAfter returns every node that has changed since a revision. They share one copy of each large value.
func NodesAfter(r database.Reader, uid string, revision int64) ([]*orchestratorv1.NodeRecord, error) {
	var inline largevalue.Set
	nodes, err := database.All(r, func(row database.Row) (*orchestratorv1.NodeRecord, error) {
		record, err := database.Message[orchestratorv1.NodeRecord](row)
		inline.Hold(nodeValues(record))
		return record, err
	}, `SELECT record FROM orchestrator_nodes WHERE run_uid = $1 AND revision > $2`, uid, revision)
	if errors.Is(err, proto.Error) {
		return nil, fmt.Errorf("%w: a node: %w", ErrDamaged, err)
	}
	texts := largevalue.Texts{}
	if err == nil && revision == 0 {
		texts, err = allValues(r, uid)
	}
	for i := 0; err == nil && i < len(nodes); i++ {
		err = FillValues(r, uid, nodeValues(nodes[i]), texts)
	}
	return nodes, err
}

// UnsettledNodes returns the nodes that are not settled. It skips a record that cannot be decoded,
// so that its run can still be deleted.
func UnsettledNodes(r database.Reader, uid string) (nodes []*orchestratorv1.NodeRecord, err error) {
	err = r.Each(func(row database.Row) error {
		encoded, err := database.Column[[]byte](row)
		if record := (&orchestratorv1.NodeRecord{}); err == nil && proto.Unmarshal(encoded, record) == nil && !record.Settled {
			nodes = append(nodes, record)
		}
		return err
	}, `SELECT record FROM orchestrator_nodes WHERE run_uid = $1`, uid)
	return nodes, err
}

// Page is some of a run's nodes, as a reply holds them.
type Page struct {
	Nodes []*landfallv1.Node
	// Revision is the last node's, or the one that was asked for if there is none.
	Revision    int64
	More        bool
	LargeValues largevalue.Texts
}

// PageAfter returns the first nodes that have changed since a revision, with their large values in
// place or, if they are to be separate, beside them.
func PageAfter(r database.Reader, uid string, revision int64, separate bool) (Page, error) {
	records, more, err := NodePage(r, uid, revision)
	page, size := Page{Revision: revision, More: more, LargeValues: largevalue.Texts{}}, 0
	for _, record := range records {
		texts := largevalue.Texts{}
		for field := range nodeValues(record) {
			if text, known := page.LargeValues[field.Key()]; known {
				texts[field.Key()] = text
			}
		}
		added, err := FetchValues(r, uid, nodeValues(record), texts)
		if err != nil {
			return Page{}, err
		}
		if !separate {
			texts.Fill(nodeValues(record))
			added = proto.Size(record.Node)
		}
		// A node whose values are on the page already costs nothing, however large they are.
		if size += added; added > 0 && size > maxPageBytes && len(page.Nodes) > 0 {
			page.More = true
			break
		}
		page.LargeValues.Add(texts)
		page.Nodes, page.Revision = append(page.Nodes, record.Node), record.Revision
	}
	if !separate {
		clear(page.LargeValues)
	}
	return page, err
}

// NodePage returns the first nodes that have changed since a revision, and whether more follow.
// Their large values are keys.
func NodePage(r database.Reader, uid string, revision int64) (page []*orchestratorv1.NodeRecord, more bool, err error) {
	size := 0
	err = r.Each(func(row database.Row) error {
		record, err := database.Message[orchestratorv1.NodeRecord](row)
		if err != nil {
			return err
		}
		size += proto.Size(record.Node)
		if len(page) == maxPageNodes || (size > maxPageBytes && len(page) > 0) {
			return errPageFull
		}
		page = append(page, record)
		return nil
	}, `SELECT record FROM orchestrator_nodes WHERE run_uid = $1 AND revision > $2 ORDER BY revision LIMIT $3`, uid, revision, maxPageNodes+1)
	if errors.Is(err, errPageFull) {
		return page, true, nil
	}
	return page, false, err
}

func saveNodes(values valueWriter, removed []*landfallv1.Node, nodes []*orchestratorv1.NodeRecord) error {
	tx, uid := values.tx, values.uid
	for _, node := range removed {
		if err := tx.Exec(`DELETE FROM orchestrator_nodes WHERE run_uid = $1 AND sequence = $2`, uid, node.Sequence); err != nil {
			return err
		}
	}
	for _, record := range nodes {
		record, err := withKeys(values, record, nodeValues)
		if err != nil {
			return err
		}
		err = tx.Exec(`
			INSERT INTO orchestrator_nodes VALUES ($1, $2, $3, $4)
			ON CONFLICT (run_uid, sequence) DO UPDATE SET revision = excluded.revision, record = excluded.record`,
			uid, record.Node.Sequence, record.Revision, record)
		if err != nil {
			return err
		}
	}
	return nil
}
