package docker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/volume"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/relay"
)

func TestAPodsStateFollowsItsContainers(t *testing.T) {
	all := []manifest.Container{
		{Container: &corev1.Container{Name: "pause"}, Role: manifest.Pause},
		{Container: &corev1.Container{Name: "setup"}, Role: manifest.Setup},
		{Container: &corev1.Container{Name: "first"}, Role: manifest.Init},
		{Container: &corev1.Container{Name: "main", ReadinessProbe: &corev1.Probe{}}, Role: manifest.Declared},
	}
	runs, done := status{Running: true}, status{}
	for want, statuses := range map[string][]status{
		"POD_STAGE_STARTING CAUSE_UNSPECIFIED ":                                                              {runs, done},
		"POD_STAGE_PREPARING CAUSE_UNSPECIFIED its volumes and input artifacts are being prepared":           {runs, runs},
		`POD_STAGE_PREPARING CAUSE_UNSPECIFIED init container "first" is running`:                            {runs, done, runs},
		"POD_STAGE_RUNNING CAUSE_UNSPECIFIED ":                                                               {runs, done, done, runs},
		"POD_STAGE_DEAD CAUSE_EXECUTOR_LOST the pod has finished":                                            {runs, done, done, done},
		"POD_STAGE_DEAD CAUSE_OOM_KILLED main: OOMKilled (exit code 137)":                                    {runs, done, done, {Code: 137, OOMKilled: true}},
		"POD_STAGE_DEAD CAUSE_POD_DELETED pod deleted":                                                       {runs, done, {Removed: true}},
		`POD_STAGE_DEAD CAUSE_INIT_CONTAINER init container "first" exited with code 3: why`:                 {runs, done, {Code: 3, LastLine: "why"}},
		"POD_STAGE_DEAD CAUSE_COLLECTOR_UNREACHABLE the pod's volumes could not be prepared (exit code 124)": {runs, {Code: 124}},
		"POD_STAGE_LEAVING CAUSE_POD_DELETED the container that held the pod's network was stopped":          {done, done, done, runs},
	} {
		p := progress{Started: map[string]status{}}
		for i, s := range statuses {
			if p.Started[all[i].Name] = s; !s.Running {
				p.ended(all[i], s)
			}
		}
		state := p.state("pod", all)
		if got := fmt.Sprint(state.GetStage(), " ", state.GetCause(), " ", state.GetMessage()); got != want || state.GetReady() {
			t.Errorf("got %v, want %s", state, want)
		}
	}
}

func TestOnlyAnInstallationThatIsKnownToHaveEndedIsAbandoned(t *testing.T) {
	dir := t.TempDir()
	held, free, missing := filepath.Join(dir, "held"), filepath.Join(dir, "free"), filepath.Join(dir, "missing")
	lock := flock.New(held)
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(free, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	labels := func(id, host, lock string) map[string]string {
		return map[string]string{labelInstallation: id, labelHost: host, labelLock: lock, relay.Label: id}
	}
	found := objects{
		volumes: []volume.Volume{
			{Labels: labels("lives, and its engine has just restarted", hostName(), held)},
			{Labels: labels("killed", "an earlier name of this machine", free), CreatedAt: time.Now().Format(time.RFC3339)},
			{Labels: labels("killed, and its directory removed", hostName(), missing)},
			{Labels: labels("on another machine", "elsewhere", missing)},
			{Labels: labels("just starting, with other files", hostName(), missing), CreatedAt: time.Now().Format(time.RFC3339)},
		},
		containers: []container.Summary{{Labels: labels("lives, with other files", hostName(), missing), State: container.StateRunning}},
	}
	if got := slices.Sorted(slices.Values(found.abandoned())); !slices.Equal(got, []string{"killed", "killed, and its directory removed"}) {
		t.Errorf("got %q", got)
	}
}

func TestRecordsOutliveACrashUnlessTheyAreIncomplete(t *testing.T) {
	root := t.TempDir()
	launch := podruntime.Launch{AttemptID: "attempt", Pod: &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}}
	for _, uid := range []string{"whole", "torn"} {
		p, err := createPod(root, manifest.NewPod(launch, uid))
		if err != nil {
			t.Fatal(err)
		}
		p.progress.Started["main"] = status{Running: true}
		if err := p.save(); err != nil || p.markDeleted() != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(root, podPrefix+"torn", podFile), 0); err != nil {
		t.Fatal(err)
	}
	pods, err := loadPods(root)
	if err != nil || len(pods) != 1 || pods[0].UID != "whole" || !pods[0].isDeleted() || !pods[0].progress.Started["main"].Running {
		t.Fatalf("got %v, %v", pods, err)
	}
	if entries, _ := os.ReadDir(root); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestAPodBeyondTheLimitIsQueuedUntilAnotherEndsOrItIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &node{slots: make(chan struct{}, 1)}
		var jobs [3]job
		var admitted [3]bool
		for i := range jobs {
			jobs[i] = job{pod: newPod("", manifest.NewPod(podruntime.Launch{Pod: &corev1.Pod{}}, "")), node: n, changed: func(podruntime.Pod) {}}
			go func() { admitted[i] = jobs[i].takeSlot(t.Context()) }()
			synctest.Wait()
		}
		if state := jobs[2].view.Load().State; admitted != [3]bool{true} || !state.GetNoRoom() {
			t.Errorf("got %v, and %v", admitted, state)
		}
		jobs[1].closeDelete()
		synctest.Wait()
		jobs[0].giveUpSlot()
		synctest.Wait()
		if admitted != [3]bool{true, false, true} {
			t.Errorf("got %v", admitted)
		}
	})
}
