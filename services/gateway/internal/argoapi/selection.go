package argoapi

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// selection is the workflows that a list or a watch is about: those of the request that pass the tests.
type selection struct {
	request *landfallv1.ListWorkflowsRequest
	tests   []func(*landfallv1.Workflow) bool
	// name is set if only one is selected.
	name string
}

var fieldRequirement = regexp.MustCompile(`^([\w.]+)(==|!=|=|<|>)(.*)$`)

func parseSelection(r *http.Request) (*selection, error) {
	query := queryOf(r)
	s := &selection{request: &landfallv1.ListWorkflowsRequest{
		Namespace: cmp.Or(r.PathValue("namespace"), query.Get("namespace")), LabelSelector: query.Get("listOptions.labelSelector"),
		CreatedAfter: query.time("createdAfter"), FinishedBefore: query.time("finishedBefore"),
	}}
	if query.err != nil {
		return nil, query.err
	}
	if prefix := query.Get("namePrefix"); prefix != "" {
		s.requireName(prefix, cmp.Or(query.Get("nameFilter"), "Prefix"))
	}
	for requirement := range strings.SplitSeq(query.Get("listOptions.fieldSelector"), ",") {
		if requirement == "" {
			continue
		}
		if parts := fieldRequirement.FindStringSubmatch(requirement); parts == nil || !s.require(parts[1]+parts[2], parts[3], query.Get("nameFilter")) {
			return nil, invalid("listOptions.fieldSelector: cannot use %.80q: compare metadata.name or metadata.namespace "+
				"with = or !=, or spec.startedAt with < or > and a time in RFC 3339", requirement)
		}
	}
	return s, nil
}

// require reports whether it knows the comparison.
func (s *selection) require(comparison, value, nameFilter string) bool {
	at, err := time.Parse(time.RFC3339, value)
	switch strings.Replace(comparison, "==", "=", 1) {
	case "metadata.name=":
		s.requireName(value, nameFilter)
	case "metadata.name!=":
		s.requireName(value, "NotEquals")
	case "metadata.namespace=":
		s.request.Namespace = cmp.Or(s.request.Namespace, value)
		s.tests = append(s.tests, func(w *landfallv1.Workflow) bool { return w.GetNamespace() == value })
	case "metadata.namespace!=":
		s.tests = append(s.tests, func(w *landfallv1.Workflow) bool { return w.GetNamespace() != value })
	case "spec.startedAt>":
		s.tests = append(s.tests, func(w *landfallv1.Workflow) bool { return w.GetStartedAt().AsTime().After(at) })
		return err == nil
	case "spec.startedAt<":
		s.tests = append(s.tests, func(w *landfallv1.Workflow) bool {
			return w.GetStartedAt() != nil && w.GetStartedAt().AsTime().Before(at)
		})
		return err == nil
	case "ext.showRemainingItemCount=":
		s.request.CountRemaining = value == "true"
	default:
		return false
	}
	return true
}

func (s *selection) requireName(name, how string) {
	test := func(other string) bool { return other == name }
	switch how {
	case "Prefix":
		s.request.NamePrefix, test = name, func(other string) bool { return strings.HasPrefix(other, name) }
	case "Contains":
		s.request.NameContains, test = name, func(other string) bool { return strings.Contains(other, name) }
	case "NotEquals":
		test = func(other string) bool { return other != name }
	default:
		s.request.NamePrefix, s.name = name, name
	}
	s.tests = append(s.tests, func(w *landfallv1.Workflow) bool { return test(w.GetName()) })
}

func (s *selection) matches(workflow *landfallv1.Workflow) bool {
	return !slices.ContainsFunc(s.tests, func(test func(*landfallv1.Workflow) bool) bool { return !test(workflow) })
}
