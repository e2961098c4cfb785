// Package browser_test drives the web UI in Chromium, against real servers on the process runtime.
// Any message on a page's console fails its test, unless the test says that it is to come.
package browser_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// markup would make an element, and run a script, if it were ever taken for HTML.
const markup = `<img id=injected src=x onerror=console.error(1)><b>bold</b>`

var stopChromium = func() {}

// chromium is started once. Run as root, chromedp adds --no-sandbox.
var chromium = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.StartTimeout(harness.Timeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		chromedp.IgnoreCertErrors) // for the test's OIDC issuer
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	stopChromium = func() {
		cancel()
		free()
	}
	return ctx, chromedp.Do(ctx)
})

func TestMain(m *testing.M) {
	harness.Main(m)
	stopChromium()
}

// server is a Landfall, with a client for what a test does behind the browser's back.
type server struct {
	*harness.Process

	t      testing.TB
	url    string
	client *client.Client
}

func startServer(t testing.TB, config string) *server {
	if _, err := exec.LookPath("chromium"); err != nil {
		harness.Missing(t, "there is no chromium on PATH: install Debian's package of that name")
	}
	address, process := harness.StartLocalWith(t, "--config", writeFile(t, "config.yaml", config))
	api, err := client.Dial(address)
	harness.Check(t, err)
	t.Cleanup(func() { api.Close() })
	// By name, so that the tests' other servers, on 127.0.0.1, are other sites.
	return &server{process, t, "http://" + strings.Replace(address, "127.0.0.1", "localhost", 1), api}
}

func (s *server) submit(namespace, manifest string, options *landfallv1.SubmitOptions) {
	s.t.Helper()
	_, err := s.client.Submit(harness.Context(s.t), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: manifest, Options: options})
	harness.Check(s.t, err)
}

func (s *server) wait(name string) {
	s.t.Helper()
	_, err := s.client.Wait(harness.Context(s.t), "default", name)
	harness.Check(s.t, err)
}

func named(name string) *landfallv1.SubmitOptions { return &landfallv1.SubmitOptions{Name: name} }

func testdata(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	harness.Check(t, err)
	return string(text)
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	harness.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
