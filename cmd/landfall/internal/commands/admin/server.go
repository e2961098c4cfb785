package admin

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
)

type serverCommand struct {
	options   server.Options
	logLevel  string
	logFormat string
}

func newServerCommand() *cobra.Command {
	c := &serverCommand{options: server.Options{PeerAddresses: map[server.Service]string{}}}
	cmd := &cobra.Command{
		Use:   "server [SERVICE...]",
		Short: "Run Landfall's services",
		Long: `Run all services, or those named: orchestrator, pod-manager, collector, scheduler, gateway and intake.
The intake is among "all" only if the config has the key of that name.

Processes on one machine find each other with no flags, and share the database in --data-dir.
SIGTERM or Ctrl-C stops the services; steps go on running, and report once the services are back.`,
		Example: `  landfall server
  landfall server --runtime kubernetes --collector-listen 0.0.0.0:2745 --executor-image REGISTRY/landfall/executor:TAG
  landfall server gateway --orchestrator-address 10.0.0.1:2747,10.0.0.2:2747`,
		RunE: c.run,
	}
	for _, service := range server.AllServices {
		cmd.ValidArgs = append(cmd.ValidArgs, string(service))
	}
	c.addFlags(cmd.Flags())
	c.addNetworkFlags(cmd.Flags())
	return cmd
}

func (c *serverCommand) addFlags(flags *pflag.FlagSet) {
	o := &c.options
	o.AddFlags(flags, server.KubernetesRuntime)
	flags.StringVar(&o.ExecutorImage, "executor-image", "", "the `IMAGE` that brings the executor into pods (default landfall/executor:VERSION)")
	addStateFlags(flags, o)
	flags.DurationVar(&o.ShutdownDelay, "shutdown-delay", 0, "how long to go on serving after SIGTERM, while /readyz fails")
	flags.StringVar(&o.ConfigFile, "config", "", "take settings from this YAML `FILE`")
	flags.StringVar(&c.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&c.logFormat, "log-format", "text", "text or json")
}

func (c *serverCommand) addNetworkFlags(flags *pflag.FlagSet) {
	o := &c.options
	flags.StringVar(&o.Listen, "listen", client.DefaultAddress, "the `HOST:PORT` for clients, gRPC and HTTP/JSON alike")
	flags.StringVar(&o.CollectorListen, "collector-listen", "127.0.0.1:0", "the `HOST:PORT` for executors; port 0 is a free one, remembered in --data-dir")
	flags.StringVar(&o.CollectorAdvertise, "collector-advertise", "", "the `HOST[:PORT]` that executors connect to (default worked out from --collector-listen)")
	flags.StringVar(&o.MetricsListen, "metrics-listen", "", "serve /metrics for Prometheus on this `HOST:PORT` (default off)")
	flags.StringVar(&o.HealthListen, "health-listen", "", "serve /livez and /readyz on this `HOST:PORT` (default off)")
	flags.StringVar(&o.PeerListen, "peer-listen", "", "the `HOST:PORT` for services in other processes (default each service's own default address)")
	flags.StringVar(&o.TLSDir, "tls-dir", "", "the `DIR` with the services' ca.crt, tls.crt and tls.key (default those of a certificate authority kept in --data-dir)")
	flags.StringVar(&o.TLSSecrets, "tls-secrets", "", "in place of --tls-dir, make and renew the certificates in Kubernetes Secrets, for the installation `NAMESPACE/NAME`")
	flags.StringVar(&o.APITLSDir, "api-tls-dir", "", "the `DIR` with the tls.crt and tls.key to show clients (default the services' own, off loopback)")
	flags.BoolVar(&o.InsecureNoAuth, "insecure-no-auth", false, "let --listen be off loopback with no authentication, so that whoever reaches it can run commands")
	for _, peer := range server.Peers {
		help := fmt.Sprintf("the %s's replicas, as `HOST:PORT,...`, if it is not in this process (default %s)", peer.Service, peer.DefaultAddress)
		flags.Func(string(peer.Service)+"-address", help, func(addresses string) error {
			o.PeerAddresses[peer.Service] = addresses
			return nil
		})
	}
}

func (c *serverCommand) run(cmd *cobra.Command, names []string) (err error) {
	if c.options.Services, err = server.ParseServices(names); err != nil {
		return usage.Wrap(err)
	}
	if err := c.options.Validate(); err != nil {
		return usage.Wrap(err)
	}
	if err := checkDatabase(c.options); err != nil {
		return err
	}
	logger, err := c.logger(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	slog.SetDefault(logger)
	klog.SetSlogLogger(logger)

	ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer release()
	context.AfterFunc(ctx, release) // A second signal ends the process at once.
	s, err := server.New(ctx, c.options)
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

func (c *serverCommand) logger(out io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(c.logLevel)) != nil {
		return nil, usage.Errorf("--log-level is %q, but must be debug, info, warn or error", c.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch c.logFormat {
	case "text":
		return slog.New(tracing.LogHandler{Handler: slog.NewTextHandler(out, options)}), nil
	case "json":
		return slog.New(tracing.LogHandler{Handler: slog.NewJSONHandler(out, options)}), nil
	}
	return nil, usage.Errorf("--log-format is %q, but must be text or json", c.logFormat)
}

const databaseVariable = "LANDFALL_DATABASE"

// addStateFlags adds the flags that say where a server keeps its state.
func addStateFlags(flags *pflag.FlagSet, o *server.Options) {
	flags.StringVar(&o.DataDir, "data-dir", defaultDataDir(), "the `DIR` for Landfall's state")
	flags.StringVar(&o.Database, "database", "", "a postgres:// `URL`, or an SQLite file (default $LANDFALL_DATABASE, else landfall.db in --data-dir)")
	// Not as the flag's default, which the help would show with its password.
	o.Database = os.Getenv(databaseVariable)
}

// checkDatabase refuses what an empty Secret gives, or each replica would quietly start a database of its own.
func checkDatabase(o server.Options) error {
	if _, set := os.LookupEnv(databaseVariable); set && o.Database == "" {
		return usage.Errorf("%s is set but empty: give it a postgres:// URL, or unset it for SQLite", databaseVariable)
	}
	return nil
}

func defaultDataDir() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".landfall")
}
