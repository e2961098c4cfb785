package browser_test

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	"github.com/landfall-workflows/landfall/test/harness"
)

var quietFor = flag.Duration("proxy.quiet", 0, "how long a step is quiet behind an nginx with its default timeouts, such as 75s")

// proxied is a Landfall with TLS, behind an nginx that ends TLS.
type proxied struct {
	*server

	nginx   *harness.Nginx
	address string
	// gates is the directory in which a file lets the step print its line of that name.
	gates string
}

// keepHost is what ingress-nginx does.
const keepHost = "proxy_set_header Host $http_host;"

// front has the routes of the chart's Ingress, and more settings. Without keepHost it names the Host only in X-Forwarded-Host.
func front(address, settings string) string {
	return fmt.Sprintf(`server {
    listen %s ssl http2;
    proxy_set_header X-Forwarded-Host $http_host;
    location /landfall.v1. { grpc_pass grpcs://BACKEND; }
    location / { proxy_pass https://BACKEND; }
    %s
  }`, address, settings)
}

// startProxied takes nginx's server blocks, in which BACKEND stands for Landfall's address.
func startProxied(t *testing.T, address, config, servers string) *proxied {
	if _, err := exec.LookPath("chromium"); err != nil {
		harness.Missing(t, "there is no chromium on PATH: install Debian's package of that name")
	}
	backend, process := harness.StartLocalWith(t, "--config", writeFile(t, "config.yaml", config), "--api-tls-dir", harness.TLSDir(t))
	s := &server{Process: process, t: t, url: "https://" + strings.Replace(address, "127.0.0.1", "localhost", 1)}
	return &proxied{s, harness.StartNginx(t, address, strings.ReplaceAll(servers, "BACKEND", backend)), address, t.TempDir()}
}

func (s *proxied) cli(args ...string) *exec.Cmd {
	command := exec.CommandContext(harness.Context(s.t), harness.Binary(s.t), args...)
	command.Env = append(os.Environ(), "LANDFALL_SERVER="+s.address, "LANDFALL_CA_FILE="+s.nginx.CAFile, "LANDFALL_TOKEN=submitter", "LANDFALL_NAMESPACE=harbour")
	return command
}

// follower is a command that runs until the workflow ends.
type follower struct {
	*exec.Cmd

	stdout, stderr string
	done           chan error
}

func (s *proxied) follow(args ...string) *follower {
	dir := s.t.TempDir()
	f := &follower{s.cli(args...), filepath.Join(dir, "out"), filepath.Join(dir, "err"), make(chan error, 1)}
	for path, output := range map[string]*io.Writer{f.stdout: &f.Stdout, f.stderr: &f.Stderr} {
		file, err := os.Create(path)
		harness.Check(s.t, err)
		defer file.Close()
		*output = file
	}
	harness.Check(s.t, f.Start())
	go func() { f.done <- f.Wait() }()
	return f
}

func read(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	harness.Check(t, err)
	return string(text)
}

// audience is all that follow one workflow through the proxy.
type audience struct {
	*proxied

	page              *page
	logs, wait, watch *follower
}

func (s *proxied) startAudience() *audience {
	harness.Output(s.t, s.cli("submit", writeFile(s.t, "gated.yaml", strings.Replace(testdata(s.t, "gated.yaml"), "GATES", s.gates, 1))))
	a := &audience{s, s.open("/ui/workflows/harbour/gated?view=logs"), s.follow("logs", "-f", "gated"), s.follow("wait", "gated"), s.follow("watch", "gated")}
	a.page.signIn("submitter")
	return a
}

// print has the step print a line, and waits until all have seen it.
func (a *audience) print(word string) {
	a.t.Helper()
	harness.Check(a.t, os.WriteFile(filepath.Join(a.gates, word), nil, 0o600))
	line := "the " + word + " line"
	harness.Await(a.t, "the CLI to show "+line, func() bool {
		ended := len(a.logs.done) > 0
		shown := strings.Contains(read(a.t, a.logs.stdout), line)
		if ended && !shown {
			a.t.Fatalf("logs -f ended before %s: %s", line, read(a.t, a.logs.stderr))
		}
		return shown
	})
	a.page.see(".log", line)
}

func (a *audience) checkEnd() {
	a.t.Helper()
	a.print("last")
	for _, f := range []*follower{a.logs, a.wait, a.watch} {
		if err := <-f.done; err != nil {
			a.t.Errorf("%s: %v\n%s", f.Args[1], err, read(a.t, f.stderr))
		}
	}
	a.page.seeStatus("Succeeded")
	a.page.count(".log > div", 4)
	if got := read(a.t, a.logs.stdout); strings.Count(got, " line\n") != 4 {
		a.t.Errorf("want each line once, got:\n%s", got)
	}
}

func TestStreamsResumeThroughNginx(t *testing.T) {
	t.Parallel()
	// These limits are shorter than our keep-alive's interval, so nginx resets each quiet stream.
	const shortTimeouts = `
    location ~ /(WatchWorkflow|ReadLogs)$ { grpc_pass grpcs://BACKEND; grpc_read_timeout 1s; }
    location ~ /(watch|logs)$ { proxy_pass https://BACKEND; proxy_read_timeout 1s; }`
	address := rpctest.FreeAddress(t)
	s := startProxied(t, address, tokens("submitter"), front(address, keepHost+shortTimeouts))
	a := s.startAudience()
	a.page.allow("net::ERR_", "status of 502", "status of 503", "status of 504")
	a.print("first")

	before := len(s.nginx.Log(t))
	for _, stream := range []string{"/ReadLogs HTTP", "/WatchWorkflow HTTP", "/logs?", "/watch?"} {
		harness.Await(t, "nginx to reset "+stream, func() bool { return strings.Contains(s.nginx.Log(t)[before:], stream) || len(a.logs.done) > 0 })
	}
	a.print("second")

	s.nginx.Reload(t)
	a.print("third")

	s.Kill(t)
	harness.Await(t, "nginx to answer 502", func() bool { return strings.Contains(s.nginx.Log(t), "Connection refused") })
	s.Start(t)
	a.checkEnd()
}

func TestQuietStepOutlastsNginxsDefaults(t *testing.T) {
	if *quietFor == 0 {
		t.Skip("it takes over a minute: ask for it with -proxy.quiet=75s")
	}
	t.Parallel()
	address := rpctest.FreeAddress(t)
	s := startProxied(t, address, tokens("submitter"), front(address, keepHost))
	a := s.startAudience()
	a.print("first")
	list := s.open("/ui/workflows?namespace=harbour")
	list.signIn("submitter")
	list.see("a", "gated")
	argo := s.get("/api/v1/workflows/harbour/gated/log?logOptions.follow=true")
	defer argo.Body.Close()

	time.Sleep(*quietFor)
	a.print("second")
	a.print("third")
	a.checkEnd()
	if text, err := io.ReadAll(argo.Body); err != nil || strings.Count(string(text), " line") != 4 {
		t.Errorf("Argo's API gave %q, %v", text, err)
	}
	if log := s.nginx.Log(t); strings.Contains(log, "timed out") {
		t.Error("nginx cut a stream")
	}
}

func (s *proxied) get(path string) *http.Response {
	request, err := http.NewRequestWithContext(harness.Context(s.t), http.MethodGet, s.url+path, nil)
	harness.Check(s.t, err)
	request.Header.Set("Authorization", "Bearer submitter")
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}).RoundTrip(request)
	harness.Check(s.t, err)
	return response
}

func TestCLINamesWhatAProxyDoesWrong(t *testing.T) {
	t.Parallel()
	address, oldFront, oldBack := rpctest.FreeAddress(t), rpctest.FreeAddress(t), rpctest.FreeAddress(t)
	old := fmt.Sprintf("server { listen %s ssl; listen %s ssl http2; location / { proxy_pass https://BACKEND; } }", oldFront, oldBack)
	s := startProxied(t, address, tokens("submitter"), front(address, "")+old)
	large := writeFile(t, "large.yaml", testdata(t, "gated.yaml")+strings.Repeat("          # a long script\n", 200_000))
	for want, args := range map[string][]string{
		"does not speak HTTP/2":          {"list", "--server", oldFront},
		"speaks HTTP/1 to Landfall":      {"list", "--server", oldBack},
		"refuses a request of this size": {"submit", large},
	} {
		if output, err := s.cli(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("got %v: %s\nwant %q", err, output, want)
		}
	}
}

func TestDoctorNamesTheProxy(t *testing.T) {
	t.Parallel()
	address := rpctest.FreeAddress(t)
	s := startProxied(t, address, tokens("submitter"), front(address, ""))
	if said := harness.Output(t, s.cli("doctor")); !strings.Contains(said, "a proxy (nginx") {
		t.Errorf("the doctor says:\n%s", said)
	}
}
