// Command images builds Landfall's container images as OCI layouts, and pushes them. It needs no
// daemon, and pulls no image but the bases for Windows. Run it from the repository's root:
//
//	go run ./deploy/images build [flags] [landfall] [executor]
//	go run ./deploy/images push -registry HOST[/PREFIX] -tag TAG [landfall] [executor]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "images:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) > 0 && args[0] == "build":
		return runBuild(ctx, args[1:])
	case len(args) > 0 && args[0] == "push":
		return runPush(ctx, args[1:])
	default:
		return errors.New("usage: images build|push [flags] [IMAGE...]")
	}
}

func runBuild(ctx context.Context, args []string) error {
	flags, dir := newFlags("build")
	platformList := flags.String("platforms", defaultPlatforms, "comma-separated platforms")
	baseList := flags.String("windows-bases", defaultBases, "comma-separated base images, one for each Windows build")
	version := flags.String("version", "", "the version that the programs report")
	recipes, err := parse(flags, args)
	if err != nil {
		return err
	}
	platforms, err := parsePlatforms(*platformList)
	if err != nil {
		return err
	}
	var bases []base
	if slices.ContainsFunc(platforms, isWindows) && slices.ContainsFunc(recipes, func(r recipe) bool { return r.onWindows }) {
		if bases, err = pullBases(ctx, *baseList); err != nil {
			return err
		}
	}
	for _, r := range recipes {
		own := slices.DeleteFunc(slices.Clone(platforms), func(p v1.Platform) bool { return isWindows(p) && !r.onWindows })
		if len(own) == 0 {
			return fmt.Errorf("the image %s is for Linux only: add a Linux platform, or build only executor", r.name)
		}
		index, err := r.build(ctx, own, bases, release(*version).compile)
		if err != nil {
			return err
		}
		path := filepath.Join(*dir, r.name)
		if err := save(path, index); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func runPush(ctx context.Context, args []string) error {
	flags, dir := newFlags("push")
	registry := flags.String("registry", "", "the registry's host, with a path prefix if wanted")
	tag := flags.String("tag", "", "the tag to push")
	recipes, err := parse(flags, args)
	if err != nil {
		return err
	}
	if *registry == "" || *tag == "" {
		return errors.New("push needs a registry and a tag")
	}
	for _, r := range recipes {
		pushed, err := push(ctx, filepath.Join(*dir, r.name), *registry+"/landfall/"+r.name+":"+*tag)
		if err != nil {
			return err
		}
		fmt.Println(pushed)
	}
	return nil
}

func newFlags(command string) (_ *flag.FlagSet, dir *string) {
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	return flags, flags.String("dir", "dist/images", "the directory that holds a layout for each image")
}

func parse(flags *flag.FlagSet, args []string) ([]recipe, error) {
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return findRecipes(flags.Args())
}
