package docker

import (
	"context"
	"strings"

	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/client"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// Watch runs the pods' jobs, the relay and the removal of strays. It may be called once.
func (r *Runtime) Watch(ctx context.Context, changed func(podruntime.Pod), begun func()) error {
	r.changed = changed
	begun()
	for _, loop := range []func(context.Context){r.node.relay.Run, r.followEvents, r.sweepLoop} {
		r.node.background.Go(func() { loop(ctx) })
	}
	go r.node.Grants.KeepRenewed(ctx, r.node.kubeconfigHolders) // A plugin that hangs must not hold up the shutdown.
	r.jobs.Run(ctx)
	r.node.background.Wait()
	r.node.relay.RemoveVolume(ctx)
	if r.node.Temporary {
		return nil
	}
	return r.lock.Close()
}

// followEvents wakes a pod's job when one of its containers has ended.
func (r *Runtime) followEvents(ctx context.Context) {
	for ; ctx.Err() == nil; pause(ctx, retryPause) {
		r.readEvents(ctx)
		for _, p := range r.all() {
			p.engineWasDown.Store(true)
		}
	}
}

// readEvents returns when the engine ends the stream, or cannot be reached.
func (r *Runtime) readEvents(ctx context.Context) {
	// The engines spell the events' names differently, and only some of Podman's have labels.
	stream := r.node.Engine.Events(ctx, client.EventsListOptions{Filters: client.Filters{}.Add("type", string(events.ContainerEventType))})
	if len(stream.Err) > 0 {
		return
	}
	for _, p := range r.all() {
		r.jobs.Wake(p.UID)
	}
	for {
		select {
		case event := <-stream.Messages:
			name := event.Actor.Attributes["name"]
			uid := name[strings.LastIndexByte(name, '-')+1:]
			if (event.Action == events.ActionDie || event.Action == "died") && r.find(uid) != nil {
				r.jobs.Wake(uid)
			}
		case <-stream.Err:
			return
		}
	}
}
