//go:build browser

package picture

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// browser drives a headless Chromium through the DevTools protocol, on a pair of pipes.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	calls   int
	session string
	// requests are the URLs that the page asked for, and complaints its errors.
	requests, complaints []string
}

func findChromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("this test needs Chromium: put it on PATH, or set CHROMIUM to its path")
	return ""
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	// Chromium's helpers write to the profile for a moment after it has ended, which t.TempDir would report.
	profile, err := os.MkdirTemp("", "helmlatch-chromium-")
	must(t, err)
	cmd := exec.Command(findChromium(t), "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--window-size=1400,900",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	commands, in, err := os.Pipe()
	must(t, err)
	out, replies, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{commands, replies}
	must(t, cmd.Start())
	must(t, commands.Close())
	must(t, replies.Close())
	must(t, out.SetReadDeadline(time.Now().Add(5*time.Minute)))
	t.Cleanup(func() {
		_ = in.Close() // Chromium ends with its pipe.
		kill := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		kill.Stop()
		_ = out.Close()
		_ = os.RemoveAll(profile)
	})

	b := &browser{t: t, in: in, out: bufio.NewReader(out)}
	target := b.call("Target.createTarget", params{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", params{"targetId": target, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Network", "Log"} {
		b.call(domain+".enable", nil)
	}
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type params map[string]any

type result struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value json.RawMessage }
	ExceptionDetails    json.RawMessage
}

func (b *browser) call(method string, p params) result {
	b.t.Helper()
	b.calls++
	request, err := json.Marshal(struct {
		ID        int    `json:"id"`
		SessionID string `json:"sessionId,omitempty"`
		Method    string `json:"method"`
		Params    params `json:"params,omitempty"`
	}{b.calls, b.session, method, p})
	must(b.t, err)
	_, err = b.in.Write(append(request, 0))
	must(b.t, err)
	for {
		raw, err := b.out.ReadBytes(0)
		must(b.t, err)
		var m struct {
			ID     int
			Method string
			Params struct{ Request struct{ URL string } }
			Result result
			Error  json.RawMessage
		}
		must(b.t, json.Unmarshal(raw[:len(raw)-1], &m))
		switch {
		case m.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, m.Params.Request.URL)
		case m.Method == "Runtime.exceptionThrown" || m.Method == "Log.entryAdded":
			b.complaints = append(b.complaints, string(raw))
		case m.ID != b.calls:
		case m.Error != nil || m.Result.ExceptionDetails != nil:
			b.t.Fatalf("%s: %s", request, raw)
		default:
			return m.Result
		}
	}
}

// open loads a page from a file. At the end of the test, it must have asked for nothing else and raised no error.
func (b *browser) open(page string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "graph.html")
	must(b.t, os.WriteFile(path, []byte(page), 0o600))
	address := (&url.URL{Scheme: "file", Path: path}).String()
	b.call("Page.navigate", params{"url": address})
	for b.text(`location.protocol + document.readyState`) != "file:complete" {
		time.Sleep(50 * time.Millisecond)
	}
	b.t.Cleanup(func() {
		for _, request := range b.requests {
			if request != address && !strings.HasPrefix(request, "data:") {
				b.t.Errorf("the page asked for %s", request)
			}
		}
		for _, complaint := range b.complaints {
			b.t.Errorf("the page raised %s", complaint)
		}
	})
}

func (b *browser) eval(expression string, value any) {
	b.t.Helper()
	must(b.t, json.Unmarshal(b.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true}).Result.Value, value))
}

func (b *browser) text(expression string) (text string) {
	b.t.Helper()
	b.eval(expression, &text)
	return text
}

// click clicks with the mouse, so it fails on an element that is hidden or covered.
func (b *browser) click(selector string) {
	b.t.Helper()
	var at struct{ X, Y, Width, Height float64 }
	b.eval("document.querySelector(`"+selector+"`).getBoundingClientRect().toJSON()", &at)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": at.X + at.Width/2, "y": at.Y + at.Height/2, "button": "left", "clickCount": 1})
	}
}
