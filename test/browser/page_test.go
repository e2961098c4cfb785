package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/landfall-workflows/landfall/test/harness"
)

// timeout is shorter than the harness's, so that a failure shows its page before go test gives up.
const timeout = 2 * time.Minute

// page is a tab with cookies of its own. Its methods wait for their element, which they find by a
// selector and a part of its text or label.
type page struct {
	t         testing.TB
	ctx       context.Context
	origin    string
	downloads string

	mu       sync.Mutex
	console  []string
	expected []string
}

func (s *server) open(path string) *page {
	t := s.t
	t.Helper()
	parent, err := chromium()
	harness.Check(t, err)
	ctx, cancel := chromedp.NewContext(parent, chromedp.WithNewBrowserContext())
	p := &page{t: t, ctx: ctx, origin: s.url, downloads: t.TempDir()}
	t.Cleanup(cancel)
	p.do(chromedp.EmulateViewport(1440, 900))
	_, err = chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: p.downloads, BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
	})
	harness.Check(t, err)
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && message.Type != chromedp.ConsoleDebug {
				p.mu.Lock()
				p.console = append(p.console, message.Text+" at "+message.URL)
				p.mu.Unlock()
			}
		}
	}()
	t.Cleanup(p.checkConsole)
	p.visit(path)
	return p
}

// allow passes the console messages that hold some text. Chromium logs each request that is refused.
func (p *page) allow(texts ...string) { p.expected = append(p.expected, texts...) }

func (p *page) checkConsole() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, message := range p.console {
		if !slices.ContainsFunc(p.expected, func(text string) bool { return strings.Contains(message, text) }) {
			p.t.Errorf("the console has: %s", message)
		}
	}
}

func (p *page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	harness.Check(p.t, chromedp.Do(p.ctx, actions...))
}

func (p *page) visit(path string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.origin + path))
}

func evaluate[T any](p *page, script string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	harness.Check(p.t, err)
	return value
}

// until runs a script until it is true. It fails while the tab goes to another page.
func (p *page) until(what, script string) {
	p.t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(25 * time.Millisecond) {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("waited %v for %s (error: %v), and the page is:\n%s", timeout, what, err, evaluate[string](p, "location + '\\n' + document.body.innerText"))
		}
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return string(quoted)
}

func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && [e.textContent, e.ariaLabel].join().includes(%s))`, quote(selector), quote(text))
}

func (p *page) see(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("%s with %q", selector, text), find(selector, text))
}

func (p *page) miss(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("no %s with %q", selector, text), "!"+find(selector, text))
}

func (p *page) count(selector string, want int) {
	p.t.Helper()
	p.until(fmt.Sprintf("%d of %s", want, selector), fmt.Sprintf("document.querySelectorAll(%s).length === %d", quote(selector), want))
}

// click requires that nothing covers the element. It finds and clicks in one go, since a live page moves.
func (p *page) click(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("a click on %s with %q", selector, text), `((e) => {
		if (!e || e.disabled) return false;
		e.scrollIntoView({block: 'nearest'});
		const box = e.getClientRects()[0];
		return e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) && (e.click(), true);
	})(`+find(selector, text)+`)`)
}

// fill replaces a field's value, as a paste would.
func (p *page) fill(selector, value string) {
	p.t.Helper()
	p.until("the field "+selector, `((e) => {
		if (!e) return false;
		e.focus();
		e.value = `+quote(value)+`;
		return ['input', 'change'].every((type) => e.dispatchEvent(new InputEvent(type, {bubbles: true, inputType: 'insertFromPaste'})));
	})(`+find(selector, "")+`)`)
}

func (p *page) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// search types into the box that the key / leads to. That key comes as one event, as from a keyboard:
// press would send its character apart, where the page cannot hold it back.
func (p *page) search(text string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	harness.Check(p.t, err)
	p.press(text)
}

// confirm presses the main button of the dialog that is open, and waits for that to close.
func (p *page) confirm() {
	p.t.Helper()
	p.click("dialog [type=submit]", "")
	p.count("dialog", 0)
}

// act presses one of the heading's buttons, and confirms.
func (p *page) act(button string) {
	p.t.Helper()
	p.click(".heading button", button)
	p.confirm()
}

func (p *page) seeStatus(status string) {
	p.t.Helper()
	p.see(".heading .pill", status)
}

// paste submits a manifest through the UI.
func (p *page) paste(manifest, button string) {
	p.t.Helper()
	p.click(".bar a", "Submit")
	p.fill(".editor textarea:focus", manifest)
	p.click("button", button)
	p.count(".editor", 0)
}

func (p *page) downloaded(pattern string) string {
	p.t.Helper()
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if found, _ := filepath.Glob(filepath.Join(p.downloads, pattern)); len(found) > 0 {
			if content, _ := os.ReadFile(found[0]); len(content) > 0 {
				return string(content)
			}
		}
	}
	others, _ := filepath.Glob(filepath.Join(p.downloads, "*"))
	p.t.Fatalf("waited %v for the download of %s, and got %v", timeout, pattern, others)
	return ""
}
