//go:build unix

package telemetry_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	alertsFile    = "../../deploy/monitoring/alerts.yaml"
	dashboardFile = "../../deploy/monitoring/dashboard.json"
	manualFile    = "../../docs/operate/observability.md"
)

// scraped is an installation, and the metrics port of each of its services.
type scraped struct {
	*harness.Landfall

	ports map[string]string
}

func (s scraped) page(t *testing.T, service string) string {
	request, err := http.NewRequestWithContext(harness.Context(t), http.MethodGet, "http://"+s.ports[service]+"/metrics", nil)
	harness.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Check(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	return string(page)
}

// await waits for a series to have a value that fits.
func (s scraped) await(t *testing.T, service, series string, fits func(float64) bool) {
	t.Helper()
	sample := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`)
	var found []string
	defer func() {
		if t.Failed() {
			t.Logf("the last sample of %s: %q", series, found)
		}
	}()
	harness.Await(t, series, func() bool {
		if found = sample.FindStringSubmatch(s.page(t, service)); found == nil {
			return false
		}
		value, err := strconv.ParseFloat(found[1], 64)
		return err == nil && fits(value)
	})
}

func is(want float64) func(float64) bool { return func(got float64) bool { return got == want } }

func positive(got float64) bool { return got > 0 }

func TestMetricsFollowTheWorkAndAreAllThatTheFilesName(t *testing.T) {
	otlp, s := receiveGRPC(t), scraped{ports: map[string]string{}}
	s.Landfall = harness.StartLocalServices(t, func(service string) []string {
		s.ports[service] = rpctest.FreeAddress(t)
		return []string{"--metrics-listen", s.ports[service]}
	})
	s.followOutage(t)
	s.followWorkflows(t)
	s.CLI(t, "cron", "create", "testdata/cron.yaml")
	s.await(t, "scheduler", "landfall_cron_lateness_seconds_count", positive)

	var pages []string
	for _, service := range harness.Services {
		pages = append(pages, s.page(t, service))
	}
	all := strings.Join(pages, "")
	checkNames(t, all)
	checkLabels(t, all)
	families := slices.Compact(slices.Sorted(slices.Values(matches(`(?m)^# TYPE (landfall_\w+)`, all))))
	harness.Await(t, "the same metrics over OTLP", func() bool { return len(otlp.metricNames()) == len(families) })
	t.Run("promtool", func(t *testing.T) {
		for _, page := range pages {
			promtool(t, page, "check", "metrics")
		}
	})
}

func (s scraped) followOutage(t *testing.T) {
	s.Process("pod-manager").Stop(t)
	name := s.Submit(t, readFile(t, "testdata/two-steps.yaml"))
	s.await(t, "orchestrator", `landfall_outbox_messages{outbox="orchestrator_outbox"}`, is(1))
	s.await(t, "orchestrator", `landfall_outbox_oldest_seconds{outbox="orchestrator_outbox"}`, positive)
	s.await(t, "orchestrator", `landfall_attempts_open{phase="pending"}`, is(1))
	s.await(t, "orchestrator", `landfall_wait_oldest_seconds{reason="launch"}`, positive)
	s.Process("pod-manager").Start(t)
	s.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	s.await(t, "orchestrator", `landfall_workflows_ended_total{cause="none",phase="succeeded"}`, is(1))
	s.await(t, "orchestrator", `landfall_wait_oldest_seconds{reason="launch"}`, is(0))
	s.await(t, "orchestrator", `landfall_outbox_oldest_seconds{outbox="orchestrator_outbox"}`, is(0))
}

func (s scraped) followWorkflows(t *testing.T) {
	name := s.Submit(t, readFile(t, "testdata/paused.yaml"))
	s.await(t, "orchestrator", `landfall_waits_open{reason="suspended"}`, is(1))
	s.Process("orchestrator").Restart(t) // What is open is known from the database.
	s.await(t, "orchestrator", `landfall_workflows_open{phase="running"}`, is(1))
	s.await(t, "orchestrator", `landfall_wait_oldest_seconds{reason="suspended"}`, positive)
	s.CLI(t, "resume", name)
	s.await(t, "orchestrator", `landfall_workflow_duration_seconds_count{phase="failed"}`, is(1))
	s.await(t, "orchestrator", `landfall_workflows_open{phase="running"}`, is(0))
	s.await(t, "collector", `landfall_attempts_ended_total{cause="exit_code"}`, is(1))
	s.await(t, "gateway", `landfall_api_calls_total{code="OK",method="ResumeWorkflow"}`, is(1))
	// Of the four pods, only one follows straight from another's end.
	s.await(t, "pod-manager", "landfall_handover_duration_seconds_count", is(1))
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// checkNames also requires the labels' values that a query selects, where all of those are always there.
func checkNames(t *testing.T, page string) {
	families := matches(`(?m)^# TYPE (landfall_\w+)`, page)
	served := append(matches(`(?m)^(landfall_\w+)`, page), families...)
	for _, file := range []string{alertsFile, dashboardFile, manualFile} {
		text := readFile(t, file)
		named := matches(`\b(landfall_\w+)`, text)
		for _, name := range named {
			if !slices.Contains(served, name) {
				t.Errorf("%s names %s, which no service has", file, name)
			}
		}
		for _, name := range families {
			if file != alertsFile && !slices.Contains(named, name) && !slices.Contains(named, name+"_bucket") {
				t.Errorf("%s leaves %s out", file, name)
			}
		}
		for _, match := range regexp.MustCompile(`(landfall_\w+)\{(cause|reason|fate|phase)[=!]+~?\\?"([\w|]+)`).FindAllStringSubmatch(text, -1) {
			for value := range strings.SplitSeq(match[3], "|") {
				if !regexp.MustCompile(match[1] + `\{.*` + match[2] + `="` + value + `"`).MatchString(page) {
					t.Errorf("%s: %s has no %s %q", file, match[1], match[2], value)
				}
			}
		}
	}
}

func checkLabels(t *testing.T, page string) {
	bounded := []string{"phase", "cause", "reason", "fate", "outbox", "method", "code", "le"}
	for _, labels := range matches(`(?m)^landfall_\w+(\{.*\})`, page) {
		for _, label := range matches(`[{,](\w+)="`, labels) {
			if !slices.Contains(bounded, label) {
				t.Fatalf("is the label %s bounded? Then list it here", label)
			}
		}
	}
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil {
		harness.Missing(t, "there is no promtool: run make test-telemetry")
	}
	command := exec.CommandContext(harness.Context(t), "promtool", args...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", command, err, output)
	}
}

func TestAlertsFireOnlyWhenTheyShould(t *testing.T) {
	promtool(t, "", "check", "rules", alertsFile)
	promtool(t, "", "test", "rules", "testdata/alerts.yaml")
}

func TestDashboardsQueriesAreValid(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	harness.Check(t, json.Unmarshal([]byte(readFile(t, dashboardFile)), &dashboard))
	rules := []byte("groups:\n- name: dashboard\n  rules:\n")
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			rules = fmt.Appendf(rules, "  - {record: panel%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	if !strings.Contains(string(rules), "landfall_") {
		t.Fatal("found no query")
	}
	file := filepath.Join(t.TempDir(), "rules.yaml")
	harness.Check(t, os.WriteFile(file, rules, 0o600))
	promtool(t, "", "check", "rules", file)
}
