package spec

import corev1 "k8s.io/api/core/v1"

// Artifact is a file or directory that passes into or out of a step.
type Artifact struct {
	Name           string `json:"name"`
	Path           string `json:"path,omitempty"`
	From           string `json:"from,omitempty"`
	FromExpression string `json:"fromExpression,omitempty"`
	SubPath        string `json:"subPath,omitempty"`
	GlobalName     string `json:"globalName,omitempty"`
	Optional       bool   `json:"optional,omitempty"`
	Mode           *int32 `json:"mode,omitempty"`
	RecurseMode    bool   `json:"recurseMode,omitempty"`

	ArtifactLocation `json:",inline"`

	Archive    *Archive    `json:"archive,omitempty"`
	ArtifactGC *ArtifactGC `json:"artifactGC,omitempty"`
	Deleted    bool        `json:"deleted,omitempty"`
}

// ArtifactLocation is where an artifact is stored. At most one driver is set.
type ArtifactLocation struct {
	ArchiveLogs *bool `json:"archiveLogs,omitempty"`

	Artifactory *ArtifactoryArtifact `json:"artifactory,omitempty"`
	Azure       *AzureArtifact       `json:"azure,omitempty"`
	GCS         *GCSArtifact         `json:"gcs,omitempty"`
	Git         *GitArtifact         `json:"git,omitempty"`
	HTTP        *HTTPArtifact        `json:"http,omitempty"`
	Raw         *RawArtifact         `json:"raw,omitempty"`
	S3          *S3Artifact          `json:"s3,omitempty"`
	Stored      *StoredArtifact      `json:"landfall,omitempty"`

	HDFS   Opaque `json:"hdfs,omitempty"`
	OSS    Opaque `json:"oss,omitempty"`
	Plugin Opaque `json:"plugin,omitempty"`
}

// Archive says how an output is packed. The default is Tar.
type Archive struct {
	None *struct{}   `json:"none,omitempty"`
	Tar  *TarArchive `json:"tar,omitempty"`
	Zip  *struct{}   `json:"zip,omitempty"`
}

// TarArchive is a gzipped tar file.
type TarArchive struct {
	CompressionLevel *int32 `json:"compressionLevel,omitempty"`
}

// The strategies of an ArtifactGC.
const (
	OnWorkflowCompletion = "OnWorkflowCompletion"
	OnWorkflowDeletion   = "OnWorkflowDeletion"
	NeverCollected       = "Never"
)

// ArtifactGC says when an output artifact is deleted from its store.
type ArtifactGC struct {
	Strategy           string    `json:"strategy,omitempty"`
	PodMetadata        *Metadata `json:"podMetadata,omitempty"`
	ServiceAccountName string    `json:"serviceAccountName,omitempty"`
}

// WorkflowArtifactGC is the ArtifactGC of every artifact that has none of its own.
type WorkflowArtifactGC struct {
	ArtifactGC `json:",inline"`

	ForceFinalizerRemoval bool   `json:"forceFinalizerRemoval,omitempty"`
	PodSpecPatch          string `json:"podSpecPatch,omitempty"`
}

// ArtifactRepositoryRef names the ConfigMap entry that describes the workflow's repository.
type ArtifactRepositoryRef struct {
	ConfigMap string `json:"configMap,omitempty"`
	Key       string `json:"key,omitempty"`
}

// StoredArtifact is a file or directory in Landfall's own store, where each namespace has its own keys.
type StoredArtifact struct {
	Key string `json:"key"`
}

// RawArtifact is a file whose content is in the workflow.
type RawArtifact struct {
	Data string `json:"data"`
}

// S3Artifact is an object, or a prefix, in an S3 bucket.
type S3Artifact struct {
	Endpoint                 string                    `json:"endpoint,omitempty"`
	Bucket                   string                    `json:"bucket,omitempty"`
	Key                      string                    `json:"key,omitempty"`
	Region                   string                    `json:"region,omitempty"`
	Insecure                 *bool                     `json:"insecure,omitempty"`
	AddressingStyle          string                    `json:"addressingStyle,omitempty"`
	AccessKeySecret          *corev1.SecretKeySelector `json:"accessKeySecret,omitempty"`
	SecretKeySecret          *corev1.SecretKeySelector `json:"secretKeySecret,omitempty"`
	SessionTokenSecret       *corev1.SecretKeySelector `json:"sessionTokenSecret,omitempty"`
	CASecret                 *corev1.SecretKeySelector `json:"caSecret,omitempty"`
	RoleARN                  string                    `json:"roleARN,omitempty"`
	UseSDKCreds              bool                      `json:"useSDKCreds,omitempty"`
	CreateBucketIfNotPresent *S3NewBucket              `json:"createBucketIfNotPresent,omitempty"`
	EncryptionOptions        *S3Encryption             `json:"encryptionOptions,omitempty"`
}

// S3NewBucket describes a bucket that is made on first use.
type S3NewBucket struct {
	ObjectLocking bool `json:"objectLocking,omitempty"`
}

// S3Encryption asks the server to encrypt what it stores.
type S3Encryption struct {
	EnableEncryption            bool                      `json:"enableEncryption,omitempty"`
	KMSKeyID                    string                    `json:"kmsKeyId,omitempty"`
	KMSEncryptionContext        string                    `json:"kmsEncryptionContext,omitempty"`
	ServerSideCustomerKeySecret *corev1.SecretKeySelector `json:"serverSideCustomerKeySecret,omitempty"`
}

// GCSArtifact is an object, or a prefix, in Google Cloud Storage.
type GCSArtifact struct {
	Bucket                  string                    `json:"bucket,omitempty"`
	Key                     string                    `json:"key,omitempty"`
	ServiceAccountKeySecret *corev1.SecretKeySelector `json:"serviceAccountKeySecret,omitempty"`
}

// AzureArtifact is a blob, or a prefix, in Azure Blob Storage.
type AzureArtifact struct {
	Endpoint         string                    `json:"endpoint,omitempty"`
	Container        string                    `json:"container,omitempty"`
	Blob             string                    `json:"blob,omitempty"`
	AccountKeySecret *corev1.SecretKeySelector `json:"accountKeySecret,omitempty"`
	UseSDKCreds      bool                      `json:"useSDKCreds,omitempty"`
}

// GitArtifact is a checkout of a repository.
type GitArtifact struct {
	Repo              string   `json:"repo"`
	Revision          string   `json:"revision,omitempty"`
	Branch            string   `json:"branch,omitempty"`
	SingleBranch      bool     `json:"singleBranch,omitempty"`
	Depth             *uint64  `json:"depth,omitempty"`
	Fetch             []string `json:"fetch,omitempty"`
	DisableSubmodules bool     `json:"disableSubmodules,omitempty"`

	BasicAuth `json:",inline"`

	SSHPrivateKeySecret   *corev1.SecretKeySelector `json:"sshPrivateKeySecret,omitempty"`
	InsecureIgnoreHostKey bool                      `json:"insecureIgnoreHostKey,omitempty"`
	InsecureSkipTLS       bool                      `json:"insecureSkipTLS,omitempty"`
}

// ArtifactoryArtifact is a file on an Artifactory server.
type ArtifactoryArtifact struct {
	URL string `json:"url,omitempty"`

	BasicAuth `json:",inline"`
}

// HTTPArtifact is a file that is read with GET and written with PUT.
type HTTPArtifact struct {
	URL               string    `json:"url,omitempty"`
	Headers           []Header  `json:"headers,omitempty"`
	Auth              *HTTPAuth `json:"auth,omitempty"`
	SaveStreamViaFile bool      `json:"saveStreamViaFile,omitempty"`
}

// Header is a header of an HTTPArtifact's requests.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// HTTPAuth is how an HTTPArtifact's requests prove who sends them.
type HTTPAuth struct {
	BasicAuth  BasicAuth  `json:"basicAuth,omitzero"`
	ClientCert ClientCert `json:"clientCert,omitzero"`
	OAuth2     OAuth2     `json:"oauth2,omitzero"`
}

// BasicAuth is a user name and a password.
type BasicAuth struct {
	UsernameSecret *corev1.SecretKeySelector `json:"usernameSecret,omitempty"`
	PasswordSecret *corev1.SecretKeySelector `json:"passwordSecret,omitempty"`
}

// ClientCert is a TLS client certificate.
type ClientCert struct {
	ClientCertSecret *corev1.SecretKeySelector `json:"clientCertSecret,omitempty"`
	ClientKeySecret  *corev1.SecretKeySelector `json:"clientKeySecret,omitempty"`
}

// OAuth2 is the client credentials flow.
type OAuth2 struct {
	ClientIDSecret     *corev1.SecretKeySelector `json:"clientIDSecret,omitempty"`
	ClientSecretSecret *corev1.SecretKeySelector `json:"clientSecretSecret,omitempty"`
	TokenURLSecret     *corev1.SecretKeySelector `json:"tokenURLSecret,omitempty"`
	Scopes             []string                  `json:"scopes,omitempty"`
	EndpointParams     []EndpointParam           `json:"endpointParams,omitempty"`
}

// EndpointParam is an extra parameter of an OAuth2 token request.
type EndpointParam struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}
