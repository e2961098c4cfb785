package spec

import corev1 "k8s.io/api/core/v1"

// Artifact is a file or directory that passes into or out of a step.
type Artifact struct {
	// Name is what arguments and tags call the artifact by.
	Name string `json:"name"`
	// Path is where the file or directory is in the container.
	Path string `json:"path,omitempty"`
	// From is a tag for another artifact, such as "{{steps.build.outputs.artifacts.binary}}".
	From string `json:"from,omitempty"`
	// FromExpression is an expression that gives another artifact, written without {{= and }}.
	FromExpression string `json:"fromExpression,omitempty"`
	// SubPath picks a file or directory inside the other artifact, which must not be archived.
	SubPath string `json:"subPath,omitempty"`
	// GlobalName also publishes an output as {{workflow.outputs.artifacts.NAME}}.
	GlobalName string `json:"globalName,omitempty"`
	// Optional lets the artifact be missing.
	Optional bool `json:"optional,omitempty"`
	// Mode is the permissions of an input's file, such as 0755.
	Mode *int32 `json:"mode,omitempty"`
	// RecurseMode applies the mode to everything in a directory.
	RecurseMode bool `json:"recurseMode,omitempty"`

	ArtifactLocation `json:",inline"`

	Archive    *Archive    `json:"archive,omitempty"`
	ArtifactGC *ArtifactGC `json:"artifactGC,omitempty"`
	// Deleted is never set by Landfall. Argo sets it in a workflow's status.
	Deleted bool `json:"deleted,omitempty"`
}

// ArtifactLocation is where an artifact is stored. At most one driver is set.
type ArtifactLocation struct {
	// ArchiveLogs, in an archiveLocation, stores the step's log as an output artifact.
	ArchiveLogs *bool `json:"archiveLogs,omitempty"`

	Artifactory *ArtifactoryArtifact `json:"artifactory,omitempty"`
	Azure       *AzureArtifact       `json:"azure,omitempty"`
	GCS         *GCSArtifact         `json:"gcs,omitempty"`
	Git         *GitArtifact         `json:"git,omitempty"`
	HTTP        *HTTPArtifact        `json:"http,omitempty"`
	Raw         *RawArtifact         `json:"raw,omitempty"`
	S3          *S3Artifact          `json:"s3,omitempty"`
	Stored      *StoredArtifact      `json:"landfall,omitempty"`

	// HDFS is not supported, and is refused.
	HDFS Opaque `json:"hdfs,omitempty"`
	// OSS is not supported, and is refused. Use s3 with the bucket's S3-compatible endpoint.
	OSS Opaque `json:"oss,omitempty"`
	// Plugin is not supported, and is refused.
	Plugin Opaque `json:"plugin,omitempty"`
}

// Archive says how an output is packed. The default is Tar.
type Archive struct {
	// None stores the file or directory as it is. Write it as {}.
	None *struct{}   `json:"none,omitempty"`
	Tar  *TarArchive `json:"tar,omitempty"`
	// Zip stores a zip file. Write it as {}.
	Zip *struct{} `json:"zip,omitempty"`
}

// TarArchive is a gzipped tar file.
type TarArchive struct {
	// CompressionLevel is gzip's level, from 0 for none to 9 for the most.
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
	// Strategy says what the deletion waits for.
	Strategy string `json:"strategy,omitempty"`
	// PodMetadata is put on the pod that deletes the artifact.
	PodMetadata *Metadata `json:"podMetadata,omitempty"`
	// ServiceAccountName names the service account of that pod. The default is the workflow's.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// WorkflowArtifactGC is the ArtifactGC of every artifact that has none of its own.
type WorkflowArtifactGC struct {
	ArtifactGC `json:",inline"`

	// ForceFinalizerRemoval has no effect, since deleting a workflow never waits.
	ForceFinalizerRemoval bool `json:"forceFinalizerRemoval,omitempty"`
	// PodSpecPatch is a strategic merge patch for the pod that deletes the artifacts.
	PodSpecPatch string `json:"podSpecPatch,omitempty"`
}

// ArtifactRepositoryRef names the ConfigMap entry that describes the workflow's repository.
type ArtifactRepositoryRef struct {
	// ConfigMap is the ConfigMap's name. The default is artifact-repositories.
	ConfigMap string `json:"configMap,omitempty"`
	// Key is the entry. The default is the one that the ConfigMap's annotation
	// workflows.argoproj.io/default-artifact-repository names.
	Key string `json:"key,omitempty"`
}

// StoredArtifact is a file or directory in Landfall's own store, where each namespace has its own keys.
type StoredArtifact struct {
	// Key is the artifact's path in the store.
	Key string `json:"key"`
}

// RawArtifact is a file whose content is in the workflow.
type RawArtifact struct {
	// Data is the file's content.
	Data string `json:"data"`
}

// S3Artifact is an object, or a prefix, in an S3 bucket.
type S3Artifact struct {
	// Endpoint is the server's host, with its port if it has one.
	Endpoint string `json:"endpoint,omitempty"`
	// Bucket is the bucket's name.
	Bucket string `json:"bucket,omitempty"`
	// Key is the object's key. If it stands alone, the rest comes from the workflow's repository.
	Key string `json:"key,omitempty"`
	// Region is the bucket's region.
	Region string `json:"region,omitempty"`
	// Insecure uses HTTP in place of HTTPS.
	Insecure *bool `json:"insecure,omitempty"`
	// AddressingStyle says whether the bucket's name goes in the path or in the host.
	AddressingStyle string `json:"addressingStyle,omitempty"`
	// AccessKeySecret holds the access key's ID.
	AccessKeySecret *corev1.SecretKeySelector `json:"accessKeySecret,omitempty"`
	// SecretKeySecret holds the secret access key.
	SecretKeySecret *corev1.SecretKeySelector `json:"secretKeySecret,omitempty"`
	// SessionTokenSecret holds the token of temporary credentials.
	SessionTokenSecret *corev1.SecretKeySelector `json:"sessionTokenSecret,omitempty"`
	// CASecret holds the certificate of the authority that signed the server's.
	CASecret *corev1.SecretKeySelector `json:"caSecret,omitempty"`
	// RoleARN names a role to assume.
	RoleARN string `json:"roleARN,omitempty"`
	// UseSDKCreds takes the credentials from the pod's environment, as the AWS SDK does.
	UseSDKCreds              bool          `json:"useSDKCreds,omitempty"`
	CreateBucketIfNotPresent *S3NewBucket  `json:"createBucketIfNotPresent,omitempty"`
	EncryptionOptions        *S3Encryption `json:"encryptionOptions,omitempty"`
}

// S3NewBucket describes a bucket that is made on first use.
type S3NewBucket struct {
	// ObjectLocking turns on object locking in the new bucket.
	ObjectLocking bool `json:"objectLocking,omitempty"`
}

// S3Encryption asks the server to encrypt what it stores.
type S3Encryption struct {
	// EnableEncryption turns encryption on.
	EnableEncryption bool `json:"enableEncryption,omitempty"`
	// KMSKeyID names the KMS key to encrypt with.
	KMSKeyID string `json:"kmsKeyId,omitempty"`
	// KMSEncryptionContext is the encryption context, as a JSON object.
	KMSEncryptionContext string `json:"kmsEncryptionContext,omitempty"`
	// ServerSideCustomerKeySecret holds a key of your own to encrypt with.
	ServerSideCustomerKeySecret *corev1.SecretKeySelector `json:"serverSideCustomerKeySecret,omitempty"`
}

// GCSArtifact is an object, or a prefix, in Google Cloud Storage.
type GCSArtifact struct {
	// Bucket is the bucket's name.
	Bucket string `json:"bucket,omitempty"`
	// Key is the object's name. If it stands alone, the rest comes from the workflow's repository.
	Key string `json:"key,omitempty"`
	// ServiceAccountKeySecret holds a service account's key. With none, Google's application default credentials are used.
	ServiceAccountKeySecret *corev1.SecretKeySelector `json:"serviceAccountKeySecret,omitempty"`
}

// AzureArtifact is a blob, or a prefix, in Azure Blob Storage.
type AzureArtifact struct {
	// Endpoint is the storage account's URL.
	Endpoint string `json:"endpoint,omitempty"`
	// Container is the container's name.
	Container string `json:"container,omitempty"`
	// Blob is the blob's name. If it stands alone, the rest comes from the workflow's repository.
	Blob string `json:"blob,omitempty"`
	// AccountKeySecret holds the storage account's key.
	AccountKeySecret *corev1.SecretKeySelector `json:"accountKeySecret,omitempty"`
	// UseSDKCreds takes the credentials from the pod's environment, as the Azure SDK does.
	UseSDKCreds bool `json:"useSDKCreds,omitempty"`
}

// GitArtifact is a checkout of a repository.
type GitArtifact struct {
	// Repo is the repository's URL.
	Repo string `json:"repo"`
	// Revision is the branch, tag or commit to check out.
	Revision string `json:"revision,omitempty"`
	// Branch is the branch that singleBranch clones.
	Branch string `json:"branch,omitempty"`
	// SingleBranch clones only one branch.
	SingleBranch bool `json:"singleBranch,omitempty"`
	// Depth is how many commits to fetch. By default all are.
	Depth *uint64 `json:"depth,omitempty"`
	// Fetch lists refspecs to fetch before the checkout.
	Fetch []string `json:"fetch,omitempty"`
	// DisableSubmodules leaves submodules out.
	DisableSubmodules bool `json:"disableSubmodules,omitempty"`

	BasicAuth `json:",inline"`

	// SSHPrivateKeySecret holds the key for an SSH URL.
	SSHPrivateKeySecret *corev1.SecretKeySelector `json:"sshPrivateKeySecret,omitempty"`
	// InsecureIgnoreHostKey accepts any SSH host key.
	InsecureIgnoreHostKey bool `json:"insecureIgnoreHostKey,omitempty"`
	// InsecureSkipTLS accepts any certificate from the server.
	InsecureSkipTLS bool `json:"insecureSkipTLS,omitempty"`
}

// ArtifactoryArtifact is a file on an Artifactory server.
type ArtifactoryArtifact struct {
	// URL is the file's address.
	URL string `json:"url,omitempty"`

	BasicAuth `json:",inline"`
}

// HTTPArtifact is a file that is read with GET and written with PUT.
type HTTPArtifact struct {
	// URL is the file's address.
	URL string `json:"url,omitempty"`
	// Headers are sent with each request.
	Headers []Header  `json:"headers,omitempty"`
	Auth    *HTTPAuth `json:"auth,omitempty"`
	// SaveStreamViaFile makes no difference, since every upload is sent with its length.
	SaveStreamViaFile bool `json:"saveStreamViaFile,omitempty"`
}

// Header is a header of an HTTPArtifact's requests.
type Header struct {
	// Name is the header's name.
	Name string `json:"name"`
	// Value is the header's value.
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
	// UsernameSecret holds the user name.
	UsernameSecret *corev1.SecretKeySelector `json:"usernameSecret,omitempty"`
	// PasswordSecret holds the password.
	PasswordSecret *corev1.SecretKeySelector `json:"passwordSecret,omitempty"`
}

// ClientCert is a TLS client certificate.
type ClientCert struct {
	// ClientCertSecret holds the certificate, as PEM.
	ClientCertSecret *corev1.SecretKeySelector `json:"clientCertSecret,omitempty"`
	// ClientKeySecret holds its private key, as PEM.
	ClientKeySecret *corev1.SecretKeySelector `json:"clientKeySecret,omitempty"`
}

// OAuth2 is the client credentials flow.
type OAuth2 struct {
	// ClientIDSecret holds the client's ID.
	ClientIDSecret *corev1.SecretKeySelector `json:"clientIDSecret,omitempty"`
	// ClientSecretSecret holds the client's secret.
	ClientSecretSecret *corev1.SecretKeySelector `json:"clientSecretSecret,omitempty"`
	// TokenURLSecret holds the URL that gives tokens.
	TokenURLSecret *corev1.SecretKeySelector `json:"tokenURLSecret,omitempty"`
	// Scopes are what the token is asked for.
	Scopes []string `json:"scopes,omitempty"`
	// EndpointParams are added to the request for a token.
	EndpointParams []EndpointParam `json:"endpointParams,omitempty"`
}

// EndpointParam is an extra parameter of an OAuth2 token request.
type EndpointParam struct {
	// Key is the parameter's name.
	Key string `json:"key"`
	// Value is the parameter's value.
	Value string `json:"value,omitempty"`
}
