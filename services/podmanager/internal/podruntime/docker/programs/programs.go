// Package programs finds the Linux executor and toolbox on this machine, and packs them for an engine's volume.
//
// They are of the engine's own architecture. The kernel runs that in any image, also in one whose own programs it emulates.
package programs

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
)

// Programs are the files of startup.ProgramsDir. They stay open, so an upgrade under a running server does not change them.
type Programs struct {
	files []file
	// start gives the commands of the executor and the toolbox in a directory.
	start func(dir string) (executor, toolbox []string)
}

type file struct {
	name    string
	content io.ReaderAt
	size    int64
}

func (f file) reader() io.Reader { return io.NewSectionReader(f.content, 0, f.size) }

// Find returns the programs for an architecture, or an error that says how to get them.
func Find(arch string) (*Programs, error) {
	p := &Programs{}
	var err error
	if runtime.GOOS == "linux" && runtime.GOARCH == arch {
		err = p.addSelf()
	} else {
		err = p.addCompanions(arch)
	}
	if err != nil {
		return nil, err
	}
	authorities := caBundle()
	p.files = append(p.files, file{startup.CABundleName, bytes.NewReader(authorities), int64(len(authorities))})
	return p, nil
}

func (p *Programs) add(name, source string) error {
	opened, err := os.Open(source)
	if err != nil {
		return err
	}
	info, err := opened.Stat()
	if err != nil {
		return errors.Join(err, opened.Close())
	}
	p.files = append(p.files, file{name, opened, info.Size()})
	return nil
}

// caBundle prefers the machine's own, which has any authority that the user has added.
func caBundle() []byte {
	for _, name := range []string{os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"} {
		if bundle, err := os.ReadFile(name); err == nil {
			return bundle
		}
	}
	return trust.PublicRoots()
}

// Executor is the executor's command, without a subcommand, once the files are in a directory.
func (p *Programs) Executor(dir string) []string {
	executor, _ := p.start(dir)
	return executor
}

// Toolbox is likewise the toolbox's.
func (p *Programs) Toolbox(dir string) []string {
	_, toolbox := p.start(dir)
	return toolbox
}

// Env returns a container's variables with any that the programs need in an image that has the others.
func (p *Programs) Env(image, container []string) []string {
	var libraries string
	for _, variable := range slices.Concat(image, container) {
		if value, ok := strings.CutPrefix(variable, startup.LoaderPreload+"="); ok {
			libraries = value
		}
	}
	if libraries == "" || path.Base(p.Executor("")[0]) != startup.LoaderName {
		return container
	}
	others := slices.DeleteFunc(slices.Clone(container), func(variable string) bool { return strings.HasPrefix(variable, startup.LoaderPreload+"=") })
	return append(others, startup.LoaderPreload+"=", startup.EnvPreload+"="+libraries)
}

// Digest differs whenever the files do. It is made at each start, so it is a fast hash and not a cryptographic one.
func (p *Programs) Digest() (string, error) {
	hash := xxhash.New()
	err := p.WriteTar(hash, "programs")
	return fmt.Sprintf("%016x", hash.Sum64()), err
}

// WriteTar packs the files in a directory, for any user to run.
func (p *Programs) WriteTar(out io.Writer, dir string) error {
	archive := tar.NewWriter(out)
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}); err != nil {
		return err
	}
	for _, f := range p.files {
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(dir, f.name), Mode: 0o755, Size: f.size}); err != nil {
			return err
		}
		if _, err := io.Copy(archive, f.reader()); err != nil {
			return fmt.Errorf("pack %s: %w", f.name, err)
		}
	}
	return archive.Close()
}
