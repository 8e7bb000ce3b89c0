package cdp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/guard"
)

// This file judges single requests. It keeps tabs within their domains, and stands in for the guard in an attached browser, which cannot be given our proxy.

var documents = []*proto.FetchRequestPattern{{ResourceType: proto.NetworkResourceTypeDocument}}

// intercept has the browser hold the requests that must be judged or answered.
func (s *session) intercept() {
	w := s.tab.workspace
	switch {
	case s.link.process == nil || w.options.Credentials != nil:
		s.send(proto.FetchEnable{HandleAuthRequests: w.options.Credentials != nil})
	case len(w.options.Domains) > 0 || len(w.browser.options.Domains) > 0 || w.options.AllowsPost != nil:
		s.send(proto.FetchEnable{Patterns: documents})
	default:
		return
	}
	// A service worker would answer before we are asked.
	s.send(proto.NetworkSetBypassServiceWorker{Bypass: true})
	s.link.interceptNewTabs()
}

// interceptNewTabs has the browser itself hold every document. Chrome does not pause a tab that
// was opened with a modifier key, so its first request leaves before that tab can be told to hold it.
func (l *link) interceptNewTabs() {
	if !l.watchesNewTabs {
		l.watchesNewTabs = true
		l.conn.Send("", proto.FetchEnable{Patterns: documents})
	}
}

// screenNewTab judges a document that the browser itself holds, if it is the first of a tab that we drive.
func (l *link) screenNewTab(e proto.FetchRequestPaused) {
	browser := &session{link: l}
	if s := l.targets[string(e.FrameID)]; s != nil && s.tab.ended != nil {
		browser.send(proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonAborted})
	} else if s != nil && s.tab.opener != nil && s.tab.activity.committed.IsZero() {
		browser.tab = s.tab
		browser.screen(e)
	} else {
		browser.send(proto.FetchContinueRequest{RequestID: e.RequestID})
	}
}

func (w *Workspace) checkDomain(u *url.URL) error {
	return cmp.Or(w.browser.options.Domains.Check(u, "ALLOWED_DOMAINS"), w.options.Domains.Check(u, "the task's allowedDomains"))
}

// screen lets a request of a tab that we drive go on, or refuses it.
func (s *session) screen(e proto.FetchRequestPaused) {
	t := s.tab
	if t.backstage {
		s.send(proto.FetchFulfillRequest{RequestID: e.RequestID, ResponseCode: 200, Body: []byte("<!doctype html>")})
		return
	}
	if allows := t.workspace.options.AllowsPost; allows != nil && e.ResourceType == proto.NetworkResourceTypeDocument && e.Request.Method == http.MethodPost && !allows() {
		// An aborted load leaves the page as it is.
		s.send(proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonAborted})
		return
	}
	top := e.ResourceType == proto.NetworkResourceTypeDocument && string(e.FrameID) == t.main.id
	s.link.spawn(func() {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		var objection error
		if u := guard.SiteOf(e.Request.URL); top {
			objection = t.workspace.Permits(ctx, u)
		} else if strings.HasPrefix(u.Scheme, "http") { // a person's extensions load their own files into pages
			objection = t.workspace.checkAddress(ctx, u)
		}
		if objection == nil {
			s.send(proto.FetchContinueRequest{RequestID: e.RequestID})
			return
		}
		t.browser.mu.Lock()
		defer t.browser.mu.Unlock()
		if top {
			t.blocked = objection
		}
		s.send(proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonBlockedByClient})
	})
}

// Permits says beforehand whether the workspace's tabs may go to an address.
func (w *Workspace) Permits(ctx context.Context, u *url.URL) error {
	if err := w.checkDomain(u); err != nil {
		return err
	}
	return w.checkAddress(ctx, u)
}

// checkAddress leaves names to the proxy, which looks them up once. A name that only an attached browser can resolve passes, and its answer is checked.
func (w *Workspace) checkAddress(ctx context.Context, u *url.URL) error {
	host := guard.ASCIIHost(u)
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" || w.browser.Attached() {
		if err := w.browser.options.Policy.CheckURL(ctx, u); errors.As(err, new(*guard.RefusedError)) {
			return err
		}
	}
	return nil
}

// authenticate gives the credentials to their own origin only, and once, so that wrong ones end in the site's 401.
func (s *session) authenticate(e proto.FetchAuthRequired) {
	t, answer := s.tab, &proto.FetchAuthChallengeResponse{Response: "CancelAuth"}
	if c := t.workspace.options.Credentials; c != nil && c.Origin == e.AuthChallenge.Origin && t.lastChallenge != string(e.RequestID) {
		t.lastChallenge = string(e.RequestID)
		answer = &proto.FetchAuthChallengeResponse{Response: "ProvideCredentials", Username: c.Username, Password: c.Password}
	}
	s.send(proto.FetchContinueWithAuth{RequestID: e.RequestID, AuthChallengeResponse: answer})
}

// screenAnswer makes a page unreadable once a refused address has answered it.
func (s *session) screenAnswer(e networkEvent) {
	if s.link.process != nil {
		return
	}
	from, err := netip.ParseAddr(strings.Trim(e.Response.RemoteIPAddress, "[]"))
	if err != nil {
		return
	}
	t, u := s.tab, guard.SiteOf(e.Response.URL)
	// An answer from another port than the one asked for came through the browser's own proxy.
	if port := strconv.Itoa(e.Response.RemotePort); port != u.Port() && (u.Port() != "" || port != "80" && port != "443") {
		return
	}
	loader := t.loader
	if e.Type == "Document" && e.FrameID == t.main.id {
		loader = e.LoaderID
	}
	if err := t.browser.options.Policy.CheckAnswer(u, from); err != nil {
		t.refusals[loader] = err
	}
}

// refused is the guard's objection to the document that the tab shows. It stays with that document, which may come back from the history.
func (t *Tab) refused() error { return t.refusals[t.loader] }

// checkReadable refuses a document that the guard would not have let us open, such as a file or the settings in a person's tab.
func (w *world) checkReadable(ctx context.Context) error {
	if w.url.Scheme == "chrome-error" || w.url.Scheme == "about" {
		return nil
	}
	if err := guard.CheckScheme(w.url); err != nil {
		return err
	}
	workspace := w.frame.tab.workspace
	if w.frame.parent == nil {
		if err := workspace.checkDomain(w.url); err != nil {
			return err
		}
	}
	if w.session.link.process != nil {
		return nil // it came through the proxy
	}
	return workspace.checkAddress(ctx, w.url)
}
