package gateway

import "github.com/landfall-workflows/landfall/services/gateway/internal/access"

// Config is the gateway's part of the config file.
type Config struct {
	// Auth says how callers sign in. By default nobody need. See docs/operate/authentication.md.
	Auth access.Config `json:"auth,omitzero"`
	// RateLimit applies to each user who has signed in. See docs/reference/limits.md#the-api.
	RateLimit RateLimit `json:"rateLimit,omitzero"`
}

// Authenticates reports whether callers must sign in.
func (c Config) Authenticates() bool { return len(c.Auth.Methods()) > 0 }
