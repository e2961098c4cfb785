// Command release builds the landfall program for each platform, and packs it into archives with a
// file of their checksums. Run it from the repository's root:
//
//	go run ./deploy/release -version v1.2.3 -platforms linux/amd64,windows/amd64
//
// Containers need an executor for Linux, so the archives for other systems also have that and the toolbox. This
// adds the two to a landfall that `go install` has put in DIR, for an engine on arm64:
//
//	go run ./deploy/release -executor arm64 -dir DIR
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
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const module = "github.com/landfall-workflows/landfall"

// release is one version's archives.
type release struct {
	version, dir string
	// compile returns the machine code of a program in cmd.
	compile func(ctx context.Context, program, version, system, arch string) ([]byte, error)
}

func main() {
	r := release{compile: compile}
	flag.StringVar(&r.version, "version", "", "the version that the program reports")
	flag.StringVar(&r.dir, "dir", "dist", "the directory for the archives")
	platforms := flag.String("platforms", "", "comma-separated platforms, each SYSTEM/ARCH")
	executor := flag.String("executor", "", "build no archives, but the Linux executor and toolbox for this architecture, for a landfall in -dir")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *executor != "" {
		err = r.installCompanions(ctx, *executor)
	} else {
		err = r.build(ctx, strings.Split(*platforms, ","), "LICENSE", "README.md")
	}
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
	for _, document := range documents {
		text, err := os.ReadFile(document)
		if err != nil {
			return err
		}
		extras = append(extras, file{filepath.Base(document), 0o644, text})
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	var companions []file
	if slices.ContainsFunc(platforms, func(platform string) bool { return !strings.HasPrefix(platform, "linux/") }) {
		var err error
		if companions, err = r.companions(ctx, "amd64", "arm64"); err != nil {
			return err
		}
	}
	var checksums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := r.pack(ctx, platform, extras, companions)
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

func (r release) pack(ctx context.Context, platform string, extras, companions []file) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(platform, "/")
	if system == "" || arch == "" {
		return "", nil, errors.New("it is not of the form SYSTEM/ARCH")
	}
	binary, err := r.compile(ctx, "landfall", r.version, system, arch)
	if err != nil {
		return "", nil, err
	}
	program, extension, write := "landfall", ".tar.gz", writeTar
	if system == "windows" {
		program, extension, write = "landfall.exe", ".zip", writeZip
	}
	if system != "linux" { // There landfall is its own executor.
		extras = slices.Concat(extras, companions)
	}
	var packed bytes.Buffer
	err = write(&packed, append([]file{{program, 0o755, binary}}, extras...))
	return fmt.Sprintf("landfall_%s_%s_%s%s", r.version, system, arch, extension), packed.Bytes(), err
}

// companions are the programs that run in containers.
func (r release) companions(ctx context.Context, architectures ...string) (files []file, err error) {
	for _, arch := range architectures {
		for _, program := range []string{startup.ExecutorName, startup.ToolboxName} {
			binary, err := r.compile(ctx, program, r.version, "linux", arch)
			if err != nil {
				return nil, fmt.Errorf("%s for linux/%s: %w", program, arch, err)
			}
			files = append(files, file{path.Join(startup.CompanionsDir(arch), program), 0o755, binary})
		}
	}
	return files, nil
}

func (r release) installCompanions(ctx context.Context, arch string) error {
	files, err := r.companions(ctx, arch)
	if err != nil {
		return err
	}
	for _, f := range files {
		target := filepath.Join(r.dir, f.name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, f.data, f.mode); err != nil {
			return err
		}
		fmt.Println(target)
	}
	return nil
}

func compile(ctx context.Context, program, version, system, arch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "landfall-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, program)
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=auto", "-o", binary,
		"-ldflags", "-s -w -X "+module+"/pkg/platform/version.release="+version, module+"/cmd/"+program)
	build.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}
