// Package cli holds what every command is built from: the global flags, the standard streams, the
// connection to the server, the --output flag, and the wording of errors.
package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/landfall-workflows/landfall/pkg/client"
)

// Globals are the flags of every command. They win over the environment.
type Globals struct {
	// NamespaceFlag is empty unless --namespace was given. See [Globals.Namespace].
	NamespaceFlag string
	NoColor       bool
	// Local is set by a command that starts its own server, and so uses no address.
	Local bool

	server      string
	noUTF8      bool
	credentials client.Credentials
	secure      bool
	flags       *pflag.FlagSet
}

// AddFlags is given the root command's persistent flags.
func (g *Globals) AddFlags(flags *pflag.FlagSet) {
	g.flags = flags
	flags.StringVarP(&g.server, "server", "s", "", "the server's `HOST:PORT` (default $LANDFALL_SERVER, else "+client.DefaultAddress+")")
	flags.StringVarP(&g.NamespaceFlag, "namespace", "n", "", "the `NAMESPACE` (default $LANDFALL_NAMESPACE, else default)")
	flags.BoolVar(&g.NoColor, "no-color", false, "use no colour, as with $NO_COLOR")
	flags.BoolVar(&g.noUTF8, "no-utf8", false, "draw trees in ASCII")
	flags.StringVar(&g.credentials.Token, "token", "", "sign in with this `TOKEN`, which other users of the machine can see (default $LANDFALL_TOKEN)")
	flags.StringVar(&g.credentials.TokenFile, "token-file", "", "sign in with the token in this `FILE` (default $LANDFALL_TOKEN_FILE)")
	flags.BoolVar(&g.secure, "secure", false, "speak TLS (default $LANDFALL_SECURE, else yes unless the server is on loopback)")
	flags.StringVar(&g.credentials.CAFile, "ca-file", "", "trust the certificate authorities in this `FILE` (default $LANDFALL_CA_FILE, else the system's)")
	flags.StringVar(&g.credentials.ServerName, "tls-server-name", "", "the `NAME` in the server's certificate (default $LANDFALL_TLS_SERVER_NAME, else its host)")
	flags.BoolVar(&g.credentials.InsecureSkipVerify, "insecure-skip-verify", false, "take any certificate (default $LANDFALL_INSECURE_SKIP_VERIFY)")
}

// Namespace is the one that commands work in.
func (g *Globals) Namespace() string {
	return cmp.Or(g.NamespaceFlag, os.Getenv("LANDFALL_NAMESPACE"), "default")
}

// NamesServer reports whether the flag or the variable names a server.
func (g *Globals) NamesServer() bool { return cmp.Or(g.server, os.Getenv("LANDFALL_SERVER")) != "" }

func (g *Globals) address() string {
	return cmp.Or(g.server, os.Getenv("LANDFALL_SERVER"), client.DefaultAddress)
}

func (g *Globals) dial() (*client.Client, error) {
	if scheme, rest, ok := strings.Cut(g.address(), "://"); ok && strings.HasPrefix(scheme, "http") {
		return nil, fmt.Errorf("the server's address is HOST:PORT, with no scheme: try %q", strings.TrimSuffix(rest, "/"))
	}
	chosen, err := client.CredentialsFromEnv()
	if err != nil {
		return nil, err
	}
	if g.credentials.Token != "" || g.credentials.TokenFile != "" {
		chosen.Token, chosen.TokenFile = g.credentials.Token, g.credentials.TokenFile
	}
	if g.flags.Changed("secure") {
		chosen.Secure = &g.secure
	}
	if g.flags.Changed("insecure-skip-verify") {
		chosen.InsecureSkipVerify = g.credentials.InsecureSkipVerify
	}
	chosen.CAFile, chosen.ServerName = cmp.Or(g.credentials.CAFile, chosen.CAFile), cmp.Or(g.credentials.ServerName, chosen.ServerName)
	return chosen.Dial(g.address())
}
