package server

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

func TestTheSafestRuntimeIsChosenAndNoneUnconfinedWithoutConsent(t *testing.T) {
	no := errors.New("no")
	for _, c := range []struct {
		runtime                      string
		engine, confinement, consent error
		want                         string
	}{
		{AutoRuntime, nil, nil, nil, "(--runtime docker)"},
		{AutoRuntime, containers.ErrNoEngine, nil, nil, "(--runtime confined)"},
		{AutoRuntime, no, nil, nil, "(--runtime confined). The container engine cannot be used"},
		{AutoRuntime, containers.ErrNoEngine, no, nil, "(--runtime process)"},
		{AutoRuntime, containers.ErrNoEngine, no, no, "pass --runtime process"},
		{ConfinedRuntime, nil, nil, nil, "(--runtime confined)"},
		{ConfinedRuntime, nil, no, nil, "steps cannot be confined"},
		{ProcessRuntime, nil, nil, no, "(--runtime process)"},
	} {
		chosen, err := machine{
			findEngine:      func(context.Context) error { return c.engine },
			findConfinement: func() (podmanager.Confinement, error) { return podmanager.Landlock, c.confinement },
			consent:         func(context.Context, string) error { return c.consent },
		}.choose(t.Context(), c.runtime)
		got := chosen.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
