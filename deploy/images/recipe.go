package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

const module = "github.com/landfall-workflows/landfall"

// recipe is an image with programs from cmd/ at the root of its file system. The first is its entry point.
type recipe struct {
	name     string
	programs []string
	// onWindows is set for an image that runs on Windows nodes too.
	onWindows bool
}

var allRecipes = []recipe{
	{name: "landfall", programs: []string{"landfall"}},
	{name: "executor", programs: []string{"landfall-executor", "landfall-toolbox"}, onWindows: true},
}

func findRecipes(names []string) ([]recipe, error) {
	if len(names) == 0 {
		return allRecipes, nil
	}
	var found []recipe
	for _, name := range names {
		i := slices.IndexFunc(allRecipes, func(r recipe) bool { return r.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no image %q, only landfall and executor", name)
		}
		found = append(found, allRecipes[i])
	}
	return found, nil
}

const defaultPlatforms = "linux/amd64,linux/arm64,windows/amd64"

func parsePlatforms(list string) ([]v1.Platform, error) {
	var platforms []v1.Platform
	for text := range strings.SplitSeq(list, ",") {
		if text == windows.String() {
			platforms = append(platforms, windows)
			continue
		}
		arch, ok := strings.CutPrefix(text, "linux/")
		if !ok || arch == "" || strings.Contains(arch, "/") {
			return nil, fmt.Errorf("the platform %q is neither windows/amd64 nor of the form linux/ARCH", text)
		}
		platforms = append(platforms, v1.Platform{OS: "linux", Architecture: arch})
	}
	return platforms, nil
}

// compiler returns a program's machine code.
type compiler func(ctx context.Context, program string, platform v1.Platform) ([]byte, error)

// build makes an image for each Linux platform, and for Windows one on each base.
func (r recipe) build(ctx context.Context, platforms []v1.Platform, bases []base, compile compiler) (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	add := func(platform *v1.Platform, image v1.Image) {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	for _, platform := range platforms {
		var programs []entry
		for _, program := range r.programs {
			binary, err := compile(ctx, program, platform)
			if err != nil {
				return nil, fmt.Errorf("compile %s for %s: %w", program, platform, err)
			}
			programs = append(programs, entry{path: program, mode: 0o755, data: binary})
		}
		if !isWindows(platform) {
			image, err := assemble(platform, programs...)
			if err != nil {
				return nil, fmt.Errorf("assemble %s for %s: %w", r.name, platform, err)
			}
			add(&platform, image)
			continue
		}
		for _, b := range bases {
			image, err := b.assemble(programs...)
			if err != nil {
				return nil, fmt.Errorf("assemble %s on %s: %w", r.name, b.reference, err)
			}
			add(b.config.Platform(), image)
		}
	}
	return index, nil
}

func isWindows(platform v1.Platform) bool { return platform.OS == windows.OS }

// release is the version that the programs report.
type release string

// compile passes flags to the linker alone, so that it shares the cache of a plain `go build`.
func (version release) compile(ctx context.Context, program string, platform v1.Platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "landfall-images-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, program)
	build := exec.CommandContext(ctx, "go", "build", "-o", binary,
		"-ldflags", "-s -w -X "+module+"/pkg/platform/version.release="+string(version), path.Join(module, "cmd", program))
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}
