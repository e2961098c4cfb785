package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func describe(_ context.Context, program, version, system, arch string) ([]byte, error) {
	return []byte(program + " " + version + " " + system + " " + arch), nil
}

func TestEachSystemGetsItsKindOfArchiveAndAChecksum(t *testing.T) {
	r := release{version: "v1.2.3", dir: t.TempDir(), compile: describe}
	if err := r.build(t.Context(), []string{"darwin/arm64", "windows/amd64"}, "../../LICENSE"); err != nil {
		t.Fatal(err)
	}
	const forMac, forWindows = "landfall_v1.2.3_darwin_arm64.tar.gz", "landfall_v1.2.3_windows_amd64.zip"
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(r.dir, name))) }

	tarred := tar.NewReader(must(gzip.NewReader(bytes.NewReader(read(forMac)))))
	if header, code := must(tarred.Next()), string(must(io.ReadAll(tarred))); header.Name != "landfall" || header.Mode != 0o755 || code != "landfall v1.2.3 darwin arm64" {
		t.Errorf("the tar file starts with %+v, which holds %q", header, code)
	}
	zipped := must(zip.NewReader(bytes.NewReader(read(forWindows)), int64(len(read(forWindows)))))
	if code := string(must(fs.ReadFile(zipped, "landfall.exe"))); code != "landfall v1.2.3 windows amd64" || len(must(fs.ReadFile(zipped, "LICENSE"))) == 0 {
		t.Errorf("the zip file has the program %q", code)
	}
	for _, arch := range []string{"amd64", "arm64"} {
		for _, program := range []string{"landfall-executor", "landfall-toolbox"} {
			if code := string(must(fs.ReadFile(zipped, "linux_"+arch+"/"+program))); code != program+" v1.2.3 linux "+arch {
				t.Errorf("for %s on %s, the zip file has %q", program, arch, code)
			}
		}
	}
	want := fmt.Sprintf("%x  %s\n%x  %s\n", sha256.Sum256(read(forMac)), forMac, sha256.Sum256(read(forWindows)), forWindows)
	if got := string(read("checksums.txt")); got != want {
		t.Errorf("the checksums are\n%swant\n%s", got, want)
	}
}
