//go:build unix

package process

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/executor"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// TestMain lets the test binary stand in for the executor's.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "executor" {
		os.Exit(executor.Main(os.Args[2:]))
	}
	if len(os.Args) > 2 && os.Args[1] == "dial" { // For a step that needs a Unix socket.
		if _, err := net.Dial("unix", os.Args[2]); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// rig is a runtime, and a collector for its executors.
type rig struct {
	executorv1.UnimplementedExecutorServiceServer
	*Runtime
	t       *testing.T
	address string
	// dir is the current directory, which stands for the user's files.
	dir            string
	tasks, reports sync.Map // by attempt and container
	// onReport, if set, is called before a report is taken.
	onReport func()
}

func newRig(t *testing.T) *rig {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &rig{t: t, address: listener.Addr().String(), dir: t.TempDir()}
	t.Chdir(r.dir)
	server := grpc.NewServer()
	executorv1.RegisterExecutorServiceServer(server, r)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	self, err := os.Executable()
	must(t, err)
	r.Runtime, err = New(Options{DataDir: t.TempDir(), Command: []string{self, "executor"}, Objects: kubelet.Given{}})
	must(t, err)
	t.Setenv("TMPDIR", t.TempDir())
	return r
}

func newIsolatingRig(t *testing.T) *rig {
	r := newRig(t)
	if err := r.tryIsolation(); err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("no mount namespaces: %v", err)
	} else if err != nil {
		t.Skipf("no mount namespaces: %v", err)
	}
	return r
}

func newPathLockingRig(t *testing.T) *rig {
	t.Setenv(EnvIsolation, "off")
	return newRig(t)
}

func inBothModes(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("isolated", func(t *testing.T) { test(t, newIsolatingRig(t)) })
	t.Run("with path locks", func(t *testing.T) { test(t, newPathLockingRig(t)) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// step is a pod with one container, which runs a shell script. HERE stands for the user's directory.
type step struct {
	script, output string
	// container and volumes are YAML.
	container, volumes string
}

func (r *rig) launch(s step) podruntime.Launch {
	here := strings.NewReplacer("HERE", r.dir).Replace
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Command: []string{"sh", "-e"}}}}}
	pod.Name, pod.Namespace, pod.Labels = "pod", "default", map[string]string{"team": "blue"}
	must(r.t, yaml.UnmarshalStrict([]byte(here(s.container)), &pod.Spec.Containers[0]))
	must(r.t, yaml.UnmarshalStrict([]byte(here(s.volumes)), &pod.Spec.Volumes))
	task := &executorv1.Task{
		Container: "main", Command: pod.Spec.Containers[0].Command, Script: []byte("exec 2>&1\n" + here(s.script)),
		CaptureResult: true, GracePeriod: durationpb.New(50 * time.Millisecond),
	}
	if s.output != "" {
		task.OutputParameters = []*executorv1.OutputFile{{Name: "out", Path: here(s.output)}}
	}
	return podruntime.Launch{AttemptID: rand.Text(), Token: "token", CollectorAddress: r.address, Pod: pod, Tasks: []*executorv1.Task{task}}
}

func (r *rig) start(s step) podruntime.Ref {
	r.t.Helper()
	return r.startLaunch(r.launch(s))
}

func (r *rig) startLaunch(launch podruntime.Launch) podruntime.Ref {
	r.t.Helper()
	for _, task := range launch.Tasks {
		r.tasks.Store(launch.AttemptID+task.GetContainer(), task)
	}
	ref, err := r.Create(r.t.Context(), launch)
	must(r.t, err)
	r.t.Cleanup(func() { r.deleteAndWait(ref) })
	return ref
}

func (r *rig) deleteAndWait(ref podruntime.Ref) {
	must(r.t, r.Delete(context.Background(), ref))
	eventually(r.t, "the pod to go", func() bool {
		_, err := r.Get(context.Background(), ref)
		return errors.Is(err, podruntime.ErrGone)
	})
}

func (r *rig) await(ref podruntime.Ref, stage collectorv1.PodStage) (pod podruntime.Pod) {
	r.t.Helper()
	eventually(r.t, stage.String(), func() bool {
		var err error
		pod, err = r.Get(r.t.Context(), ref)
		must(r.t, err)
		if pod.Finished && pod.State.GetStage() != stage {
			r.t.Fatalf("the pod ended early: %v", pod.State)
		}
		return pod.State.GetStage() == stage
	})
	return pod
}

func (r *rig) report(ref podruntime.Ref) *executorv1.Report {
	r.t.Helper()
	pod := r.await(ref, collectorv1.PodStage_POD_STAGE_DEAD)
	report, ok := r.reports.Load(ref.AttemptID + "main")
	if !ok {
		stderr, _ := os.ReadFile(r.podDir(ref.AttemptID).path(stderrFile))
		r.t.Fatalf("no report from %v\n%s", pod.State, stderr)
	}
	return report.(*executorv1.Report)
}

// expect checks that a step succeeds, and what it printed followed by its output.
func (r *rig) expect(ref podruntime.Ref, want string) {
	r.t.Helper()
	report := r.report(ref)
	values := []string{report.GetOutputs().GetResult()}
	for _, p := range report.GetOutputs().GetParameters() {
		values = append(values, p.GetValue())
	}
	got := strings.Join(values, "")
	if report.GetMessage() != "" || got != want {
		r.t.Errorf("got %q (%s), want %q", got, report.GetMessage(), want)
	}
}

func (r *rig) write(name, content string) {
	must(r.t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(r.t, os.WriteFile(name, []byte(content), 0o755))
}

// awaitFile returns a file's content once it holds a whole line.
func (r *rig) awaitFile(name string) string {
	var data []byte
	eventually(r.t, name, func() bool {
		data, _ = os.ReadFile(name)
		return strings.HasSuffix(string(data), "\n")
	})
	return strings.TrimSpace(string(data))
}

func (r *rig) Claim(_ context.Context, req *executorv1.ClaimRequest) (*executorv1.ClaimResponse, error) {
	task, _ := r.tasks.Load(req.GetAttemptId() + req.GetContainer())
	session := &executorv1.Session{AttemptId: req.GetAttemptId(), Container: req.GetContainer()}
	return &executorv1.ClaimResponse{Session: session, Task: task.(*executorv1.Task), Lease: durationpb.New(time.Hour)}, nil
}

func (r *rig) Heartbeat(ctx context.Context, _ *executorv1.HeartbeatRequest) (*executorv1.HeartbeatResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (r *rig) AppendLogs(context.Context, *executorv1.AppendLogsRequest) (*executorv1.AppendLogsResponse, error) {
	return &executorv1.AppendLogsResponse{}, nil
}

func (r *rig) Complete(_ context.Context, req *executorv1.CompleteRequest) (*executorv1.CompleteResponse, error) {
	if r.onReport != nil {
		r.onReport()
	}
	r.reports.Store(req.GetSession().GetAttemptId()+req.GetSession().GetContainer(), req.GetReport())
	return &executorv1.CompleteResponse{}, nil
}
