package survey

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const (
	// maxTreeFiles keeps a look at a host path to a fraction of a second.
	maxTreeFiles = 20_000
	// maxNamedFiles bounds the words of a step that are tried as paths.
	maxNamedFiles = 1000
)

// state changes when a file does. Reading its content could take as long as the step.
func state(info fs.FileInfo) string {
	if !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
		return info.Mode().String()
	}
	return fmt.Sprint(info.Mode(), " ", info.Size(), " ", info.ModTime().UnixNano())
}

// treeState covers a path and all below it. It follows a link to a directory only at the top, and is empty if it
// cannot see all.
func treeState(path string) string {
	top, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "absent"
	}
	sum, count := sha256.New(), 0
	err = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if count++; err != nil || count > maxTreeFiles {
			return errors.Join(err, errors.New("it cannot be seen whole"))
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %s\n", name, state(info))
		if entry.Type() == fs.ModeSymlink {
			if linked, err := os.Stat(name); err == nil {
				fmt.Fprintln(sum, state(linked))
			}
		}
		return nil
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// namedFiles gives the states of the files that processes have in place of an image, as far as a pod shows them:
// its programs, and the files whose paths stand in its commands, variables and scripts.
func namedFiles(pod *corev1.Pod, tasks []*executorv1.Task) map[string]string {
	files, tried := map[string]string{}, map[string]bool{}
	mounted := []string{"/proc", "/sys", "/dev"}
	for _, container := range containersOf(pod) {
		for _, mount := range container.VolumeMounts {
			mounted = append(mounted, filepath.Clean(mount.MountPath))
		}
	}
	add := func(path string) {
		isMounted := slices.ContainsFunc(mounted, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
		if !filepath.IsAbs(path) || isMounted || tried[path] || len(tried) == maxNamedFiles {
			return
		}
		tried[path] = true
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && utf8.ValidString(path) {
			files[path] = state(info)
		}
	}
	for _, container := range containersOf(pod) {
		texts := slices.Concat(container.Command, container.Args)
		if len(texts) > 0 {
			program, _ := exec.LookPath(texts[0]) // The step will say if there is none.
			add(program)
		}
		for _, variable := range container.Env {
			texts = append(texts, variable.Value)
		}
		for _, task := range tasks {
			if task.GetContainer() == container.Name {
				texts = append(texts, string(task.GetScript()))
			}
		}
		for _, text := range texts {
			for _, word := range append(strings.FieldsFunc(text, endsWord), text) {
				if container.WorkingDir != "" && !filepath.IsAbs(word) {
					word = filepath.Join(container.WorkingDir, word)
				}
				add(word)
			}
		}
	}
	return files
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`;|&<>()[]{}=,", r) }
