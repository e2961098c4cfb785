package scheduler_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestAnUpdateResumesOnlyIfItSaysSo(t *testing.T) {
	f := onRealClock(t, 0)
	f.create(neverDue)
	for _, step := range []struct {
		fields    string
		suspended bool
	}{{"", false}, {", suspend: true", true}, {"", true}, {", suspend: null", true}, {", suspend: false", false}, {"", false}} {
		f.update(neverDue + step.fields)
		if stored := f.cron().Manifest; strings.Contains(stored, `"suspend":true`) != step.suspended {
			t.Fatalf("after an update with %q it is %s", step.fields, stored)
		}
	}
}

func TestAnUpdateFromAnEarlierStateIsAConflict(t *testing.T) {
	f := onRealClock(t, 0)
	f.create(neverDue)
	deleted := f.cron().Uid
	_, err := f.DeleteCron(t.Context(), &landfallv1.DeleteCronRequest{Namespace: namespace, Name: name})
	f.check(err)
	f.create(neverDue)
	for _, step := range []struct {
		metadata string
		want     codes.Code
	}{
		{`resourceVersion: "1", uid: ` + deleted, codes.Aborted},
		{`resourceVersion: "1", uid: ` + f.cron().Uid, codes.OK},
		{`resourceVersion: "1"`, codes.Aborted},
		{`resourceVersion: "3"`, codes.Aborted},
		{`resourceVersion: 2`, codes.OK},
		{`resourceVersion: "48213", uid: 6f1c0a52-3d0e-4b7a-9a55-0c2f6f0f8d11`, codes.OK}, // a cluster's
	} {
		before := f.cron().Generation
		_, err := f.UpdateCron(t.Context(), &landfallv1.UpdateCronRequest{Namespace: namespace, Name: name, Manifest: manifest("name: job, "+step.metadata, neverDue)})
		if stored := f.cron().Generation > before; status.Code(err) != step.want || stored != (err == nil) {
			t.Fatalf("with %s: got %v, want %v; stored: %t", step.metadata, err, step.want, stored)
		}
	}
}
