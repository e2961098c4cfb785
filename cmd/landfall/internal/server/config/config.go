// Package config reads the --config file, in Landfall's own form or as Argo's controller has it.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"

	strictjson "sigs.k8s.io/json"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/services/gateway"
	"github.com/landfall-workflows/landfall/services/intake"
	"github.com/landfall-workflows/landfall/services/orchestrator"
	"github.com/landfall-workflows/landfall/services/podmanager"
	"github.com/landfall-workflows/landfall/services/scheduler"
)

// File is the --config file: the keys of all services, side by side. Every process reads the
// whole file, so a misspelt key is refused wherever it is.
type File struct {
	OrchestratorConfig
	PodManagerConfig
	CollectorConfig
	SchedulerConfig
	GatewayConfig
	IntakeConfig

	// ignored are the keys that only Argo has a use for.
	ignored []ignoredKey
}

type ignoredKey struct{ key, reason string }

// These name the fields that [File] embeds.
type (
	OrchestratorConfig = orchestrator.Config
	PodManagerConfig   = podmanager.Config
	CollectorConfig    = collector.Config
	SchedulerConfig    = scheduler.Config
	GatewayConfig      = gateway.Config
	IntakeConfig       = intake.Config
)

// Load reads a file, and warns of the keys that it ignores. No path gives the defaults.
func Load(path string) (File, error) {
	if path == "" {
		return File{}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return File{}, fmt.Errorf("read the config: %w", err)
	}
	c, err := parse(text)
	if err != nil {
		return File{}, fmt.Errorf("the config %s: %w", path, err)
	}
	for _, ignored := range c.ignored {
		slog.Warn("a key of the config is for Argo, and has no effect", "key", ignored.key, "because", ignored.reason)
	}
	return c, nil
}

// parse reports every error. It decodes key by key, since the error of a duration or a
// quantity does not say whose it is.
func parse(text []byte) (c File, err error) {
	values, err := parseSettings(text)
	if err == nil {
		values, c.ignored, err = fromArgo(values)
	}
	if err != nil {
		return c, err
	}
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(values)) {
		keyErr := c.set(key, values[key])
		if inner, quoted := unquote(values[key]); keyErr != nil && quoted {
			keyErr = c.set(key, inner)
		}
		errs = append(errs, keyErr)
	}
	c.dropArgoExecutor()
	return c, errors.Join(append(errs, checkDefaults(c.WorkflowDefaults), c.checkIntake())...)
}

// checkIntake keeps the intake from starting workflows whose pods could not be made.
func (c *File) checkIntake() error {
	if c.Intake == nil {
		return nil
	}
	if err := c.Intake.Validate(); err != nil {
		return fmt.Errorf("intake.%w", err)
	}
	if c.Namespace != "" && !slices.Equal(c.Intake.Namespaces, []string{c.Namespace}) {
		return fmt.Errorf("intake.namespaces: must be [%s], since `namespace` confines pods to that", c.Namespace)
	}
	return nil
}

func checkDefaults(defaults *spec.Workflow) error {
	if defaults == nil {
		return nil
	}
	problems := slices.DeleteFunc(definition.CheckDefaults(*defaults), func(p spec.Problem) bool { return p.Warning })
	for i := range problems {
		problems[i].Field = "workflowDefaults." + problems[i].Field
	}
	if len(problems) == 0 {
		return nil
	}
	return problems
}

func (c *File) set(key string, value json.RawMessage) error {
	document, err := json.Marshal(map[string]json.RawMessage{key: value})
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	unknown, err := strictjson.UnmarshalStrict(document, c)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return errors.Join(unknown...)
}
