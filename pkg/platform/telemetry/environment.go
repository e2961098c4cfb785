package telemetry

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
)

// signal is TRACES or METRICS, as the variables' names have it.
type signal string

// target is how a signal is sent. The exporters read the rest of the variables themselves.
type target struct {
	enabled, grpc bool
	// local stands for the default endpoint, on which the exporters would speak TLS against the standard.
	local bool
}

// setting returns the variable that decides an option of the signal's exporter, and its value.
func (s signal) setting(option string) (name, value string) {
	if name = "OTEL_EXPORTER_OTLP_" + string(s) + "_" + option; getenv(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + option
	}
	return name, getenv(name)
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// target sends a signal only if asked to: by an endpoint, or by naming the exporter.
func (s signal) target() (target, error) {
	exporterName := "OTEL_" + string(s) + "_EXPORTER"
	exporter := strings.ToLower(getenv(exporterName))
	endpointName, endpoint := s.setting("ENDPOINT")
	protocolName, protocol := s.setting("PROTOCOL")
	switch {
	case strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && endpoint == "":
		return target{}, nil
	case exporter != "" && exporter != "otlp":
		return target{}, fmt.Errorf("%s is %q, but must be otlp or none", exporterName, exporter)
	case endpoint != "" && !isWebURL(endpoint): // It is not quoted, since it may hold a password.
		return target{}, fmt.Errorf("%s must be a URL such as http://HOST:4318 or https://HOST:4317", endpointName)
	}
	switch protocol = cmp.Or(protocol, "http/protobuf"); protocol {
	case "grpc", "http/protobuf":
		return target{enabled: true, grpc: protocol == "grpc", local: endpoint == ""}, nil
	}
	return target{}, fmt.Errorf("%s is %q, but must be grpc or http/protobuf", protocolName, protocol)
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
}

// connect makes a signal's exporter, if one is asked for and can be made.
func connect[Exporter any](s signal, open func(target) (Exporter, error)) (exporter Exporter, ok bool) {
	to, err := s.target()
	if to.enabled {
		exporter, err = open(to)
	}
	if err != nil {
		slog.Warn("nothing will be sent over OTLP", "signal", strings.ToLower(string(s)), "error", err)
	} else if to.enabled {
		slog.Info("sending over OTLP", "signal", strings.ToLower(string(s)))
	}
	return exporter, to.enabled && err == nil
}

// when gives a list of one option, or of none.
func when[Option any](condition bool, option Option) []Option {
	if condition {
		return []Option{option}
	}
	return nil
}
