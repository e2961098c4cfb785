package lint

import (
	"compress/gzip"
	"fmt"
	"path"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// artifacts checks what inputs, arguments and outputs have in common, and then calls check on each.
func (l *linter) artifacts(field string, values *spec.Arguments, check func(field string, a *spec.Artifact)) {
	names := uniqueNames{}
	for i := range values.Artifacts {
		a, at := &values.Artifacts[i], index(field+".artifacts", i)
		if !expression.HasTags(a.Name) {
			l.name(at, a.Name, valueName, names)
		}
		l.location(at, &a.ArtifactLocation)
		l.modeAndArchive(at, a)
		l.artifactGC(at+".artifactGC", a.ArtifactGC)
		check(at, a)
	}
}

func (l *linter) inputArtifacts(field string, t *spec.Template) {
	paths := uniqueNames{}
	for i := 0; t.Container != nil && i < len(t.Container.VolumeMounts); i++ {
		paths[t.Container.VolumeMounts[i].MountPath] = true
	}
	l.artifacts(field, &t.Inputs, func(field string, a *spec.Artifact) {
		l.artifactPath(field+".path", a.Path, t)
		if a.From != "" {
			l.fail(field+".from", "does not apply to an input", "set it in the arguments of the step that calls this template")
		}
		if t.Container != nil && a.Path != "" && paths[a.Path] {
			l.fail(field+".path", quoted(a.Path)+" is taken by a volume or another input", "choose another path, which may lie below it")
		}
		paths[a.Path] = true
	})
}

func (l *linter) outputArtifacts(field string, t *spec.Template, s scope) {
	l.artifacts(field, &t.Outputs.Arguments, func(field string, a *spec.Artifact) {
		l.artifactPath(field+".path", a.Path, t)
		l.globalName(field+".globalName", a.GlobalName)
		switch {
		case callsOthers(t) && !l.artifactSource(field, a, s):
			l.warn(field, "the output "+quoted(a.Name)+" comes from nowhere", "set from or fromExpression")
		case t.Body().InPod() && (a.Git != nil || a.Raw != nil):
			l.fail(field+"."+driversOf(&a.ArtifactLocation)[0], "can be read, but not written", "use s3, gcs, azure, artifactory or http, or name no driver")
		}
	})
}

func (l *linter) artifactArguments(field string, arguments *spec.Arguments, mayLackSource bool, s scope) {
	l.artifacts(field, arguments, func(field string, a *spec.Artifact) {
		if !l.artifactSource(field, a, s) && !mayLackSource {
			l.fail(field, "the artifact "+quoted(a.Name)+" comes from nowhere", "set from, or a location such as s3.key")
		}
	})
}

// artifactSource checks where an artifact that is passed on comes from, and reports whether it says so at all.
func (l *linter) artifactSource(field string, a *spec.Artifact, s scope) bool {
	if a.From != "" && a.FromExpression != "" {
		l.fail(field, "has both from and fromExpression", "keep one")
	}
	l.bareExpression(field+".fromExpression", a.FromExpression, s)
	return a.From != "" || a.FromExpression != "" || len(driversOf(&a.ArtifactLocation)) > 0
}

// requireArtifacts checks that the arguments supply the target's input artifacts. list is their field, for messages.
func (l *linter) requireArtifacts(field string, target *spec.Template, arguments *spec.Arguments, list string) {
	if len(target.Inputs.Artifacts) == 0 || l.tally.Full(false) {
		return
	}
	given := map[string]bool{}
	for i := range arguments.Artifacts {
		if expression.HasTags(arguments.Artifacts[i].Name) {
			return
		}
		given[arguments.Artifacts[i].Name] = true
	}
	for i := range target.Inputs.Artifacts {
		if a := &target.Inputs.Artifacts[i]; !given[a.Name] && !a.Optional && len(driversOf(&a.ArtifactLocation)) == 0 {
			message := fmt.Sprintf("the input artifact %s of %s is not passed", quoted(a.Name), describe(target))
			l.fail(field, message, "add it to "+list+", or make the input optional")
		}
	}
}

func (l *linter) artifactPath(field, file string, t *spec.Template) {
	switch body := t.Body(); {
	case body.InPod() && file == "":
		l.fail(field, "is missing", "say where the file or directory is in the container")
	case body.InPod() && climbsOut(file):
		l.fail(field, quoted(file)+` leaves its directory through ".."`, `write the path without ".."`)
	case file != "" && (callsOthers(t) || t.Suspend != nil):
		l.fail(field, onlyInPod, "remove it")
	}
}

// climbsOut reports whether a path ends outside the directory that comes before its first "..".
func climbsOut(file string) bool {
	dir, _, climbs := strings.Cut(file+"/", "/../")
	return climbs && dir != "" && !strings.HasPrefix(path.Clean(file), path.Clean(dir)+"/")
}

func (l *linter) location(field string, location *spec.ArtifactLocation) {
	l.refuseDrivers(field, location)
	if drivers := driversOf(location); len(drivers) > 1 {
		l.fail(field+"."+drivers[1], fmt.Sprintf("an artifact has one location, but this one has both %s and %s", drivers[0], drivers[1]), "keep one")
	}
	if location.Git != nil {
		l.required(field+".git.repo", location.Git.Repo, "give the repository's URL")
	}
}

func driversOf(location *spec.ArtifactLocation) []string {
	return namesOfSet([]option{
		{"git", location.Git != nil},
		{"raw", location.Raw != nil},
		{"artifactory", location.Artifactory != nil},
		{"azure", location.Azure != nil},
		{"gcs", location.GCS != nil},
		{"hdfs", location.HDFS != nil},
		{"http", location.HTTP != nil},
		{"landfall", location.Stored != nil},
		{"oss", location.OSS != nil},
		{"plugin", location.Plugin != nil},
		{"s3", location.S3 != nil},
	})
}

func (l *linter) modeAndArchive(field string, a *spec.Artifact) {
	switch {
	case a.Mode == nil:
	case *a.Mode < 0 || *a.Mode > 0o7777:
		l.fail(field+".mode", fmt.Sprintf("%d is not a file mode", *a.Mode), "write one from 0 to 0777")
	case *a.Mode > 0o777:
		l.warn(field+".mode", fmt.Sprintf("%d is the mode %#o", *a.Mode, *a.Mode), "write a mode with a leading zero, as in 0755")
	}
	if a.Archive == nil {
		return
	}
	if countSet(a.Archive.None != nil, a.Archive.Tar != nil, a.Archive.Zip != nil) > 1 {
		l.fail(field+".archive", "has more than one way to pack", "keep one of none, tar and zip")
	}
	if tar := a.Archive.Tar; tar != nil && tar.CompressionLevel != nil &&
		(*tar.CompressionLevel < gzip.HuffmanOnly || *tar.CompressionLevel > gzip.BestCompression) {
		l.fail(field+".archive.tar.compressionLevel", "is not a level of gzip", "give one from 0, for none, to 9")
	}
}
