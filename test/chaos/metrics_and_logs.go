package chaos

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

var (
	repairsSample = regexp.MustCompile(`(?m)^landfall_sweep_repairs_total (\S+)$`)
	injectedFault = regexp.MustCompile(`msg="injected a fault" point=(\S+)`)
)

// checkRepairMetric asks the processes that are alive. checkLogs covers those that were killed.
func checkRepairMetric(t *testing.T, s *suite) {
	samples := 0
	for _, server := range s.servers {
		if sample := repairsSample.FindStringSubmatch(scrape(t, server)); sample != nil {
			if samples++; sample[1] != "0" {
				s.find(needsNoRepair, nil, "%s counts %s", server.name, sample[1])
			}
		}
	}
	if samples == 0 {
		s.find(needsNoRepair, nil, "no server has the metric")
	}
	audited, err := rows(`SELECT uid FROM orchestrator_runs WHERE audited_revision > 0`)(t.Context(), s.installation)
	harness.Check(t, err)
	s.count("workflows audited by the sweep", len(audited))
}

func scrape(t *testing.T, s *server) string {
	request, err := http.NewRequestWithContext(harness.Context(t), http.MethodGet, "http://"+s.metrics+"/metrics", nil)
	harness.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Check(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	return string(page)
}

// checkLogs reads what every process of every server logged.
func checkLogs(s *suite) {
	for _, server := range s.servers {
		for line := range strings.Lines(server.logged()) {
			switch injected := injectedFault.FindStringSubmatch(line); {
			case injected != nil:
				s.count("faults: "+injected[1], 1)
			case strings.Contains(line, "the sweep is repairing"):
				s.find(needsNoRepair, nil, "%s: %s", server.name, line)
			case strings.Contains(line, "level=ERROR"), strings.HasPrefix(line, "panic:"), strings.HasPrefix(line, "fatal error:"):
				s.find(logsNoError, nil, "%s: %s", server.name, line)
			}
		}
	}
}
