package mesh

import (
	"cmp"
	"encoding/json"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	// metadataService stands for the addresses, all within metadataRanges, at which clouds hand out identities.
	metadataService = "the metadata service"
	metadataRanges  = "169.254.0.0/16,fd00:ec2::/64"
)

var (
	defaultPorts = map[string]string{"http": "80", "https": "443", "ssh": "22", "git": "9418", "socks5": "1080"}
	// tokenService is one that a driver's definition does not name, such as a cloud's.
	tokenService  = Source{Port: "443"}
	cloudIdentity = []Source{tokenService, {metadataService, "80"}}
)

// Needs says what Landfall's parts of a pod connect to.
type Needs struct {
	CollectorPort int
	// Stages says that the init container calls the collector.
	Stages bool
	// Sources are where else it gets inputs from.
	Sources []Source
}

// Source is a server. It has no port if its address is malformed, which its driver will report.
type Source struct{ Host, Port string }

// NeedsOf reads a launch.
func NeedsOf(launch podruntime.Launch) Needs {
	needs := Needs{Stages: launch.Stage != nil}
	if _, port, err := net.SplitHostPort(launch.CollectorAddress); err == nil {
		needs.CollectorPort, _ = strconv.Atoi(port)
	}
	for _, task := range launch.Tasks {
		for _, input := range task.GetArtifacts().GetInputs() {
			var location spec.ArtifactLocation
			if input.GetStaged() && input.GetLocation() == nil && json.Unmarshal([]byte(input.GetArtifact().GetDefinition()), &location) == nil {
				needs.Sources = append(needs.Sources, sourcesOf(location)...)
			}
		}
	}
	return needs
}

func sourcesOf(at spec.ArtifactLocation) (sources []Source) {
	var usesCloudIdentity bool
	switch {
	case at.S3 != nil:
		scheme := "https"
		if at.S3.Insecure != nil && *at.S3.Insecure {
			scheme = "http"
		}
		sources = append(sources, sourceAt(at.S3.Endpoint, scheme))
		usesCloudIdentity = at.S3.AccessKeySecret == nil || at.S3.AccessKeySecret.Name == ""
	case at.GCS != nil:
		sources, usesCloudIdentity = append(sources, tokenService), at.GCS.ServiceAccountKeySecret == nil
	case at.Azure != nil:
		sources, usesCloudIdentity = append(sources, sourceAt(at.Azure.Endpoint, "https")), at.Azure.UseSDKCreds
	case at.Artifactory != nil:
		sources = append(sources, sourceAt(at.Artifactory.URL, "https"))
	case at.HTTP != nil:
		sources = append(sources, sourceAt(at.HTTP.URL, "https"))
		if at.HTTP.Auth != nil && at.HTTP.Auth.OAuth2.TokenURLSecret != nil {
			sources = append(sources, tokenService)
		}
	case at.Git != nil:
		repo := at.Git.Repo
		if !strings.Contains(repo, "://") {
			repo, _, _ = strings.Cut(repo, ":") // USER@HOST:PATH
		}
		sources = append(sources, sourceAt(repo, "ssh"))
	}
	if usesCloudIdentity {
		sources = append(sources, cloudIdentity...)
	}
	return sources
}

// sourceAt reads a URL, which has the given scheme if it names none.
func sourceAt(address, scheme string) Source {
	if !strings.Contains(address, "://") {
		address = scheme + "://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return Source{}
	}
	// A mesh would refuse the pod for a port that is none.
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme]), 10, 16)
	if err != nil || port == 0 {
		return Source{}
	}
	return Source{parsed.Hostname(), strconv.FormatUint(port, 10)}
}
