package cdp

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/cdp/wire"
)

const (
	// A page announces a navigation, a popup or a download a moment before the browser starts it, and some never start.
	requestPatience = 700 * time.Millisecond
	popupPatience   = 1500 * time.Millisecond
	filePatience    = 1500 * time.Millisecond
)

// activity is what the browser has told us that a tab is doing.
type activity struct {
	loads        map[string]*load    // by frame id
	requests     map[string]*request // by request id
	frameBirth   map[string]time.Time
	hasFrames    bool
	popupAsked   time.Time // zero once that tab has come
	lastPopup    time.Time
	popupURL     string
	fileAnswered time.Time // the last load that ended in something other than a document
	lastDownload time.Time
	committed    time.Time // the last new document in the top frame
	loaded       bool      // that document's load event has fired
	submitted    time.Time // the last request other than a GET
	lastTraffic  time.Time
	status       int    // of the top document
	failure      string // why the top frame's last load failed
	failedURL    string
	arrival      arrival
}

// load is a frame's way to a new document, up to DOMContentLoaded.
type load struct {
	began     time.Time
	url       string
	loader    string // empty until the browser has started it
	tentative bool   // only announced
	committed bool
}

type request struct {
	began      time.Time
	url, frame string
	loader     string
	code       bool // a script or a style sheet
	hasContent bool // it was answered, and not with 204 or 205
}

func newActivity() activity {
	return activity{loads: map[string]*load{}, requests: map[string]*request{}, frameBirth: map[string]time.Time{}, loaded: true}
}

func (a *activity) expectPopup(url string) {
	a.popupAsked, a.lastPopup, a.popupURL = time.Now(), time.Now(), url
}

// inherit starts a popup with the load that its opener asked for, which may begin before we listen.
func (a *activity) inherit(opener *activity, frameID string) {
	if strings.HasPrefix(opener.popupURL, "http") {
		a.loads[frameID] = &load{began: time.Now(), url: opener.popupURL}
	}
	opener.popupAsked, opener.popupURL = time.Time{}, ""
}

// catchUp learns of a document that a new tab got before we listened. Chrome does not hold back a link opened with a modifier key.
func (t *Tab) catchUp() {
	reply := t.session.send(proto.PageGetFrameTree{})
	t.session.link.spawn(func() {
		var tree struct{ FrameTree pageEvent }
		if (<-reply).Decode(&tree) != nil {
			return
		}
		t.browser.mu.Lock()
		defer t.browser.mu.Unlock()
		if address := tree.FrameTree.Frame.URL; t.activity.committed.IsZero() && len(address) > 1 && address != "about:blank" {
			t.navigated(tree.FrameTree)
			t.activity.hasFrames = true
			delete(t.activity.loads, t.main.id) // the page itself says if it is still being parsed
			t.browser.notify()
		}
	})
}

func (a *activity) dropRequests(frameID string) {
	maps.DeleteFunc(a.requests, func(_ string, r *request) bool { return r.frame == frameID })
}

// loading returns a frame's load if it is under way.
func (a *activity) loading(frameID string) *load {
	if l := a.loads[frameID]; l != nil && (!l.tentative || time.Since(l.began) < requestPatience) {
		return l
	}
	return nil
}

func (a *activity) start(frameID, loader, url string) {
	if l := a.loads[frameID]; l != nil && l.loader == loader {
		l.url = url
		return
	}
	a.loads[frameID] = &load{began: time.Now(), url: url, loader: loader}
}

// awaitedURL is the address whose answer the top frame is waiting for. Until it comes, Chrome holds back our calls to the page.
func (t *Tab) awaitedURL() string {
	if l := t.activity.loading(t.main.id); l != nil && !l.committed {
		return l.url
	}
	return ""
}

// pageEvent has the fields that we read of the Page domain's events.
type pageEvent struct {
	FrameID, LoaderID, URL, Name, Reason, Disposition, NavigationType, Type string

	Frame struct{ ID, LoaderID, URL, URLFragment, SecurityOrigin, UnreachableURL string }
}

func (s *session) followPage(event wire.Event) bool {
	t, a := s.tab, &s.tab.activity
	on(event, func(e pageEvent) {
		l := a.loads[e.FrameID]
		switch event.Method {
		case "Page.windowOpen":
			a.expectPopup(e.URL)
		case "Page.frameAttached":
			a.hasFrames, s.link.frameTabs[e.FrameID] = true, t
			if a.frameBirth[e.FrameID].IsZero() {
				a.frameBirth[e.FrameID] = time.Now()
			}
		case "Page.frameDetached":
			t.forgetWorld(e.FrameID)
			if e.Reason != "swap" {
				delete(a.loads, e.FrameID)
				delete(a.frameBirth, e.FrameID)
				delete(s.link.frameTabs, e.FrameID)
				a.dropRequests(e.FrameID)
			}
		case "Page.frameRequestedNavigation":
			if e.Disposition == "newTab" || e.Disposition == "newWindow" {
				a.expectPopup(e.URL)
			} else if e.Disposition == "currentTab" && strings.HasPrefix(e.URL, "http") {
				a.loads[e.FrameID] = &load{began: time.Now(), url: e.URL, tentative: true}
			}
		case "Page.frameStartedNavigating":
			if !strings.HasSuffix(strings.ToLower(e.NavigationType), "samedocument") {
				a.start(e.FrameID, e.LoaderID, e.URL)
			}
		case "Page.navigatedWithinDocument":
			if l != nil && l.tentative {
				delete(a.loads, e.FrameID)
			}
			if e.FrameID == t.main.id {
				t.url = e.URL
			}
		case "Page.frameNavigated":
			t.navigated(e)
		case "Page.lifecycleEvent":
			if e.Name == "DOMContentLoaded" && l != nil && l.loader == e.LoaderID {
				delete(a.loads, e.FrameID)
			}
		case "Page.loadEventFired":
			a.loaded = a.loaded || s == t.session
		case "Page.frameStoppedLoading":
			if l != nil && !l.tentative && (l.loader != "" || !a.committed.IsZero() || time.Since(l.began) > requestPatience) {
				delete(a.loads, e.FrameID)
			}
		}
	})
	return true
}

func (t *Tab) navigated(e pageEvent) {
	a, f := &t.activity, e.Frame
	t.forgetWorld(f.ID)
	maps.DeleteFunc(a.requests, func(_ string, r *request) bool {
		return (f.ID == t.main.id || r.frame == f.ID) && r.loader != f.LoaderID
	})
	restored := e.Type == "BackForwardCacheRestore"
	if l := a.loads[f.ID]; restored {
		delete(a.loads, f.ID)
	} else if l == nil || l.loader == f.LoaderID || l.loader == "" && !l.tentative && f.URL != "about:blank" {
		a.start(f.ID, f.LoaderID, f.URL)
		a.loads[f.ID].committed = true
	}
	if f.ID != t.main.id {
		return
	}
	maps.DeleteFunc(a.loads, func(frameID string, _ *load) bool { return frameID != f.ID })
	clear(a.frameBirth)
	t.loader = f.LoaderID
	a.loaded, a.hasFrames = restored, restored
	if f.URL != "about:blank" || !a.committed.IsZero() {
		a.committed = time.Now()
	}
	t.url, t.title, t.crashed = f.URL+f.URLFragment, "", false
	if w := t.workspace; w.options.Isolated && !t.backstage && strings.HasPrefix(f.SecurityOrigin, "http") && !slices.Contains(w.origins, f.SecurityOrigin) {
		w.origins = append(w.origins, f.SecurityOrigin)
	}
	if a.failedURL = f.UnreachableURL; a.failedURL != "" {
		t.url = a.failedURL
	}
	if restored {
		a.status = 0
	}
}

// networkEvent has the fields that we read of the Network domain's events.
type networkEvent struct {
	RequestID, LoaderID, FrameID, Type, ErrorText string

	RedirectResponse *struct{}

	Request  struct{ URL, Method string }
	Response struct {
		URL, RemoteIPAddress string
		Status, RemotePort   int
	}
}

func (s *session) followNetwork(event wire.Event) bool {
	t, a := s.tab, &s.tab.activity
	switch event.Method {
	case "Network.requestWillBeSent":
		on(event, func(e networkEvent) {
			if e.Type == "EventSource" || e.Type == "Ping" || e.Type == "Media" {
				return
			}
			a.lastTraffic = time.Now()
			// The script of a worker has no loader, and its end is reported to the worker.
			if e.LoaderID != "" && a.requests[e.RequestID] == nil {
				a.requests[e.RequestID] = &request{began: a.lastTraffic, url: e.Request.URL, frame: e.FrameID, loader: e.LoaderID, code: e.Type == "Script" || e.Type == "Stylesheet"}
			}
			if method := e.Request.Method; method != "GET" && method != "HEAD" && method != "OPTIONS" {
				a.submitted = a.lastTraffic
			}
			if e.Type == "Document" {
				a.start(e.FrameID, e.LoaderID, e.Request.URL)
				if e.FrameID == t.main.id {
					a.status, a.failure = 0, ""
					a.arrival.see(e)
				}
			}
		})
	case "Network.responseReceived":
		on(event, func(e networkEvent) {
			if e.Type == "Document" && e.FrameID == t.main.id {
				a.status = e.Response.Status
			}
			if r := a.requests[e.RequestID]; r != nil {
				r.hasContent = e.Response.Status != http.StatusNoContent && e.Response.Status != http.StatusResetContent
			}
			s.screenAnswer(e)
		})
		return false
	case "Network.loadingFinished", "Network.loadingFailed":
		on(event, func(e networkEvent) {
			r := a.requests[e.RequestID]
			delete(a.requests, e.RequestID)
			a.lastTraffic = time.Now()
			if r == nil || e.Type != "Document" {
				return
			}
			// An aborted load brings no document: it was a download, an empty reply, or replaced.
			if l := a.loads[r.frame]; e.ErrorText == "net::ERR_ABORTED" && l != nil && l.loader == r.loader && !l.committed {
				if delete(a.loads, r.frame); r.hasContent {
					a.fileAnswered = time.Now()
				}
			} else if e.ErrorText != "net::ERR_ABORTED" && r.frame == t.main.id {
				a.failure = e.ErrorText
			}
		})
	default:
		return false
	}
	return true
}
