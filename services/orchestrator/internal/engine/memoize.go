package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"google.golang.org/protobuf/types/known/durationpb"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// useMemoized ends a node with the outputs of an earlier one that had the same key, and reports whether
// there was one.
func (r *Run) useMemoized(n *tree.Node) (hit bool, err error) {
	declared := n.Template().Memoize
	if declared == nil || n.Memoization != nil {
		return false, nil
	}
	// A key that has been asked about is kept, since one with a random part would be a new question each time.
	var key *orchestratorv1.MemoKey
	for _, asked := range n.Record.LookupList.GetLookups() {
		key = cmp.Or(key, asked.Question.GetMemo())
	}
	if key == nil {
		if key, err = MemoKeyOf(declared, r.scopes.Template(n)); err != nil {
			return false, err
		}
	}
	document, err := r.lookUpFor(n)(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Memo{Memo: key}})
	if err != nil && !errors.Is(err, lookup.ErrAbsent) {
		return false, err
	}
	n.Memoization = &landfallv1.Memoization{Cache: key.Cache, Key: key.Key, Hit: err == nil}
	if !n.Memoization.Hit {
		return false, nil
	}
	if n.Outputs, err = values.Unmarshal([]byte(document)); err != nil {
		return false, fmt.Errorf("memoize: %w", err)
	}
	n.RerunReason = ""
	r.end(n, status.Success)
	return true, nil
}

var validMemoKey = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9]{0,252}$`)

// MemoKeyOf works out and checks the key under which a template is memoized.
func MemoKeyOf(declared *spec.Memoize, scope expression.Scope) (*orchestratorv1.MemoKey, error) {
	memoize, err := expression.SubstituteAll(declared, "memoize", scope)
	if err != nil {
		return nil, err
	}
	if !validMemoKey.MatchString(memoize.Key) {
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
		maxAge, err := values.Duration("memoize.maxAge", memoize.MaxAge)
		key.MaxAge = durationpb.New(maxAge)
		return key, err
	}
	return key, nil
}
