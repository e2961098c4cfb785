package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/durationpb"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Memo is a success to remember.
type Memo struct {
	Cache, Key string
	// Outputs is what the answer to a later question about the key must be.
	Outputs string
}

var memoKey = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9]{0,252}$`)

// recall ends a node with the outputs of an earlier one that had the same key, and reports whether
// there was one.
func (r *Run) recall(n *node, declared *spec.Memoize) (bool, error) {
	if declared == nil || n.Memoization != nil {
		return false, nil
	}
	key, err := r.memoKeyOf(n, declared)
	if err != nil {
		return false, err
	}
	document, err := r.oracle(n)(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Memo{Memo: key}})
	if err != nil && !errors.Is(err, errAbsent) {
		return false, err
	}
	n.Memoization = &landfallv1.Memoization{Cache: key.Cache, Key: key.Key, Hit: err == nil}
	if !n.Memoization.Hit {
		return false, nil
	}
	if n.Outputs, err = parseValues([]byte(document)); err != nil {
		return false, fmt.Errorf("memoize: %w", err)
	}
	n.RerunReason = ""
	r.end(n, success)
	return true, nil
}

// memoKeyOf keeps to a key that has been asked about, since one with a random part would be a new
// question each time.
func (r *Run) memoKeyOf(n *node, declared *spec.Memoize) (*orchestratorv1.MemoKey, error) {
	for _, lookup := range n.record.LookupList.GetLookups() {
		if key := lookup.Question.GetMemo(); key != nil {
			return key, nil
		}
	}
	return resolveMemoKey(declared, r.templateScope(n))
}

func resolveMemoKey(declared *spec.Memoize, scope expression.Scope) (*orchestratorv1.MemoKey, error) {
	memoize, err := expression.SubstituteAll(declared, "memoize", scope)
	if err != nil {
		return nil, err
	}
	if !memoKey.MatchString(memoize.Key) {
		return nil, fmt.Errorf("memoize.key: %.100q must be up to 253 letters, digits and '-'", memoize.Key)
	}
	key := &orchestratorv1.MemoKey{Key: memoize.Key}
	if memoize.Cache != nil && memoize.Cache.ConfigMap != nil {
		key.Cache = memoize.Cache.ConfigMap.Name
	}
	if len(validation.IsDNS1123Subdomain(key.Cache)) > 0 {
		return nil, fmt.Errorf("memoize.cache.configMap.name: %.100q is not a ConfigMap's name", key.Cache)
	}
	if memoize.MaxAge != "" {
		maxAge, err := optionalDuration("memoize.maxAge", memoize.MaxAge)
		key.MaxAge = durationpb.New(maxAge)
		return key, err
	}
	return key, nil
}

// memorize follows the end of a node.
func (r *Run) memorize(n *node) {
	if memo := n.Memoization; memo != nil && !memo.Hit && n.Phase == succeeded {
		r.changes.Memos = append(r.changes.Memos, Memo{memo.Cache, memo.Key, string(printValues(n.Outputs))})
	}
}

// printValues cannot fail, since a record's text is valid UTF-8.
func printValues(values *landfallv1.Values) []byte {
	document, err := protojson.Marshal(cmp.Or(values, &landfallv1.Values{}))
	if err != nil {
		panic(err)
	}
	return document
}

func parseValues(document []byte) (*landfallv1.Values, error) {
	values := &landfallv1.Values{}
	return values, protojson.Unmarshal(document, values)
}
