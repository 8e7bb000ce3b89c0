package tools_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "browseragent/testkit"
)

func TestObstaclesAreNamed(t *testing.T) {
	u := at(t, `<button>Under</button><button disabled>Off</button><button id=h hidden>Unseen</button><div id=wall style="position:fixed;inset:0;background:#0008">Sign up today</div>`)
	u.Fails("click", Obj{"uid": u.uid("Under")}, "covered by", "Sign up today", "close that")
	u.Fails("click", Obj{"uid": u.uid("Off")}, "disabled")
	u.Fails("click", Obj{"selector": "#h"}, "hidden")
	u.Fails("click", Obj{"selector": "a["}, "not valid CSS")
	u.Fails("click", Obj{"selector": "#none"}, "matches nothing")
	u.Fails("click", Obj{"uid": 99999999}, "in no snapshot")
	u.Fails("type", Obj{"uid": u.uid("Under"), "text": "x"}, "takes no text")
	stale := u.uid("Under")
	u.do("reload", nil)
	u.Fails("click", Obj{"uid": stale}, "no longer on the page", "new snapshot")
}

func TestBadArgumentsAreNamed(t *testing.T) {
	u := newUser(t, nil)
	u.Fails("navigate", nil, "url is required")
	u.Fails("navigate", Obj{"url": "http://"}, "not a URL")
	u.Fails("click", Obj{"ref": "1"}, "ref is not an argument", "uid")
	u.Fails("click", Obj{"uid": "1", "selector": "a"}, "one of uid")
	u.Fails("click", Obj{"uid": "1", "mouseButton": "top"}, "left, right, middle")
	u.Fails("scroll", Obj{"deltaY": "far"}, "deltaY must be a number")
	u.Fails("press_key", Obj{"key": "Hello"}, "not a key")
	u.Fails("get_snapshot", Obj{"tabId": 4242}, "no tab")
}

func TestEndlessLoopIsStopped(t *testing.T) {
	u := at(t, `<button onclick="for (;;);">Spin</button><button onclick="document.title = 'alive'">Ping</button>`)
	u.Fails("click", Obj{"uid": u.uid("Spin")}, "was stopped")
	Contains(t, u.do("click", Obj{"uid": u.uid("Ping")}), "alive")
}

func TestFailedLoadsAreExplained(t *testing.T) {
	u := at(t, `<h1>Fine</h1>`)
	closed := httptest.NewServer(nil)
	closed.Close()
	u.Fails("navigate", Obj{"url": closed.URL}, "connection was refused")
	u.Fails("navigate", Obj{"url": "http://missing.invalid"}, "missing.invalid was not found")
	u.site.Mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	u.Fails("navigate", Obj{"url": u.site.URL + "/hang", "timeoutMs": 400}, "did not answer within 400ms")
	Contains(t, u.do("navigate", Obj{"url": u.site.URL}), "Fine")
}

func TestGuardRefusesPrivateAddresses(t *testing.T) {
	var reached atomic.Int32
	forbidden := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	var err error
	forbidden.Listener, err = net.Listen("tcp", "127.0.0.2:0")
	Must(t, err)
	forbidden.Start()
	defer forbidden.Close()
	u := at(t, `<img src="`+forbidden.URL+`"><iframe src="`+forbidden.URL+`"></iframe><a href=/away>Away</a><script>fetch('`+forbidden.URL+`')</script>`)
	u.site.Mux.Handle("/away", http.RedirectHandler(forbidden.URL, http.StatusFound))
	u.Fails("click", Obj{"uid": u.uid("Away")}, "ALLOW_PRIVATE_HOSTS")
	u.Fails("navigate", Obj{"url": forbidden.URL}, "ALLOW_PRIVATE_HOSTS")
	u.Fails("open", Obj{"url": "file://" + t.TempDir()}, "file: addresses are refused", "ALLOW_PRIVATE_HOSTS")
	Equal(t, reached.Load(), 0)
}

func TestCancelEndsAWait(t *testing.T) {
	u := at(t, `<h1>Still</h1>`)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	Equal(t, u.Call(ctx, "wait_for", []byte(`{"text": "never", "timeoutMs": 600000}`)).IsError, true)
	Contains(t, u.do("get_snapshot", nil), "Still")
}

// A blocking request stands in for the layout of a huge page: neither is a script that could be stopped.
func TestBrowsersOwnLongWorkIsAwaited(t *testing.T) {
	t.Parallel()
	u := at(t, `<button onclick="const r = new XMLHttpRequest(); r.open('GET', '/slow', false); r.send(); this.textContent = 'Laid out'">Go</button>`)
	u.site.Mux.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(8500 * time.Millisecond) })
	Contains(t, u.do("click", Obj{"text": "Go"}), "Laid out")
}
