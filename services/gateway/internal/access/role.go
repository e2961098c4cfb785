package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// everywhere, as a grant's namespace, also covers what has no namespace.
const everywhere = "*"

var roles = map[string]func(Permission) bool{
	"viewer":    func(p Permission) bool { return p.Verb.Reads() },
	"submitter": func(p Permission) bool { return p.Verb.Reads() || p.Resource == Workflows },
	"admin":     func(Permission) bool { return true },
}

// Grant gives a role in some namespaces.
type Grant struct {
	Role       string   `json:"role"`
	Namespaces []string `json:"namespaces"`
}

func (g Grant) check() error {
	if roles[g.Role] == nil {
		return fmt.Errorf("role: is %q, but must be viewer, submitter or admin", g.Role)
	}
	if len(g.Namespaces) == 0 {
		return errors.New(`namespaces: name some, or "*" for the whole cluster`)
	}
	for _, namespace := range g.Namespaces {
		if namespace != everywhere && len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf(`namespaces: %q is neither a namespace's name nor "*"`, namespace)
		}
	}
	return nil
}

func (g Grant) covers(permission Permission) bool {
	return roles[g.Role](permission) && (slices.Contains(g.Namespaces, everywhere) || slices.Contains(g.Namespaces, permission.Namespace))
}

func namespacesOf(grants []Grant) (namespaces []string) {
	for _, grant := range grants {
		namespaces = append(namespaces, grant.Namespaces...)
	}
	if slices.Contains(namespaces, everywhere) {
		return nil
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

func granted(user *landfallv1.User, grants []Grant) *Principal {
	return &Principal{User: user, Namespaces: namespacesOf(grants), May: func(_ context.Context, permission Permission) (bool, error) {
		return slices.ContainsFunc(grants, func(g Grant) bool { return g.covers(permission) }), nil
	}}
}
