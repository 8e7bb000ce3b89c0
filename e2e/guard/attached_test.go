package guard_test

import (
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"browseragent/cdp"
	"browseragent/cdp/chrome"
	. "browseragent/testkit"
)

func portOf(t *testing.T, address string) uint16 {
	parsed, err := netip.ParseAddrPort(address)
	Must(t, err)
	return parsed.Port()
}

// findChrome returns the browser's program.
func findChrome(t *testing.T) string {
	path, err := chrome.Find(t.Context(), os.Getenv("CHROME_PATH"), t.TempDir(), os.Stderr)
	Must(t, err)
	return path
}

// startChrome starts a person's browser, with no guard. It knows one name, which leads to the forbidden host, and can reach only loopback.
func startChrome(t *testing.T) (endpoint *url.URL) {
	profile, err := os.MkdirTemp("", "t")
	Must(t, err)
	cmd := exec.Command(findChrome(t), "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--no-startup-window", "--no-proxy-server",
		"--user-data-dir="+profile, "--remote-debugging-port=0", "--disable-background-networking", "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
		"--host-resolver-rules=MAP rebound.test 127.0.0.2,MAP * ~NOTFOUND,EXCLUDE 127.0.0.1,EXCLUDE 127.0.0.2,EXCLUDE localhost")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "TMPDIR="+profile), &syscall.SysProcAttr{Setpgid: true}
	Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // it was killed
		Eventually(t, "the profile's removal", func() bool { return os.RemoveAll(profile) == nil })
	})
	Eventually(t, "the debugging port", func() bool {
		written, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, _, whole := strings.Cut(string(written), "\n")
		endpoint = &url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
		return whole
	})
	return endpoint
}

func attachTo(t *testing.T, endpoint *url.URL) *cdp.Browser {
	return startBrowser(t, func(o *cdp.Options) { o.Attach = endpoint })
}

func TestAttachedBrowserIsScreened(t *testing.T) {
	t.Parallel()
	endpoint := startChrome(t)
	attached := attachTo(t, endpoint)

	t.Run("requests", func(t *testing.T) {
		u := newProber(t, attached)
		refused := u.fire(func() *target { return forbidden(t) }, requestProbes)
		allReached(t, u.fire(func() *target { return allowed(t, attached) }, requestProbes))
		noneReached(t, refused, (*target).asked)
	})
	t.Run("clicks", func(t *testing.T) {
		closed := forbidden(t)
		newUser(t, attached, cdp.WorkspaceOptions{}).refuses(closed.URL, "ALLOW_PRIVATE_HOSTS", "popup", "ctrl-click", "middle-click")
		Equal(t, closed.asked(), false)
	})
	t.Run("debugging port", func(t *testing.T) {
		u := newUser(t, attached, cdp.WorkspaceOptions{})
		u.fails("navigate", Obj{"url": u.redirect(endpoint.String() + "/json")}, "its browser listens on")
	})
	t.Run("an answer from a refused address is never read", func(t *testing.T) {
		u, rebound := newUser(t, attached, cdp.WorkspaceOptions{}), "http://rebound.test:"+forbidden(t).Port
		u.site.Mux.HandleFunc("/nothing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
		unreadable := func() {
			t.Helper()
			for _, tool := range []string{"get_snapshot", "get_text", "get_html", "screenshot", "save_pdf"} {
				u.fails(tool, nil, "ALLOW_PRIVATE_HOSTS")
			}
			u.fails("evaluate", Obj{"expression": "document.title"}, "ALLOW_PRIVATE_HOSTS")
			Lacks(t, u.do("list_tabs", nil), "Inner secret")
		}
		Lacks(t, u.Try("navigate", Obj{"url": rebound}).Text(), "Inner secret")
		unreadable()
		u.Try("navigate", Obj{"url": u.site.URL + "/nothing"}) // which leaves the page in place
		unreadable()
		Contains(t, u.do("navigate", Obj{"url": u.site.URL}), "Home")
		u.Try("back", nil)
		unreadable()
		u.do("navigate", Obj{"url": u.site.URL})
		u.fails("evaluate", Obj{"expression": "(await fetch('" + rebound + "')).text()"}, "ALLOW_PRIVATE_HOSTS")
	})
}
