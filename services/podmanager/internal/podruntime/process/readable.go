package process

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// homeCredentials are where well-known tools keep keys and tokens in a home directory.
var homeCredentials = []string{
	".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".config/gh", ".password-store", ".local/share/keyrings",
	".aws", ".azure", ".config/gcloud", ".oci", ".boto", ".s3cfg", ".config/rclone", ".kube", ".docker", ".config/containers/auth.json",
	".vault-token", ".terraform.d/credentials.tfrc.json", ".pgpass", ".my.cnf", ".npmrc", ".pypirc", ".cargo/credentials.toml",
	".bash_history", ".zsh_history",
}

// credentialVariables name more such places. A step can reach those of a variable that --env passes.
var credentialVariables = []string{
	"SSH_AUTH_SOCK", "KUBECONFIG", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
	"AZURE_FEDERATED_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS",
}

// readablePaths says what a confined pod cannot read, and what it can nonetheless.
func (p *planner) readablePaths() *startup.Confinement {
	credentials, passed := p.credentials()
	hidden := cleanAbsolute(append(p.landfallDirs(), credentials...))
	hidden = slices.DeleteFunc(hidden, func(path string) bool { return slices.Contains(passed, path) })
	visible := append(neededPaths(), passed...)
	for _, c := range slices.Concat(p.Pod.Spec.InitContainers, p.Pod.Spec.Containers) {
		for _, path := range []string{c.Command[0], c.WorkingDir} {
			if path == p.options.Command[0] || !leadsInto(path, hidden) { // A manifest cannot uncover anything.
				visible = append(visible, path)
			}
		}
	}
	return &startup.Confinement{Hidden: hidden, Visible: cleanAbsolute(visible)}
}

// landfallDirs hold the Secrets, logs and artifacts of other steps and runs.
func (p *planner) landfallDirs() []string {
	otherRuns, _ := filepath.Glob(filepath.Join(os.TempDir(), "landfall-[0-9]*")) // The pattern is valid.
	// Each of these is empty if it is unknown.
	home, _ := os.UserHomeDir()
	config, _ := os.UserConfigDir()
	cache, _ := os.UserCacheDir()
	keptRuns, _ := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("LANDFALL_CACHE_DIR"), filepath.Join(cache, "landfall")), "runs"))
	return append(otherRuns, p.options.DataDir, keptRuns, filepath.Join(home, ".landfall"), filepath.Join(config, "landfall"))
}

// credentials returns the places of the user's, and the paths that the user has passed to steps.
func (p *planner) credentials() (all, passed []string) {
	all = []string{"/run/secrets", "/var/run/secrets"} // Landfall itself may be in a container.
	home, _ := os.UserHomeDir()                        // If there is none, these paths are relative and do not count.
	for _, name := range homeCredentials {
		all = append(all, filepath.Join(home, name))
	}
	if passedHome := p.options.Grants.Env["HOME"]; passedHome != "" {
		passed = append(passed, passedHome, filepath.Join(passedHome, ".ssh", "known_hosts"))
	}
	for _, name := range credentialVariables {
		all = append(all, filepath.SplitList(os.Getenv(name))...)
		passed = append(passed, filepath.SplitList(p.options.Grants.Env[name])...)
	}
	return all, cleanAbsolute(passed)
}

// neededPaths are what a step needs even if it is under /tmp or /run: the user's directory and programs, and the machine's DNS.
func neededPaths() []string {
	usersDir, _ := os.Getwd() // It may have been removed.
	resolver, _ := filepath.EvalSymlinks("/etc/resolv.conf")
	return append(filepath.SplitList(os.Getenv("PATH")), usersDir, resolver, filepath.Dir(resolver), os.Getenv("SSL_CERT_FILE"), os.Getenv("SSL_CERT_DIR"))
}

func leadsInto(path string, dirs []string) bool {
	path, _ = filepath.EvalSymlinks(path) // One that is missing leads nowhere.
	return slices.ContainsFunc(dirs, func(dir string) bool {
		dir, err := filepath.EvalSymlinks(dir)
		return err == nil && strings.HasPrefix(path+"/", dir+"/")
	})
}

// cleanAbsolute leaves out the paths that are relative or empty.
func cleanAbsolute(paths []string) (clean []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			clean = append(clean, filepath.Clean(path))
		}
	}
	return clean
}
