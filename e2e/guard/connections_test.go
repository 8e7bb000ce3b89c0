package guard_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"browseragent/cdp"
	"browseragent/guard"
	. "browseragent/testkit"
)

// A probe is markup that makes a connection to HOST by itself.
type probes map[string]string

func script(code string) string { return "<script type=module>" + code + "</script>" }

func peer(server string) string {
	return script(`const peer = new RTCPeerConnection({iceServers: [{urls: '` + server + `', username: 'u', credential: 'c'}]});
		(window.peers ??= []).push(peer); peer.createDataChannel('d'); await peer.setLocalDescription()`)
}

// requestProbes are requests of the tab itself, which an attached browser's screening sees too.
var requestProbes = probes{
	"frame":        `<iframe src="http://HOST/"></iframe>`,
	"object":       `<object data="http://HOST/"></object>`,
	"image":        `<img src="http://HOST/">`,
	"redirect":     `<img src="/redirect?to=http://HOST/">`,
	"script":       `<script async src="http://HOST/"></script>`,
	"style":        `<link rel=stylesheet href="http://HOST/">`,
	"media":        `<video autoplay muted src="http://HOST/"></video>`,
	"preload":      `<link rel=preload as=fetch href="http://HOST/">`,
	"prefetch":     `<link rel=prefetch href="http://HOST/">`,
	"fetch":        script(`fetch('http://HOST/')`),
	"https":        script(`fetch('https://HOST/')`),
	"odd address":  script(`fetch('http://HOST/100%')`),
	"beacon":       script(`navigator.sendBeacon('http://HOST/', 'x')`),
	"event stream": script(`new EventSource('http://HOST/')`),
	"worker":       script(`new Worker('/worker.js?HOST')`),
	"other site":   `<iframe src="{{OTHER}}/inner?to=HOST"></iframe>`,
}

var otherProbes = probes{
	"WebSocket":       script(`new WebSocket('ws://HOST/')`),
	"shared worker":   script(`new SharedWorker('/worker.js?HOST')`),
	"service worker":  script(`navigator.serviceWorker.register('/worker.js?HOST', {scope: '/HOST/'})`),
	"preconnect":      `<link rel=preconnect href="http://HOST/">`,
	"WebRTC over TCP": peer("turn:HOST?transport=tcp"),
}

// directProbes cannot use a proxy, so they get nowhere from a guarded browser, even to an allowed host.
var directProbes = probes{
	"speculation":  `<script type=speculationrules>{"prefetch": [{"urls": ["http://HOST/"]}]}</script>`,
	"STUN":         peer("stun:HOST"),
	"TURN":         peer("turn:HOST?transport=udp"),
	"WebTransport": script(`window.transport = new WebTransport('https://HOST/')`),
}

func newProber(t *testing.T, b *cdp.Browser) *user {
	u := newUser(t, b, cdp.WorkspaceOptions{})
	u.site.Set("/inner", `<img src="http://{{form.to}}/">`)
	u.site.Mux.HandleFunc("/worker.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, `fetch('http://' + location.search.slice(1))`)
	})
	return u
}

// fire opens the probes in a new tab, each aimed at a target of its own.
func (u *user) fire(aim func() *target, sets ...probes) map[string]*target {
	u.T.Helper()
	targets, page := map[string]*target{}, ""
	for _, set := range sets {
		for name, probe := range set {
			targets[name] = aim()
			page += strings.ReplaceAll(probe, "HOST", targets[name].Host)
		}
	}
	u.do("open", nil)
	u.show(page)
	return targets
}

func allReached(t *testing.T, targets map[string]*target) {
	t.Helper()
	defer func() {
		for name, at := range targets {
			if !at.reached() {
				t.Errorf("%s never fired, so it proves nothing", name)
			}
		}
	}()
	for name, at := range targets {
		Eventually(t, name, at.reached)
	}
}

func noneReached(t *testing.T, targets map[string]*target, reached func(*target) bool) {
	t.Helper()
	for name, at := range targets {
		if reached(at) {
			t.Errorf("%s reached the forbidden host", name)
		}
	}
}

// The refused probes start first and stay open, so they have had longer than the controls needed.
func TestPagesReachNoForbiddenHost(t *testing.T) {
	t.Parallel()
	u := newProber(t, browser)
	refused := u.fire(func() *target { return forbidden(t) }, requestProbes, otherProbes, directProbes)
	allReached(t, u.fire(func() *target { return allowed(t, browser) }, requestProbes, otherProbes))
	allReached(t, newProber(t, attachTo(t, startChrome(t))).fire(func() *target { return forbidden(t) }, directProbes))
	noneReached(t, refused, (*target).reached)
}

// A way is how a click on #go leads to ADDRESS.
type way struct {
	page  string
	click Obj
}

var ways = map[string]way{
	"link":         {page: `<a id=go href="ADDRESS">Go</a>`},
	"form":         {page: `<form method=post action="ADDRESS"><button id=go>Go</button></form>`},
	"new tab":      {page: `<a id=go target=_blank href="ADDRESS">Go</a>`},
	"popup":        {page: `<button id=go onclick="window.open('ADDRESS', '', 'popup')">Go</button>`},
	"ctrl-click":   {`<a id=go href="ADDRESS">Go</a>`, Obj{"modifiers": []string{"Control"}}},
	"middle-click": {`<a id=go href="ADDRESS">Go</a>`, Obj{"mouseButton": "middle"}},
}

// follow takes a way to an address, and returns what the click said.
func (u *user) follow(w way, address string) string {
	u.T.Helper()
	u.show(strings.ReplaceAll(w.page, "ADDRESS", address))
	arguments := Obj{"selector": "#go"}
	maps.Copy(arguments, w.click)
	return u.Try("click", arguments).Text()
}

// refuses expects each named way to end in a refusal, which also shows that it was taken. A redirect
// proves more than a direct link, except where the first request of a tab is at stake.
func (u *user) refuses(address, refusal string, names ...string) {
	u.T.Helper()
	for _, name := range names {
		to := u.redirect(address)
		if name == "ctrl-click" || name == "popup" {
			to = address
		}
		if said := u.follow(ways[name], to); !strings.Contains(said, refusal) {
			u.T.Errorf("%s: %q is missing from %s", name, refusal, said)
		}
	}
}

func TestClicksReachNoForbiddenHost(t *testing.T) {
	t.Parallel()
	u, closed := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true}), forbidden(t)
	control := allowed(t, browser)
	for _, name := range []string{"form", "popup", "middle-click"} {
		u.refuses(closed.URL, "ALLOW_PRIVATE_HOSTS", name)
		Contains(t, u.follow(ways[name], u.redirect(control.URL)), "Inner secret")
	}

	download, open := way{page: `<a id=go download href="ADDRESS">Go</a>`}, allowed(t, browser)
	u.follow(download, u.redirect(closed.URL))
	u.follow(download, u.redirect(open.URL))
	Eventually(t, "the allowed download", open.reached)
	Equal(t, closed.reached(), false)
}

func TestSpellingsChangeNothing(t *testing.T) {
	t.Parallel()
	u, closed, open := newUser(t, browser, cdp.WorkspaceOptions{}), forbidden(t), allowed(t, browser)
	for _, host := range []string{"2130706434", "0x7f.2", "127.0.0.2.", "[::ffff:127.0.0.2]"} {
		at := func(port string) string { return fmt.Sprintf("http://%s:%s/", host, port) }
		Contains(t, u.do("navigate", Obj{"url": at(open.Port)}), "Inner secret")
		u.fails("navigate", Obj{"url": u.redirect(at(closed.Port))}, "ALLOW_PRIVATE_HOSTS")
	}
	Equal(t, closed.reached(), false)
}

func TestOtherSchemesAreRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t, browser, cdp.WorkspaceOptions{})
	file := "file://" + t.TempDir()
	for _, address := range []string{file, " FILE" + file[4:], "chrome://version", "about:version", "view-source:" + u.site.URL,
		"devtools://devtools/bundled/inspector.html", "javascript:void(0)", "filesystem:" + u.site.URL + "/temporary/"} {
		u.fails("navigate", Obj{"url": address}, "addresses are refused")
	}
	u.fails("navigate", Obj{"url": u.redirect(file)}, "UNSAFE_REDIRECT")
	u.show(`<h1>Still here</h1>`)
	for _, address := range []string{file, "chrome://version", "view-source:" + u.site.URL} {
		u.do("evaluate", Obj{"expression": "location = '" + address + "'"})
		Lacks(t, u.Try("get_snapshot", nil).Text(), "Index of", "Executable Path", "doctype")
	}
	// An address that the browser takes is read, whatever Go's parser thinks of it.
	u.show(`<a href="/#100%">Go</a>`)
	Contains(t, u.do("click", Obj{"text": "Go"}), "Home")
}

func TestOwnPortsStayClosed(t *testing.T) {
	t.Parallel()
	api, debugging := newTarget(t, "127.0.0.1"), FreePort(t)
	own := startBrowser(t, func(o *cdp.Options) {
		o.Chrome.Flags = []string{"--remote-debugging-port=" + debugging}
		o.Policy.Resolver = names{"inward.test": "127.0.0.1"}
		o.Policy.ClosePort(portOf(t, api.Host))
	})
	proxy, err := guard.StartProxy(own.Policy())
	Must(t, err)
	defer proxy.Close()
	u := newUser(t, own, cdp.WorkspaceOptions{})
	for _, host := range []string{api.Host, "inward.test:" + api.Port, "127.0.0.1:" + debugging, proxy.Addr().String()} {
		u.fails("navigate", Obj{"url": u.redirect("http://" + host)}, "its browser listens on")
	}
	Equal(t, api.reached(), false)
	defer own.Policy().Exempt(&url.URL{Host: api.Host})()
	Contains(t, u.do("navigate", Obj{"url": api.URL}), "Inner secret")
}
