package transfer

import "golang.org/x/crypto/ssh"

// publishedKey is a host's key, by the fingerprint that the host's own documentation gives.
type publishedKey struct{ kind, fingerprint string }

var (
	gitHubKeys = []publishedKey{
		{ssh.KeyAlgoED25519, "SHA256:+DiY3wvvV6TuJJhbpZisF/zLDA0zPMSvHdkr4UvCOqU"},
		{ssh.KeyAlgoECDSA256, "SHA256:p2QAMXNIC1TJYWeIOttrVc98/R1BUFWu3/LiyKgUfQM"},
		{ssh.KeyAlgoRSA, "SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s"},
	}
	gitLabKeys = []publishedKey{
		{ssh.KeyAlgoED25519, "SHA256:eUXGGm1YGsMAS7vkcx6JOJdOGHPem5gQp4taiCfCLB8"},
		{ssh.KeyAlgoECDSA256, "SHA256:HbW3g8zUjNSksFbqTiUWPWg2Bq1x8xdGUrliXFzSnUw"},
		{ssh.KeyAlgoRSA, "SHA256:ROQFvPThGrW4RuWLoL9tq9I9zJ42fK4XywyRtbOz/EQ"},
	}
	bitbucketKeys = []publishedKey{
		{ssh.KeyAlgoED25519, "SHA256:ybgmFkzwOSotHTHLJgHO0QN8L0xErw6vd0VhFA9m3SM"},
		{ssh.KeyAlgoECDSA256, "SHA256:FC73VB6C4OQLSCrjEayhMp9UMxS97caD/Yyi2bhW/J0"},
		{ssh.KeyAlgoRSA, "SHA256:46OSHA1Rmj8E8ERTC6xkNcmGOw9oFxYr0WF6zWW8l1E"},
	}
	azureDevOpsKeys = []publishedKey{
		{ssh.KeyAlgoRSA, "SHA256:ohD8VZEXGWo6Ez8GSEJQ9WpafgLFsOfLOtGGQCQo6Og"},
	}
)

// publishedKeys are by host and port. Those on port 443 are for networks that close port 22.
var publishedKeys = map[string][]publishedKey{
	"github.com:22":              gitHubKeys,
	"ssh.github.com:443":         gitHubKeys,
	"gitlab.com:22":              gitLabKeys,
	"altssh.gitlab.com:443":      gitLabKeys,
	"bitbucket.org:22":           bitbucketKeys,
	"altssh.bitbucket.org:443":   bitbucketKeys,
	"ssh.dev.azure.com:22":       azureDevOpsKeys,
	"vs-ssh.visualstudio.com:22": azureDevOpsKeys,
}
