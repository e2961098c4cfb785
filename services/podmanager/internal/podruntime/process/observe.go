package process

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/executor/startup"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	podIP = "127.0.0.1"
	// maxLastLine bounds what a message quotes of an init container's output.
	maxLastLine = 512
)

// snapshot is what a pod's directory shows.
type snapshot struct {
	startup.Status
	alive    bool
	deleting bool
	confined bool
	stderr   string
}

// observe reads a pod's state, and cleans up after the pod if it has ended.
func (d directory) observe(ref podruntime.Ref) (podruntime.Pod, error) {
	s, err := d.snapshot()
	if err != nil {
		return podruntime.Pod{}, err
	}
	if !s.alive && d.has(startup.DataDir) {
		if !s.Done && !d.isCopy() {
			killMarked(ref.UID)
		}
		discard(d.path(startup.DataDir))
	}
	if !s.alive && s.deleting {
		if err := d.remove(); err != nil {
			return podruntime.Pod{}, err
		}
		return podruntime.Pod{}, podruntime.ErrGone
	}
	return podruntime.Pod{Ref: ref, State: s.state(ref.Name), Finished: !s.alive, Labels: d.labels()}, nil
}

// snapshot tries the lock first, so that the status of a pod that has ended is its last.
func (d directory) snapshot() (snapshot, error) {
	alive, err := isLocked(d.path(lockFile))
	if err != nil {
		return snapshot{}, goneIfMissing(err)
	}
	s := snapshot{alive: alive, deleting: d.has(startup.StopFile), confined: d.has(confinedFile), stderr: d.path(stderrFile)}
	// With no status to read, the supervisor has yet to write one, or died first.
	if data, err := robustio.ReadFile(d.path(startup.StatusFile)); err == nil {
		_ = json.Unmarshal(data, &s.Status)
	}
	return s, nil
}

func (s snapshot) state(name string) *collectorv1.PodState {
	state := &collectorv1.PodState{Name: name, Ip: podIP, HostNodeName: hostName()}
	state.Stage, state.Cause, state.Message = s.stage()
	state.NoRoom = state.GetStage() == collectorv1.PodStage_POD_STAGE_QUEUED // Another pod has its paths.
	state.Ready = state.GetStage() == collectorv1.PodStage_POD_STAGE_RUNNING && len(s.Exits)+len(s.Unready) == 0
	state.Initializing = s.alive && s.Init != ""
	for _, exit := range s.Exits {
		cause, message := s.explain(exit)
		state.Exits = append(state.Exits, &collectorv1.ContainerExit{
			Container: exit.Container, ExitCode: exit.Code, Cause: cause, Message: message, FinishedAt: timestamppb.New(exit.Time),
		})
	}
	return state
}

func (s snapshot) stage() (collectorv1.PodStage, landfallv1.Cause, string) {
	const none = landfallv1.Cause_CAUSE_UNSPECIFIED
	switch {
	case s.deleting:
		return collectorv1.PodStage_POD_STAGE_LEAVING, landfallv1.Cause_CAUSE_POD_DELETED, podruntime.DeletedMessage
	case !s.alive:
		cause, message := s.death()
		return collectorv1.PodStage_POD_STAGE_DEAD, cause, message
	case s.Started:
		return collectorv1.PodStage_POD_STAGE_RUNNING, none, ""
	case s.Init != "":
		return collectorv1.PodStage_POD_STAGE_PREPARING, none, fmt.Sprintf("init container %q is running", s.Init)
	case s.Staging:
		return collectorv1.PodStage_POD_STAGE_PREPARING, none, "its input artifacts are being fetched"
	case s.WaitingFor != "":
		return collectorv1.PodStage_POD_STAGE_QUEUED, none, "another step is using " + s.WaitingFor + " on this machine"
	}
	return collectorv1.PodStage_POD_STAGE_STARTING, none, ""
}

// death is the ending of an attempt whose executors made no report.
func (s snapshot) death() (landfallv1.Cause, string) {
	var note string
	if s.confined {
		note = ". The step was confined. " + confinementAdvice
	}
	if s.Failure != "" {
		return landfallv1.Cause_CAUSE_POD_REFUSED, s.Failure + note
	}
	if s.InitCode != 0 {
		return landfallv1.Cause_CAUSE_INIT_CONTAINER, fmt.Sprintf("init container %q failed with exit code %d%s", s.Init, s.InitCode, lastLine(s.stderr)+note)
	}
	if !s.Done {
		return landfallv1.Cause_CAUSE_EXECUTOR_LOST, "the step's processes were killed, or the machine restarted; see " + s.stderr
	}
	for _, exit := range s.Exits {
		if exit.Code != 0 {
			return s.explain(exit)
		}
	}
	return landfallv1.Cause_CAUSE_EXECUTOR_LOST, "the pod has finished"
}

func (s snapshot) explain(exit startup.Exit) (landfallv1.Cause, string) {
	if s.deleting {
		return landfallv1.Cause_CAUSE_POD_DELETED, podruntime.DeletedMessage
	}
	return landfallv1.Cause_CAUSE_EXECUTOR_LOST, fmt.Sprintf("container %q exited with code %d", exit.Container, exit.Code)
}

func hostName() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	return name
}

// lastLine quotes the last line of a file, if it has one.
func lastLine(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	end := make([]byte, maxLastLine)
	n, _ := file.ReadAt(end, max(info.Size()-maxLastLine, 0))
	if end = bytes.TrimSpace(end[:n]); len(end) == 0 {
		return ""
	}
	return ": " + strings.ToValidUTF8(string(end[bytes.LastIndexByte(end, '\n')+1:]), "\uFFFD")
}
