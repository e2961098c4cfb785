package server

import (
	"testing"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/config"
	"github.com/landfall-workflows/landfall/services/intake"
)

func TestOnlyAWholeServerRunsTheIntakeUnasked(t *testing.T) {
	wanted := config.File{IntakeConfig: intake.Config{Intake: &intake.Settings{}}}
	for name, c := range map[string]struct {
		options Options
		config  config.File
		want    bool
	}{
		"a whole server":     {Options{Services: Services}, wanted, true},
		"with no such key":   {Options{Services: Services}, config.File{}, false},
		"one service":        {Options{Services: []Service{Gateway}}, wanted, false},
		"the command to run": {Options{Services: Services, temporary: true}, wanted, false},
	} {
		if got := c.options.withIntake(c.config).runs(Intake); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestPortsOpenForTheIntakeOnlyIfThereIsOneElsewhere(t *testing.T) {
	options := Options{Services: []Service{Gateway, Orchestrator, Scheduler}}
	if got := options.withIntake(config.File{}).peerListenAddresses(); len(got) != 1 {
		t.Errorf("with no intake, got %q, want the orchestrator's alone", got)
	}
	if got := options.withIntake(config.File{IntakeConfig: intake.Config{Intake: &intake.Settings{}}}).peerListenAddresses(); len(got) != 2 {
		t.Errorf("with one, got %q, want the scheduler's too", got)
	}
}
