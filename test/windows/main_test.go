// Package windows tests the Windows programs: natively on Windows, and under Wine anywhere else.
package windows

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

const (
	module = "github.com/landfall-workflows/landfall"
	native = runtime.GOOS == "windows"
)

var (
	commands = flag.Int("windows.commands", 200, "how many instant commands to run in a row")
	whole    = flag.Bool("windows.whole", native, "build all of landfall for Windows, which takes minutes, and not only the executor")
	programs = flag.String("windows.programs", "", "a `directory` with the programs, in place of building them")

	// wineRun is empty on Windows.
	wineRun string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if _, err := exec.LookPath("wine"); err != nil && !native && os.Getenv("CI") != "true" {
		fmt.Println("skipped: there is no Wine; `make test-windows` installs it")
		return
	}
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if *programs == "" {
		if *programs, err = os.MkdirTemp("", "landfall-test-"); err != nil {
			return err
		}
		defer os.RemoveAll(*programs)
		if err := buildPrograms(); err != nil {
			return err
		}
	}
	if !native {
		stop, err := startWine()
		if err != nil {
			return err
		}
		defer stop()
	}
	m.Run()
	return nil
}

func buildPrograms() error {
	forWindows := []string{module + "/cmd/landfall-executor", module + "/test/windows/probe"}
	if *whole {
		forWindows = append(forWindows, module+"/cmd/landfall")
	} else if err := build(runtime.GOOS, module+"/cmd/landfall"); err != nil {
		return err
	}
	if !native {
		forWindows = append([]string{"-overlay=testdata/overlay.json", "-ldflags=-checklinkname=0"}, forWindows...)
	}
	return build("windows", forWindows...)
}

func build(system string, args ...string) error {
	command := exec.Command("go", append([]string{"build", "-o", *programs}, args...)...)
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// startWine keeps a program running, or else Wine would boot again for each test, and its own
// services would inherit that test's pipes.
func startWine() (stop func(), err error) {
	if wineRun, err = filepath.Abs("../testbed/wine-run"); err != nil {
		return nil, err
	}
	idler := program("probe.exe", "idle")
	input, inputErr := idler.StdinPipe()
	output, outputErr := idler.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, idler.Start()); err != nil {
		return nil, err
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("%s runs nothing: %w", wineRun, errors.Join(err, idler.Wait()))
	}
	return func() { _ = errors.Join(input.Close(), idler.Wait()) }, nil
}

// program prepares one of the Windows programs.
func program(name string, args ...string) *exec.Cmd {
	path := filepath.Join(*programs, name)
	if native {
		return exec.Command(path, args...)
	}
	return exec.Command(wineRun, append([]string{path}, args...)...)
}

// windowsPath is how a Windows program names a path of the test's.
func windowsPath(path string) string {
	if native {
		return path
	}
	return "Z:" + filepath.ToSlash(path)
}

func probe(args ...string) []string {
	return append([]string{windowsPath(filepath.Join(*programs, "probe.exe"))}, args...)
}
