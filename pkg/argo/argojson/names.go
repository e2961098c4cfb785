package argojson

import (
	"fmt"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

var phaseNames = map[landfallv1.Phase]string{
	landfallv1.Phase_PHASE_PENDING:   "Pending",
	landfallv1.Phase_PHASE_RUNNING:   "Running",
	landfallv1.Phase_PHASE_SUCCEEDED: "Succeeded",
	landfallv1.Phase_PHASE_SKIPPED:   "Skipped",
	landfallv1.Phase_PHASE_OMITTED:   "Omitted",
	landfallv1.Phase_PHASE_FAILED:    "Failed",
	landfallv1.Phase_PHASE_ERROR:     "Error",
}

var typeNames = map[landfallv1.NodeType]string{
	landfallv1.NodeType_NODE_TYPE_POD:        "Pod",
	landfallv1.NodeType_NODE_TYPE_STEPS:      "Steps",
	landfallv1.NodeType_NODE_TYPE_STEP_GROUP: "StepGroup",
	landfallv1.NodeType_NODE_TYPE_DAG:        "DAG",
	landfallv1.NodeType_NODE_TYPE_TASK_GROUP: "TaskGroup",
	landfallv1.NodeType_NODE_TYPE_RETRY:      "Retry",
	landfallv1.NodeType_NODE_TYPE_SKIPPED:    "Skipped",
	landfallv1.NodeType_NODE_TYPE_SUSPEND:    "Suspend",
	landfallv1.NodeType_NODE_TYPE_HTTP:       "HTTP",
	landfallv1.NodeType_NODE_TYPE_CONTAINER:  "Container",
}

var shutdownNames = map[landfallv1.Shutdown]string{
	landfallv1.Shutdown_SHUTDOWN_STOP:      "Stop",
	landfallv1.Shutdown_SHUTDOWN_TERMINATE: "Terminate",
}

// Phase gives Argo's word for a phase, such as "Succeeded".
func Phase(phase landfallv1.Phase) string { return phaseNames[phase] }

// Progress gives "done/total", or nothing for nil.
func Progress(progress *landfallv1.Progress) string {
	if progress == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d", progress.GetDone(), progress.GetTotal())
}
