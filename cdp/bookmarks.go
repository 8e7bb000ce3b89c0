package cdp

import (
	"context"
	"net/http"
	"strings"
)

// This file tells what is needed to rebuild a workspace in another life of the browser, cheaply enough to ask after every action.

// Life starts the browser if need be, and returns a channel that is closed when this life of it ends.
func (b *Browser) Life(ctx context.Context) (<-chan struct{}, error) {
	l, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	return l.conn.Done(), nil
}

// Bookmark is where a tab is, and how it got there.
type Bookmark struct {
	URL        string
	Current    bool `json:",omitempty"`
	Posted     bool `json:",omitempty"` // the page is the answer to a request other than GET
	Redirected bool `json:",omitempty"`
}

// arrival follows the requests for a tab's top document.
type arrival struct {
	postedURL  string
	redirected bool
}

func (a *arrival) see(e networkEvent) {
	if a.redirected = e.RedirectResponse != nil; e.Request.Method != http.MethodGet {
		a.postedURL = e.Request.URL
	} else if a.postedURL == e.Request.URL {
		a.postedURL = ""
	}
}

// Bookmark describes the tab as it was last seen.
func (t *Tab) Bookmark() Bookmark { return t.browser.locked(t.bookmark) }

func (t *Tab) bookmark() Bookmark {
	document, _, _ := strings.Cut(t.url, "#")
	return Bookmark{URL: t.url, Current: t.workspace.current == t, Posted: document == t.activity.arrival.postedURL, Redirected: t.activity.arrival.redirected}
}

// Bookmarks lists the tabs, oldest first.
func (w *Workspace) Bookmarks() (marks []Bookmark) {
	w.browser.mu.Lock()
	defer w.browser.mu.Unlock()
	for _, tab := range w.tabs {
		marks = append(marks, tab.bookmark())
	}
	return marks
}
