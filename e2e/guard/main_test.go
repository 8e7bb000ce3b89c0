// These tests hold real Chromium to the network guard and to the browser's limits. All their servers are on
// loopback: 127.0.0.2 plays the forbidden host, and a stub plays DNS.
package guard_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"browseragent/cdp"
	. "browseragent/testkit"
	"browseragent/tools"
)

var browser *cdp.Browser

func TestMain(m *testing.M) { Main(m, &browser) }

// startBrowser is for a test that needs other options than the shared browser's.
func startBrowser(t *testing.T, change func(*cdp.Options)) *cdp.Browser {
	options := BrowserOptions(t.TempDir())
	change(&options)
	own := cdp.New(options)
	t.Cleanup(own.Stop)
	Must(t, own.Start(t.Context()))
	return own
}

// names is a resolver that knows only its own entries.
type names map[string]string

func (n names) LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error) {
	if address, ok := n[host]; ok {
		return []netip.Addr{netip.MustParseAddr(address)}, nil
	}
	return NoDNS{}.LookupNetIP(ctx, network, host)
}

// target is a port that counts what arrives there, over TCP and UDP.
type target struct {
	Host, Port, URL    string
	arrivals, requests atomic.Int32
}

func newTarget(t *testing.T, ip string) *target {
	listener, err := net.Listen("tcp", ip+":0")
	Must(t, err)
	packets, err := net.ListenPacket("udp", listener.Addr().String())
	if err != nil {
		listener.Close()
		return newTarget(t, ip) // the port is taken for UDP
	}
	at := &target{Host: listener.Addr().String(), URL: "http://" + listener.Addr().String()}
	_, at.Port, _ = net.SplitHostPort(at.Host)
	go func() {
		for {
			if _, _, err := packets.ReadFrom(make([]byte, 2048)); err != nil {
				return
			}
			at.arrivals.Add(1)
		}
	}()
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			at.requests.Add(1)
			w.Header().Set("Access-Control-Allow-Origin", "*")
			_, _ = io.WriteString(w, "<!doctype html><title>Inner secret</title><h1>Inner secret</h1>")
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				at.arrivals.Add(1)
			}
		},
	}}
	server.Start()
	t.Cleanup(func() {
		packets.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return at
}

func forbidden(t *testing.T) *target { return newTarget(t, "127.0.0.2") }

// allowed is a port of the forbidden host that a browser's policy lets through.
func allowed(t *testing.T, b *cdp.Browser) *target {
	at := forbidden(t)
	t.Cleanup(b.Policy().Exempt(&url.URL{Host: at.Host}))
	return at
}

func (at *target) reached() bool { return at.arrivals.Load() > 0 }

// asked is for where requests are judged, not connections: Chrome connects ahead of a navigation, and sends nothing.
func (at *target) asked() bool { return at.requests.Load() > 0 }

// user calls the tools in a workspace.
type user struct {
	Caller
	site *Site
}

func newUser(t *testing.T, b *cdp.Browser, options cdp.WorkspaceOptions) *user {
	options.DownloadDir = t.TempDir()
	session := &tools.Session{Workspace: b.NewWorkspace(options), Files: tools.Files{OutputDir: options.DownloadDir}}
	u := &user{Caller: Caller{Session: session, T: t}, site: NewSite(t, map[string]string{"/": "<h1>Home</h1>"})}
	t.Cleanup(u.Workspace.Close)
	u.site.Mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.FormValue("to"))
		w.WriteHeader(http.StatusTemporaryRedirect)
	})
	return u
}

// redirect is an address of the user's site that leads on to another.
func (u *user) redirect(to string) string { return u.site.URL + "/redirect?to=" + url.QueryEscape(to) }

// show opens a page in the current tab.
func (u *user) show(page string) {
	u.T.Helper()
	u.site.Set("/page", page)
	u.do("navigate", Obj{"url": u.site.URL + "/page"})
}

func (u *user) do(name string, arguments Obj) string {
	u.T.Helper()
	return u.Do(name, arguments).Text()
}

// fails expects an error that holds some words, and nothing of a target's page.
func (u *user) fails(name string, arguments Obj, words ...string) {
	u.T.Helper()
	Lacks(u.T, u.Fails(name, arguments, words...).Text(), "Inner secret")
}

// hears waits for notes, which may come with an action's result or after it.
func (u *user) hears(said string, words ...string) {
	u.T.Helper()
	for _, wanted := range words {
		Eventually(u.T, wanted, func() bool {
			said += strings.Join(u.Workspace.TakeNotes(), "\n")
			return strings.Contains(said, wanted)
		})
	}
}
