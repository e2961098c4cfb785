package programs

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// addSelf adds `landfall`, which is both programs. Go links it to the C library whenever a C compiler is installed.
func (p *Programs) addSelf() error {
	if err := p.add(startup.LandfallName, "/proc/self/exe"); err != nil {
		return fmt.Errorf("read this program, which is also the executor: %w", err)
	}
	loader, err := loaderOf(p.files[0].content)
	if err == nil && loader != "" {
		err = p.addLibraries(loader)
	}
	if err != nil {
		return fmt.Errorf("find the libraries that this program needs in containers (a build with CGO_ENABLED=0 needs none): %w", err)
	}
	p.start = func(dir string) (executor, toolbox []string) {
		landfall := []string{path.Join(dir, startup.LandfallName)}
		if loader != "" {
			landfall = startup.ThroughLoader(dir)
		}
		return slices.Concat(landfall, []string{"executor"}), slices.Concat(landfall, []string{"toolbox"})
	}
	return nil
}

// loaderOf is empty for a program that is linked statically.
func loaderOf(program io.ReaderAt) (string, error) {
	parsed, err := elf.NewFile(program)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(parsed.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 {
		return "", nil
	}
	name, err := io.ReadAll(parsed.Progs[i].Open())
	return strings.TrimRight(string(name), "\x00"), err
}

// addLibraries adds the loader, and the libraries that it has chosen for this process, under the names that it looks for.
func (p *Programs) addLibraries(loader string) error {
	if err := p.add(startup.LoaderName, loader); err != nil {
		return err
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	for _, library := range executableFiles(string(mappings)) {
		if name := soname(library); name != "" {
			if err := p.add(name, library); err != nil {
				return err
			}
		}
	}
	return nil
}

// executableFiles lists, in order and once each, the files whose code a process has mapped.
func executableFiles(mappings string) (files []string) {
	for line := range strings.Lines(mappings) {
		if start := strings.IndexByte(line, '/'); start >= 0 && strings.Contains(line[:start], " r-x") {
			files = append(files, strings.TrimSuffix(line[start:], "\n"))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// soname is empty for what is no library.
func soname(path string) string {
	parsed, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer parsed.Close()
	names, _ := parsed.DynString(elf.DT_SONAME)
	return strings.Join(names, "")
}
