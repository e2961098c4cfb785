package launches_test

import (
	"bytes"
	"log/slog"
	"testing"
)

func TestPodOfADeletedWorkflowTakesItsTimeWithNoWarning(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	w := newWorld(t)
	r := w.withPod()
	w.pods.fail("slow to go", errFault)
	r.accept(deleteRun())
	w.await("many looks", func() bool { return w.pods.count("delete") > 20 })
	w.pods.vanish("a")
	if r.stop(); log.Len() > 0 {
		t.Errorf("it logged:\n%s", &log)
	}
}
