package debugger

import (
	"io"
	"testing"
	"testing/synctest"
)

func TestAReadThatIsUnderWayServesWhoeverHasTheKeyboard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, typing := io.Pipe()
		keyboard := NewKeyboard(source)
		readAll := func(from io.Reader) <-chan string {
			text := make(chan string, 1)
			go func() {
				all, _ := io.ReadAll(from)
				text <- string(all)
			}()
			synctest.Wait()
			return text
		}
		press := func(keys string) {
			_, _ = io.WriteString(typing, keys)
			synctest.Wait()
		}
		prompt := readAll(keyboard)
		press("1")
		loan := keyboard.lend()
		shell := readAll(loan)
		press("2")
		loan.Close()
		press("3")
		typing.Close()
		if prompt, shell := <-prompt, <-shell; prompt != "13" || shell != "2" {
			t.Errorf("the prompt has read %q, and the shell %q", prompt, shell)
		}
	})
}
