package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"math"

	"google.golang.org/grpc/metadata"

	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

// Config is the gateway's part of the config file.
type Config struct {
	// Auth sets how callers sign in. By default nobody has to sign in. See docs/operate/authentication.md.
	Auth access.Config `json:"auth,omitzero"`
	// RateLimit limits the calls of each user who has signed in. See docs/reference/limits.md#the-api.
	RateLimit guard.RateLimit `json:"rateLimit,omitzero"`
}

// Authenticates reports whether callers must sign in.
func (c Config) Authenticates() bool { return len(c.Auth.Methods()) > 0 }

// ForOneUser configures a gateway whose only caller is in this process, and may do anything at any
// rate. Its calls carry the context that signIn gives, with a token that is made here and kept nowhere.
func ForOneUser(name string) (_ Config, signIn func(context.Context) context.Context) {
	token := rand.Text()
	hash := sha256.Sum256([]byte(token))
	user := access.StaticToken{Name: name, SHA256: hex.EncodeToString(hash[:]), Grants: []access.Grant{{Role: "admin", Namespaces: []string{"*"}}}}
	config := Config{Auth: access.Config{Tokens: []access.StaticToken{user}}, RateLimit: guard.RateLimit{CallsPerSecond: math.MaxInt32, Burst: math.MaxInt32}}
	return config, func(ctx context.Context) context.Context {
		return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
}
