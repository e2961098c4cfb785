package chaos

import (
	"context"
	"testing"
	"time"
)

const (
	longestPause = 500 * time.Millisecond
	// restartEvery is how many kills there are to each restart of PostgreSQL.
	restartEvery = 20
)

// cutAndKill cuts the connections of one proxy and kills one server, each after a pause.
func (s *suite) cutAndKill(ctx context.Context, t *testing.T, number int) {
	target, proxy := s.servers[s.random.IntN(len(s.servers))], s.proxies[s.random.IntN(len(s.proxies))]
	beforeCut, beforeKill := s.randomPause(), s.randomPause()
	if !await(ctx, target.ready) {
		return
	}
	pause(ctx, beforeCut)
	s.count("connections cut", proxy.cut())
	pause(ctx, beforeKill)
	// A disruption may have taken it down meanwhile.
	if await(ctx, target.ready) {
		target.kill()
		s.count("servers killed", 1)
	}
	if s.installation.postgres != nil && number%restartEvery == restartEvery/4 {
		s.installation.postgres.Restart(t)
		s.count("PostgreSQL restarts", 1)
	}
}

func (s *suite) randomPause() time.Duration {
	return time.Duration(s.random.Int64N(int64(longestPause)))
}
