package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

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

// config is the --config file: the keys of all services, side by side. Every process reads the
// whole file, so a misspelt key is refused wherever it is.
type config struct {
	orchestratorConfig
	podManagerConfig
	collectorConfig
	schedulerConfig
	gatewayConfig
	intakeConfig

	// passedOver names the keys that are for Argo alone, each with the reason.
	passedOver []string
}

type (
	orchestratorConfig = orchestrator.Config
	podManagerConfig   = podmanager.Config
	collectorConfig    = collector.Config
	schedulerConfig    = scheduler.Config
	gatewayConfig      = gateway.Config
	intakeConfig       = intake.Config
)

func loadConfig(path string) (config, error) {
	if path == "" {
		return config{}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return config{}, fmt.Errorf("read the config: %w", err)
	}
	c, err := parseConfig(text)
	if err != nil {
		return config{}, fmt.Errorf("the config %s: %w", path, err)
	}
	for _, note := range c.passedOver {
		key, reason, _ := strings.Cut(note, ": ")
		slog.Warn("a key of the config is for Argo, and has no effect", "key", key, "because", reason)
	}
	return c, nil
}

// parseConfig reports every fault. It decodes key by key, since the error of a duration or a
// quantity does not say whose it is.
func parseConfig(text []byte) (c config, err error) {
	values, err := parseSettings(text)
	if err == nil {
		values, c.passedOver, err = fromArgo(values)
	}
	if err != nil {
		return c, err
	}
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fault := c.set(key, values[key])
		if inner, quoted := unquote(values[key]); fault != nil && quoted {
			fault = c.set(key, inner)
		}
		faults = append(faults, fault)
	}
	c.dropArgoExecutor()
	return c, errors.Join(append(faults, checkDefaults(c.WorkflowDefaults), c.checkIntake())...)
}

// checkIntake keeps the intake from starting workflows whose pods could not be made.
func (c *config) checkIntake() error {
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

func (c *config) set(key string, value json.RawMessage) error {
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
