package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

// changingCluster allows all at first. Once it has changed, what happens to each user is what their name says.
type changingCluster struct {
	changed atomic.Bool
	// unanswered is called when it has failed to answer about "unknown".
	unanswered func()
}

var userName = regexp.MustCompile(`expired|demoted|unknown`)

func (c *changingCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	review, _ := io.ReadAll(r.Body)
	user, changed := string(userName.Find(review)), c.changed.Load()
	if changed && user == "unknown" {
		w.WriteHeader(http.StatusInternalServerError)
		c.unanswered()
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"status": {"authenticated": %t, "allowed": %t, "user": {"username": %q}}}`, !changed || user != "expired", !changed, user)
}

func TestStreamEndsWithItsTokenOrItsPermissionButNotWithTheCluster(t *testing.T) {
	asked, unanswered := context.WithCancel(t.Context())
	defer unanswered()
	cluster := &changingCluster{unanswered: unanswered}
	server := httptest.NewServer(cluster)
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	check(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}], "clusters": [{"name": "c", "cluster": {"server": %q}}]}`, server.URL), 0o600))
	t.Setenv("KUBECONFIG", kubeconfig)
	g := startConfigured(t, gateway.Config{Auth: access.Config{Kubernetes: &access.KubernetesConfig{}}})

	watch := func(user string) (ending func() error, hangUp func()) {
		ctx, hangUp := context.WithTimeout(g.as(user), 2*time.Minute)
		t.Cleanup(hangUp)
		stream, err := landfallv1.NewWorkflowServiceClient(g.conn).WatchWorkflow(ctx, &landfallv1.WatchWorkflowRequest{Namespace: "team", Name: "endless"})
		check(t, err)
		next := func() error { return stream.RecvMsg(&landfallv1.WatchWorkflowResponse{}) }
		check(t, next())
		return next, hangUp
	}
	unknown, hangUp := watch("unknown")
	expired, _ := watch("expired")
	demoted, _ := watch("demoted")
	cluster.changed.Store(true)
	wantCode(t, expired(), codes.Unauthenticated)
	wantCode(t, demoted(), codes.PermissionDenied)
	if t.Failed() {
		return
	}
	<-asked.Done()
	hangUp()
	wantCode(t, unknown(), codes.Canceled)
}
