package telemetry

import (
	"os"
	"strings"
	"testing"
)

func TestVariablesDecideWhatIsSent(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://receiver.test:4318 "
	overHTTP, overGRPC := target{enabled: true}, target{enabled: true, grpc: true}
	for _, c := range []struct {
		variables       string
		traces, metrics target
		// blamed is the variable that the error about traces names.
		blamed string
	}{
		{variables: ""},
		{variables: "OTEL_SERVICE_NAME=x OTEL_EXPORTER_OTLP_PROTOCOL=grpc"},
		{variables: endpoint + "OTEL_SDK_DISABLED=TRUE"},
		{variables: endpoint, traces: overHTTP, metrics: overHTTP},
		{variables: endpoint + "OTEL_METRICS_EXPORTER=none", traces: overHTTP},
		{variables: "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=https://receiver.test/in", metrics: overHTTP},
		{variables: "OTEL_TRACES_EXPORTER=otlp", traces: target{enabled: true, local: true}},
		{variables: endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_METRICS_PROTOCOL=http/protobuf", traces: overGRPC, metrics: overHTTP},
		{variables: endpoint + "OTEL_TRACES_EXPORTER=zipkin", metrics: overHTTP, blamed: "OTEL_TRACES_EXPORTER"},
		{variables: endpoint + "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=udp", metrics: overHTTP, blamed: "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"},
		{variables: "OTEL_EXPORTER_OTLP_ENDPOINT=receiver.test:4317", blamed: "OTEL_EXPORTER_OTLP_ENDPOINT"},
	} {
		t.Run(c.variables, func(t *testing.T) {
			setOnly(t, c.variables)
			traces, err := signal("TRACES").target()
			if metrics, _ := signal("METRICS").target(); traces != c.traces || metrics != c.metrics {
				t.Errorf("traces go to %+v, and metrics to %+v", traces, metrics)
			}
			if (err != nil) != (c.blamed != "") || err != nil && !strings.HasPrefix(err.Error(), c.blamed+" ") {
				t.Errorf("got the error %v, want one about %q", err, c.blamed)
			}
		})
	}
}

func TestNothingIsInstalledUnlessAskedFor(t *testing.T) {
	setOnly(t, "")
	started, err := Start(t.Context(), false)
	if err != nil || len(started.shutdowns) > 0 {
		t.Errorf("got %+v and %v", started, err)
	}
}

// setOnly leaves no OTEL_* variable but those in a list.
func setOnly(t *testing.T, variables string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}
