package podmanager_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

type collector struct {
	collectorv1.UnimplementedCollectorServiceServer
	cancelled chan *collectorv1.CancelAttemptRequest
}

func (c collector) CancelAttempt(_ context.Context, request *collectorv1.CancelAttemptRequest) (*collectorv1.CancelAttemptResponse, error) {
	c.cancelled <- request
	return &collectorv1.CancelAttemptResponse{}, nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMalformedLaunchIsAcceptedAndEndsItsAttempt(t *testing.T) {
	pipe, server := rpc.NewPipe(), grpc.NewServer()
	conn, err := pipe.Dial()
	check(t, err)
	defer conn.Close()
	self, err := os.Executable()
	check(t, err)
	service, err := podmanager.New(t.Context(), podmanager.Options{
		DB: databasetest.New(t), Collector: collectorv1.NewCollectorServiceClient(conn),
		Runtime: podmanager.RuntimeProcess, DataDir: t.TempDir(), ExecutorCommand: []string{self},
	})
	check(t, err)
	heard := collector{cancelled: make(chan *collectorv1.CancelAttemptRequest, 10)}
	collectorv1.RegisterCollectorServiceServer(server, heard)
	service.Register(server)
	go func() { _ = server.Serve(pipe) }()
	defer server.Stop()
	ended := make(chan error)
	go func() { ended <- service.Run(t.Context()) }()
	t.Cleanup(func() { check(t, <-ended) })

	accept := func(order *podmanagerv1.Order) error {
		_, err := podmanagerv1.NewPodManagerServiceClient(conn).Accept(t.Context(), &podmanagerv1.AcceptRequest{Orders: []*podmanagerv1.Order{order}})
		return err
	}
	if err := accept(&podmanagerv1.Order{RunUid: "r"}); status.Code(err) != codes.InvalidArgument {
		t.Errorf("an order of no kind: %v", err)
	}
	check(t, accept(&podmanagerv1.Order{RunUid: "r", Kind: &podmanagerv1.Order_Launch{Launch: &podmanagerv1.Launch{AttemptId: "a"}}}))
	if got := <-heard.cancelled; got.GetAttemptId() != "a" || got.GetCause() != landfallv1.Cause_CAUSE_INVALID_SPEC {
		t.Errorf("the collector heard %v", got)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for want, options := range map[string]podmanager.Options{
		`no runtime "podman"`:      {Runtime: "podman", DB: databasetest.New(t)},
		`instanceID "a b"`:         {Config: podmanager.Config{InstanceID: "a b"}},
		`"2019"`:                   {Config: podmanager.Config{WindowsExecutorImages: map[string]string{"2019": "image"}}},
		`podGCDeleteDelayDuration`: {Config: podmanager.Config{PodGCDeleteDelayDuration: &metav1.Duration{Duration: -1}}},
		`limit 0 and burst 5`:      {Config: podmanager.Config{ResourceRateLimit: &podmanager.RateLimit{Burst: 5}}},
		`limit 2 and burst -1`:     {Config: podmanager.Config{ResourceRateLimit: &podmanager.RateLimit{Limit: 2, Burst: -1}}},
		`namespace "A"`:            {Config: podmanager.Config{Namespace: "A"}},
	} {
		if _, err := podmanager.New(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}
