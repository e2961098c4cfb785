package doctor

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// expiryNotice is shorter than the time for which cert-manager and Landfall renew ahead.
const expiryNotice = 14 * 24 * time.Hour

// Connection is what a client can see of its connection to the server.
type Connection struct {
	Now  time.Time
	User *landfallv1.User
	// Header and Auth are those of a call that was answered.
	Header metadata.MD
	Auth   credentials.AuthInfo
}

// Conditions lists what the connection shows.
func (c Connection) Conditions() (found []*landfallv1.Condition) {
	// The gateway sends neither header.
	if proxy := cmp.Or(strings.Join(c.Header.Get("via"), ", "), strings.Join(c.Header.Get("server"), ", ")); proxy != "" {
		found = append(found, &landfallv1.Condition{
			Severity: landfallv1.Severity_SEVERITY_NOTE,
			Message:  fmt.Sprintf("a proxy (%s) is in front of the server; streams are kept alive, and resume after a reset", proxy),
		})
	}
	if session, ok := c.Auth.(credentials.TLSInfo); ok && len(session.State.PeerCertificates) > 0 {
		if end := session.State.PeerCertificates[0].NotAfter; end.Sub(c.Now) < expiryNotice {
			found = append(found, &landfallv1.Condition{
				Severity: landfallv1.Severity_SEVERITY_WARNING,
				Message:  "the server's certificate is valid only until " + end.UTC().Format(time.DateOnly),
				Advice:   "Renew it. If the chart's own is in use, the pod-manager's log says why it could not.",
			})
		}
	}
	if c.User.GetMethod() == landfallv1.SignInMethod_SIGN_IN_METHOD_OIDC && len(c.User.GetGroups()) == 0 {
		found = append(found, &landfallv1.Condition{
			Severity: landfallv1.Severity_SEVERITY_WARNING,
			Message:  "your token brings no groups",
			Advice:   "If your provider keeps them in the user info, as Okta does, send the access token too. See docs/operate/authentication.md#groups-and-the-user-info.",
		})
	}
	return found
}
