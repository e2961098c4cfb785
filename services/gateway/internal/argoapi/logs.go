package argoapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type logEntry struct {
	Content string `json:"content"`
	PodName string `json:"podName"`
}

// logOptions are what is done to lines here. limit is in bytes, for each pod.
type logOptions struct {
	timestamps bool
	limit      int32
	sent       map[string]int
}

func (a *api) streamLogs(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	request, options, err := parseLogRequest(r)
	if err != nil {
		return err
	}
	// The first line may be long in coming, and the headers should not wait for it.
	opened := !request.GetFollow()
	if !opened {
		if err := a.checkLogRequest(ctx, request); err != nil {
			return err
		}
	}
	source, err := a.Logs.ReadLogs(ctx, request)
	if err != nil {
		return err
	}
	return serveStream(ctx, w, r, func() ([]logEntry, error) {
		if !opened {
			opened = true
			return nil, nil
		}
		message, err := source.Recv()
		return options.entries(message.GetLines()), err
	})
}

// checkLogRequest finds out whether a request would be refused.
func (a *api) checkLogRequest(ctx context.Context, request *landfallv1.ReadLogsRequest) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request = proto.CloneOf(request)
	request.Follow, request.Filter.TailLines = false, new(int64(0))
	source, err := a.Logs.ReadLogs(ctx, request)
	if err == nil {
		_, err = source.Recv()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func parseLogRequest(r *http.Request) (*landfallv1.ReadLogsRequest, logOptions, error) {
	query := queryOf(r)
	filter := &landfallv1.LogFilter{
		PodName: cmp.Or(r.PathValue("pod"), query.Get("podName")), Container: cmp.Or(query.Get("logOptions.container"), spec.MainContainer),
		LabelSelector: query.Get("selector"), Grep: query.Get("grep"), Since: query.time("logOptions.sinceTime"),
	}
	unix, seconds := query.count("logOptions.sinceTime.seconds"), query.count("logOptions.sinceSeconds")
	if seconds > 0 {
		filter.Since = timestamppb.New(time.Now().Add(-time.Duration(seconds) * time.Second))
	} else if unix > 0 {
		filter.Since = &timestamppb.Timestamp{Seconds: int64(unix)}
	}
	if query.Get("logOptions.tailLines") != "" {
		filter.TailLines = new(int64(query.count("logOptions.tailLines")))
	}
	options := logOptions{timestamps: query.Get("logOptions.timestamps") == "true", limit: query.count("logOptions.limitBytes"), sent: map[string]int{}}
	if query.Get("logOptions.previous") == "true" {
		query.err = invalid("logOptions.previous: no container is ever restarted; each try has a pod, and a log, of its own")
	}
	return &landfallv1.ReadLogsRequest{
		Namespace: r.PathValue("namespace"), Name: r.PathValue("name"), Filter: filter, Follow: query.Get("logOptions.follow") == "true",
	}, options, query.err
}

func (o logOptions) entries(lines []*landfallv1.LogLine) (entries []logEntry) {
	for _, line := range lines {
		entry := logEntry{line.GetText(), line.GetPodName()}
		if o.timestamps {
			entry.Content = line.GetTime().AsTime().Format(time.RFC3339Nano) + " " + entry.Content
		}
		if o.limit > 0 {
			room := int(o.limit) - o.sent[entry.PodName]
			if room <= 0 {
				continue
			}
			o.sent[entry.PodName] += len(entry.Content) + len("\n")
			entry.Content = entry.Content[:min(room, len(entry.Content))]
		}
		entries = append(entries, entry)
	}
	return entries
}
