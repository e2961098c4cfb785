package store

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Filter picks runs. Zero fields pick all.
type Filter struct {
	Namespace      string
	NamePrefix     string
	NameContains   string
	Labels         labels.Requirements
	CreatedAfter   *timestamppb.Timestamp
	FinishedBefore *timestamppb.Timestamp
	// IncludeArchived adds the archived runs, which are otherwise left out.
	IncludeArchived bool
	// After is the last run of the previous page.
	After *Position
	Skip  int
	Limit int
}

// Position is a run's place in a list.
type Position struct {
	CreatedAt int64
	UID       string
}

// PositionOf returns a run's place in any list.
func PositionOf(workflow *landfallv1.Workflow) Position {
	return Position{stampMicros(workflow.CreatedAt).Int64, workflow.Uid}
}

// List returns summaries, newest first.
func List(r database.Reader, filter Filter) ([]*landfallv1.Workflow, error) {
	q, err := newListQuery(filter)
	if err != nil {
		return nil, err
	}
	text := q.page(filter.Skip, filter.Limit)
	return database.All(r, func(row database.Row) (*landfallv1.Workflow, error) {
		var position Position
		var record orchestratorv1.RunRecord
		err := row.Scan(&position.CreatedAt, &position.UID, &record)
		return record.Workflow, err
	}, text, q.args...)
}

// Count returns how many runs a filter picks, whatever its Skip and Limit.
func Count(r database.Reader, filter Filter) (count int64, err error) {
	q, err := newListQuery(filter)
	if err == nil {
		// Not Get, because a count can take long and must end with its request.
		err = r.Each(func(row database.Row) error { return row.Scan(&count) }, `SELECT count(*) FROM `+q.from+` WHERE `+q.condition(), q.args...)
	}
	return count, err
}

// Labels returns the keys of the runs' labels, or the values of one key, in order and starting from first.
func Labels(r database.Reader, filter Filter, key, first string) ([]string, error) {
	q, err := newListQuery(filter)
	if err != nil {
		return nil, err
	}
	column := "x.key"
	if key != "" {
		column = "x.value"
		q.where("x.key = " + q.bind(key))
	}
	q.where("x.run_uid = r.uid AND " + column + " >= " + q.bind(first))
	text := fmt.Sprintf(`SELECT DISTINCT %s FROM %s CROSS JOIN orchestrator_labels x WHERE %s ORDER BY 1 LIMIT %s`,
		column, q.from, q.condition(), q.bind(filter.Limit))
	return database.All(r, database.Column[string], text, q.args...)
}

// Manifest returns a run's manifest, as JSON.
func Manifest(r database.Reader, uid string) (manifest []byte, err error) {
	err = r.Get(`SELECT manifest FROM orchestrator_manifests WHERE run_uid = $1`, uid).Scan(&manifest)
	return manifest, notFound(err)
}

// maxLeadValues bounds how many ranges of an index one list merges.
const maxLeadValues = 8

// listQuery builds SQL in which every value is a bound argument.
type listQuery struct {
	from           string
	createdAt, uid string // the columns that give the order
	record         string
	archived       string // the column that says so
	archivedValues []string
	conditions     []string
	leadValues     []string // the placeholders of the leading label's values
	args           []any
}

func newListQuery(filter Filter) (*listQuery, error) {
	q := &listQuery{from: "orchestrator_runs r", createdAt: "r.created_at", uid: "r.uid", record: "r.record", archived: "r.archived"}
	if q.archivedValues = []string{"FALSE"}; filter.IncludeArchived {
		q.archivedValues = []string{"FALSE", "TRUE"}
	}
	return q, q.filter(filter)
}

func (q *listQuery) condition() string { return q.conditionFor(q.archivedValues, q.leadValues) }

func (q *listQuery) conditionFor(archivedValues, leadValues []string) string {
	conditions := append(slices.Clone(q.conditions), q.archived+" IN ("+strings.Join(archivedValues, ", ")+")")
	if len(leadValues) > 0 {
		conditions = append(conditions, "lead.value IN ("+strings.Join(leadValues, ", ")+")")
	}
	return strings.Join(conditions, " AND ")
}

// ranges returns a condition for each stretch of the index in which the runs are in order: one for each
// of the leading label's values, in and out of the archive.
func (q *listQuery) ranges() (conditions []string) {
	for archived := range slices.Chunk(q.archivedValues, 1) {
		if len(q.leadValues) == 0 {
			conditions = append(conditions, q.conditionFor(archived, nil))
		}
		for value := range slices.Chunk(q.leadValues, 1) {
			conditions = append(conditions, q.conditionFor(archived, value))
		}
	}
	return conditions
}

// page selects positions and records. Each range gives its newest by itself, and only those are sorted.
func (q *listQuery) page(skip, limit int) string {
	const newestFirst = ` ORDER BY 1 DESC, 2 DESC LIMIT `
	from := fmt.Sprintf(`SELECT %s, %s, %s FROM %s WHERE `, q.createdAt, q.uid, q.record, q.from)
	window, ranges := newestFirst+q.bind(limit)+` OFFSET `+q.bind(skip), q.ranges()
	if len(ranges) == 1 {
		return from + ranges[0] + window
	}
	parts, enough := make([]string, len(ranges)), newestFirst+q.bind(skip+limit)
	for i, condition := range ranges {
		parts[i] = `SELECT * FROM (` + from + condition + enough + `) AS part`
	}
	return strings.Join(parts, " UNION ALL ") + window
}

func (q *listQuery) bind(value any) string {
	q.args = append(q.args, value)
	return "$" + strconv.Itoa(len(q.args))
}

func (q *listQuery) where(condition string) { q.conditions = append(q.conditions, condition) }

func (q *listQuery) filter(f Filter) error {
	fewestValuesFirst := func(a, b labels.Requirement) int { return a.Values().Len() - b.Values().Len() }
	for _, requirement := range slices.SortedStableFunc(slices.Values(f.Labels), fewestValuesFirst) {
		if err := q.require(requirement); err != nil {
			return err
		}
	}
	if f.Namespace != "" {
		q.where("r.namespace = " + q.bind(f.Namespace))
	}
	if f.NamePrefix != "" || f.NameContains != "" { // Or PostgreSQL would fetch each row before it looks at the name.
		q.record = "(SELECT record FROM orchestrator_runs WHERE uid = r.uid)"
	}
	const name = "COALESCE(r.archived_name, r.name)"
	if f.NamePrefix != "" {
		q.where("substr(" + name + ", 1, " + q.bind(len(f.NamePrefix)) + ") = " + q.bind(f.NamePrefix))
	}
	if f.NameContains != "" {
		q.where("replace(" + name + ", " + q.bind(f.NameContains) + ", '') <> " + name)
	}
	if f.CreatedAfter != nil {
		q.where(q.createdAt + " > " + q.bind(stampMicros(f.CreatedAfter)))
	}
	if f.FinishedBefore != nil {
		q.where("r.finished_at < " + q.bind(stampMicros(f.FinishedBefore)))
	}
	if f.After != nil {
		q.where(fmt.Sprintf("(%s, %s) < (%s, %s)", q.createdAt, q.uid, q.bind(f.After.CreatedAt), q.bind(f.After.UID)))
	}
	return nil
}

// ErrOperator means that a selector compares a label as a number.
var ErrOperator = errors.New("labels cannot be compared with < or >")

func (q *listQuery) require(requirement labels.Requirement) error {
	operator, values := requirement.Operator(), requirement.Values().List()
	if operator == selection.LessThan || operator == selection.GreaterThan {
		return ErrOperator
	}
	negated := operator == selection.NotEquals || operator == selection.NotIn || operator == selection.DoesNotExist
	if negated && requirement.Key() == spec.LabelCompleted && slices.Equal(values, []string{"true"}) {
		negated, values = false, []string{"false"} // Every run has one or the other, and an index finds this.
	}
	for i, value := range values {
		values[i] = q.bind(value)
	}
	if !negated && len(values) > 0 && len(values) <= maxLeadValues && q.leadValues == nil {
		// The first such label leads: its index has the runs in order, however few they are.
		q.from, q.createdAt, q.uid = "orchestrator_labels lead CROSS JOIN orchestrator_runs r", "lead.created_at", "lead.run_uid"
		q.where("r.uid = lead.run_uid AND lead.key = " + q.bind(requirement.Key()))
		q.archived, q.leadValues = "lead.archived", values
		return nil
	}
	condition := "EXISTS (SELECT 1 FROM orchestrator_labels l WHERE l.run_uid = r.uid AND l.key = " + q.bind(requirement.Key())
	if len(values) > 0 {
		condition += " AND l.value IN (" + strings.Join(values, ", ") + ")"
	}
	if negated {
		condition = "NOT " + condition
	}
	q.where(condition + ")")
	return nil
}
