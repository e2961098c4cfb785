package launches

import (
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// Preview returns what a runtime with images would be asked to create for a built pod whose containers have their
// commands. It does no I/O, so the collector's part is left out.
func Preview(launch store.Launch, built podspec.Built) (podruntime.Launch, error) {
	request := openRequest(launch, built.Pod)
	built.Action.Assign(request.GetTasks())
	stage, err := new(Manager).planStaging(launch, built, request, true)
	return podruntime.Launch{
		AttemptID: launch.AttemptID, RunUID: launch.RunUID, NeedsOwner: built.Action != nil && built.Action.NeedsOwner,
		Shared: request.GetPool() != "", Pod: built.Pod, Init: built.Init, Tasks: request.GetTasks(), Stage: stage,
	}, err
}
