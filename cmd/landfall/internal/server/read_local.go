package server

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/services/orchestrator"
)

// KilledMessage is that of a workflow whose process did not live to end it.
const KilledMessage = "'landfall run' was killed before the workflow had ended"

// rereadInterval is how soon a reader sees what another process has written.
const rereadInterval = 100 * time.Millisecond

// databaseFiles hold all of an SQLite database that nothing writes to. The log is copied first, since a reader
// that is leaving may just be moving it into the other file.
var databaseFiles = []string{databaseFile + "-wal", databaseFile}

// ReadLocal serves the API, for reading alone, from the [LocalOptions.StateDir] of another process. It runs no
// step and no timer, and opens no port. Unless that process is live, it reads a copy of the database, in which
// it ends what was left running.
func ReadLocal(ctx context.Context, stateDir string, live bool) (_ *grpc.ClientConn, shutdown func() error, err error) {
	s := &Server{
		options:  Options{Services: Services, DataDir: stateDir},
		internal: rpc.NewServer(slog.Default(), grpc.ChainUnaryInterceptor(refuseChanges)), peers: map[Service]*grpc.ClientConn{},
	}
	if err := s.addReaders(ctx, live); err != nil {
		return nil, nil, errors.Join(err, s.close())
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- runStages(ctx, s.frontends, s.backends) }()
	return s.api, func() error {
		stop()
		return errors.Join(<-stopped, s.close())
	}, nil
}

func (s *Server) addReaders(ctx context.Context, live bool) (err error) {
	dir := s.options.DataDir
	if _, err := os.Stat(filepath.Join(dir, databaseFile)); err != nil {
		return err
	}
	if !live {
		if dir, err = os.MkdirTemp("", "landfall-"); err != nil {
			return err
		}
		s.closers = append(s.closers, removal(dir))
		defer os.RemoveAll(dir) // Where open files can go, a reader that is killed then leaves nothing.
		if err := copyDatabase(s.options.DataDir, dir); err != nil {
			return err
		}
	}
	if s.db, err = database.Open(ctx, database.Options{URL: filepath.Join(dir, databaseFile), Temporary: true}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.db)
	workflows, err := orchestrator.New(ctx, orchestrator.Options{DB: s.db})
	if err != nil {
		return err
	}
	results, err := collector.New(ctx, collector.Options{DB: s.db, DataDir: s.options.DataDir})
	if err != nil {
		return err
	}
	workflows.Register(s.internal)
	results.Register(s.internal)
	if live {
		s.backends = append(s.backends, func(ctx context.Context) error { return s.db.SignalEvery(ctx, rereadInterval) })
	} else if err := workflows.EndAll(ctx, LastWritten(s.options.DataDir), KilledMessage); err != nil {
		return err
	}
	if err := s.connectPeers(ctx); err != nil {
		return err
	}
	return s.addGateway(ctx)
}

// removal is a directory that goes when it is closed.
type removal string

func (r removal) Close() error { return os.RemoveAll(string(r)) }

func copyDatabase(fromDir, toDir string) error {
	for _, name := range databaseFiles {
		from, err := os.Open(filepath.Join(fromDir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		to, err := os.Create(filepath.Join(toDir, name))
		if err == nil {
			_, err = io.Copy(to, from)
			err = errors.Join(err, to.Close())
		}
		if err := errors.Join(err, from.Close()); err != nil {
			return err
		}
	}
	return nil
}

// LastWritten is when the database in a [LocalOptions.StateDir] last changed.
func LastWritten(stateDir string) (last time.Time) {
	for _, name := range databaseFiles {
		if info, err := os.Stat(filepath.Join(stateDir, name)); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

func refuseChanges(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	for _, verb := range []string{"Get", "List", "Read", "Explain", "Describe"} {
		if strings.HasPrefix(path.Base(info.FullMethod), verb) {
			return handle(ctx, request)
		}
	}
	return nil, status.Error(codes.FailedPrecondition, "that needs a server: of a kept run, only what is on this machine can be read")
}
