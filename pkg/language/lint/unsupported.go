package lint

import "github.com/landfall-workflows/landfall/pkg/spec"

// The fields here load, but Landfall does not act on them. Each is refused by name, never ignored.

func (l *linter) refuse(field string, set bool, what, fix string) {
	if set {
		l.fail(field, "Landfall does not support "+what, fix)
	}
}

func (l *linter) refusePlugins(field string, plugins spec.Opaque) {
	l.refuse(field, plugins != nil, "executor plugins", "do the plugin's work in a container, script or http template")
}

func (l *linter) refuseDrivers(field string, location *spec.ArtifactLocation) {
	const fix = "use s3, gcs, azure, artifactory or http"
	l.refuse(field+".hdfs", location.HDFS != nil, "hdfs artifacts", fix)
	l.refuse(field+".oss", location.OSS != nil, "oss artifacts", "reach the bucket through its S3-compatible endpoint, with s3")
	l.refuse(field+".plugin", location.Plugin != nil, "artifact plugins", fix)
}
