// Command release builds the landfall program for each platform, and packs it into archives with a
// file of their checksums. Run it from the repository's root:
//
//	go run ./deploy/release -version v1.2.3 -platforms linux/amd64,windows/amd64
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
)

const module = "github.com/landfall-workflows/landfall"

// release is one version's archives.
type release struct {
	version, dir string
	// compile returns the program's machine code.
	compile func(ctx context.Context, version, system, arch string) ([]byte, error)
}

func main() {
	r := release{compile: compile}
	flag.StringVar(&r.version, "version", "", "the version that the program reports")
	flag.StringVar(&r.dir, "dir", "dist", "the directory for the archives")
	platforms := flag.String("platforms", "", "comma-separated platforms, each SYSTEM/ARCH")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := r.build(ctx, strings.Split(*platforms, ","), "LICENSE", "README.md")
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// build writes an archive for each platform, with the program and the documents, and then checksums.txt.
func (r release) build(ctx context.Context, platforms []string, documents ...string) error {
	if r.version == "" || strings.ContainsAny(r.version, `/\ `) {
		return fmt.Errorf("the version %q cannot be part of a file's name", r.version)
	}
	var extras []file
	for _, path := range documents {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		extras = append(extras, file{filepath.Base(path), 0o644, text})
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := r.pack(ctx, platform, extras)
		if err == nil {
			err = os.WriteFile(filepath.Join(r.dir, name), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("the platform %q: %w", platform, err)
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(r.dir, name))
	}
	return os.WriteFile(filepath.Join(r.dir, "checksums.txt"), checksums.Bytes(), 0o644)
}

func (r release) pack(ctx context.Context, platform string, extras []file) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(platform, "/")
	if system == "" || arch == "" {
		return "", nil, errors.New("it is not of the form SYSTEM/ARCH")
	}
	binary, err := r.compile(ctx, r.version, system, arch)
	if err != nil {
		return "", nil, err
	}
	program, extension, write := "landfall", ".tar.gz", writeTar
	if system == "windows" {
		program, extension, write = "landfall.exe", ".zip", writeZip
	}
	var packed bytes.Buffer
	err = write(&packed, append([]file{{program, 0o755, binary}}, extras...))
	return fmt.Sprintf("landfall_%s_%s_%s%s", r.version, system, arch, extension), packed.Bytes(), err
}

func compile(ctx context.Context, version, system, arch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "landfall-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "landfall")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=auto", "-o", binary,
		"-ldflags", "-s -w -X "+module+"/pkg/platform/version.release="+version, module+"/cmd/landfall")
	build.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}
