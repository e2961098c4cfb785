// Package consent asks the user, once, whether steps may run unconfined, and remembers the answer.
package consent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/term"
)

const question = `Landfall can run each step's command directly on this machine. It would run as you, and
could read, change or delete any of your files, even if it was written for a container.
Allow that, now and from now on? [y/N] `

var errNoAnswer = errors.New("running them unconfined needs your consent")

// Unconfined returns nil if the user has agreed, now or earlier. why precedes the question.
func Unconfined(ctx context.Context, why string) error {
	dir, err := os.UserConfigDir()
	if err != nil {
		return errNoAnswer
	}
	a := asker{file: filepath.Join(dir, "landfall", "unconfined"), out: os.Stderr}
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) {
		a.in = os.Stdin
	}
	ctx, release := signal.NotifyContext(ctx, os.Interrupt) // The caller may be keeping interrupts for later.
	defer release()
	return a.consent(ctx, why)
}

type asker struct {
	// file holds "yes" or "no" once there is an answer.
	file string
	// in is nil if nobody can be asked.
	in  io.Reader
	out io.Writer
}

func (a asker) consent(ctx context.Context, why string) error {
	saved, _ := os.ReadFile(a.file) // One that cannot be read is no answer.
	answer := strings.TrimSpace(string(saved))
	if answer != "yes" && answer != "no" {
		if answer = a.ask(ctx, why); answer == "" {
			return errNoAnswer
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(a.file), 0o700), os.WriteFile(a.file, []byte(answer+"\n"), 0o600)); err != nil {
			fmt.Fprintln(a.out, "Your answer cannot be remembered:", err)
		}
	}
	if answer == "no" {
		return fmt.Errorf("you have declined to run them unconfined (delete %s to be asked again)", a.file)
	}
	return nil
}

// ask returns nothing if the user gave no answer.
func (a asker) ask(ctx context.Context, why string) string {
	if a.in == nil {
		return ""
	}
	fmt.Fprint(a.out, why, "\n", question)
	answers := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(a.in).ReadString('\n')
		switch word := strings.ToLower(strings.TrimSpace(line)); {
		case err != nil:
			answers <- ""
		case word == "y" || word == "yes":
			answers <- "yes"
		default:
			answers <- "no"
		}
	}()
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		return ""
	}
}
