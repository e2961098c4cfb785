package attempt

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// The reasons for which an executor is refused. All are final.
var (
	ErrDenied  = errors.New("the token or session key is not that of this attempt and container")
	ErrClaimed = errors.New("another process has claimed this container")
	ErrEnded   = errors.New("the attempt is over")
)

// Hash is the form in which tokens and session keys are stored.
func Hash(secret []byte) []byte {
	sum := sha256.Sum256(secret)
	return sum[:]
}

// Claim is an executor's request to start its command.
type Claim struct {
	*executorv1.ClaimRequest

	// SharedPodID is set if the executor has proved itself as that pod's. The token is then the pod's.
	SharedPodID string
}

// Session is what a successful claim returns. Its key follows from the request alone, so that any replica can
// repeat a lost reply though none has stored it.
func (e Claim) Session() *executorv1.Session {
	mac := hmac.New(sha256.New, []byte(e.GetToken()))
	mac.Write([]byte(e.GetAttemptId() + "\x00" + e.GetContainer() + "\x00"))
	mac.Write(e.GetNonce())
	return &executorv1.Session{AttemptId: e.GetAttemptId(), Container: e.GetContainer(), Key: mac.Sum(nil)}
}

func (e Claim) apply(s State, now time.Time) error {
	c := s.container(e.GetContainer())
	keyHash := Hash(e.Session().Key)
	switch {
	case s.Ended() && len(s.TokenHash) == 0:
		return ErrEnded
	case c == nil || e.SharedPodID != s.SharedPodId:
		return ErrDenied
	case e.SharedPodID == "" && !hmac.Equal(Hash([]byte(e.GetToken())), s.TokenHash):
		return ErrDenied
	case s.Ended() || !isOpen(c):
		return s.endedError()
	case hmac.Equal(keyHash, c.KeyHash):
		return nil
	case isClaimed(c) && !fault.Hit(fault.NoClaim):
		return ErrClaimed
	case s.stopping():
		return ErrEnded
	}
	c.KeyHash = keyHash
	if s.ClaimedAt == nil {
		s.ClaimedAt = timestamppb.New(now)
	}
	return nil
}

// Report is an executor's account of how its container ended.
type Report struct {
	Session *executorv1.Session
	Report  *executorv1.Report
}

// A report that comes too late is refused, since to acknowledge it would promise that it counts.
func (e Report) apply(s State, now time.Time) error {
	if err := s.Authenticate(e.Session); err != nil {
		return err
	}
	c := s.container(e.Session.GetContainer())
	switch {
	case c.GetReport() != nil:
		return nil
	case s.Ended() || !isOpen(c):
		return s.endedError()
	}
	s.markEnded(c, now)
	c.End = &recordv1.Container_Report{Report: e.Report}
	return nil
}

// Authenticate checks that the session comes from a claim of this attempt.
func (s State) Authenticate(session *executorv1.Session) error {
	if !hmac.Equal(Hash(session.GetKey()), s.container(session.GetContainer()).GetKeyHash()) {
		return ErrDenied
	}
	return nil
}

// ShouldStop answers a heartbeat. An executor whose report was taken is never refused, because its
// last heartbeat may cross the acknowledgement.
func (s State) ShouldStop(session *executorv1.Session) (bool, error) {
	if err := s.Authenticate(session); err != nil {
		return false, err
	}
	c := s.container(session.GetContainer())
	if c.GetReport() != nil {
		return true, nil
	}
	if s.Ended() || !isOpen(c) {
		return false, s.endedError()
	}
	return s.wantsStop(), nil
}

func (s State) endedError() error {
	if message := s.Ending.GetMessage(); message != "" {
		return fmt.Errorf("%w: %s", ErrEnded, message)
	}
	return ErrEnded
}

// Progress is what a command has said of how far it has come.
type Progress struct{ *executorv1.SetProgressRequest }

func (e Progress) apply(s State, _ time.Time) error {
	_, err := s.ShouldStop(e.GetSession())
	s.Progress = e.GetProgress()
	return err
}

// Admit checks that a pass is still good for moving its container's artifacts.
func (s State) Admit(pass *executorv1.Pass) error {
	c := s.container(pass.GetSession().GetContainer())
	if pass.GetToken() == "" {
		if err := s.Authenticate(pass.GetSession()); err != nil {
			return err
		}
	} else if c == nil || s.ClaimedAt != nil || s.SharedPodId != "" || !hmac.Equal(Hash([]byte(pass.GetToken())), s.TokenHash) {
		return ErrDenied
	}
	if s.Ended() || !isOpen(c) {
		return s.endedError()
	}
	return nil
}
