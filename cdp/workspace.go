package cdp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/guard"
)

// WorkspaceOptions are a workspace's limits and surroundings.
type WorkspaceOptions struct {
	Isolated     bool // cookies and storage of its own
	DownloadDir  string
	MaxOpenTabs  int // 0 for no limit
	MaxAttention int
	Surroundings Surroundings
	Domains      guard.Domains // within the browser's
	Credentials  *Credentials
	// AllowsPost is asked before a tab or a frame sends a POST form. It may be nil, and must not block.
	AllowsPost func() bool
	// Reveal turns a text into what is really typed, given the origin of the document that gets it. It may be nil.
	Reveal func(text, origin string) (string, error)
}

// Workspace is a set of tabs, one of them current. Its users see no others.
type Workspace struct {
	browser *Browser
	options WorkspaceOptions
	opening sync.Mutex // keeps concurrent opens within the limit

	context   string // the browser context of an isolated workspace
	tabs      []*Tab // oldest first
	current   *Tab
	notes     []string
	downloads []string
	origins   []string
}

// NewWorkspace returns a workspace with no tabs. Close it when done.
func (b *Browser) NewWorkspace(options WorkspaceOptions) *Workspace {
	w := &Workspace{browser: b, options: options}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.workspaces = append(b.workspaces, w)
	return w
}

// Browser is the browser that the workspace lives in.
func (w *Workspace) Browser() *Browser { return w.browser }

// Close closes the workspace's tabs and discards an isolated one's cookies.
func (w *Workspace) Close() {
	b := w.browser
	defer b.flush()
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.dissolve(); w.context != "" {
		b.prepareSpare()
	}
}

func (w *Workspace) dissolve() {
	b := w.browser
	for _, tab := range slices.Clone(w.tabs) {
		tab.discard()
	}
	if w.context != "" && b.link != nil {
		b.link.conn.Send("", proto.TargetDisposeBrowserContext{BrowserContextID: proto.BrowserBrowserContextID(w.context)})
	}
	b.workspaces = slices.DeleteFunc(b.workspaces, func(other *Workspace) bool { return other == w })
}

// flush returns once an attached browser has read all that was sent. It outlives us, so what we leave unsent stays undone.
func (b *Browser) flush() {
	if l := b.locked(func() *link { return b.link }); l != nil && l.process == nil {
		_ = l.call(context.Background(), proto.BrowserGetVersion{}, nil)
	}
}

// TabInfo describes a tab.
type TabInfo struct {
	ID        string `json:"tabId"`
	Title     string `json:"title"`
	URL       string `json:"url"`
	Current   bool   `json:"current"`
	Owner     Owner  `json:"owner"`
	Isolated  bool   `json:"isolated,omitempty"`
	Attention string `json:"attention,omitempty"`
}

// Tabs lists the tabs, oldest first.
func (w *Workspace) Tabs(ctx context.Context) ([]TabInfo, error) {
	l, err := w.browser.connect(ctx)
	if err != nil {
		return nil, err
	}
	w.followPerson(ctx)
	var found proto.TargetGetTargetsResult
	if err := l.call(ctx, proto.TargetGetTargets{}, &found); err != nil {
		return nil, err
	}
	w.browser.mu.Lock()
	defer w.browser.mu.Unlock()
	for _, target := range found.TargetInfos {
		if s := l.targets[string(target.TargetID)]; s != nil && s.tab.session == s {
			s.tab.title, s.tab.url = unescapeTitle(target.Title), target.URL
		}
	}
	infos := []TabInfo{}
	for _, tab := range w.tabs {
		infos = append(infos, tab.info())
	}
	return infos, nil
}

// Tab returns the tab that which names: its number, Chrome's id for it, or a part of just one tab's URL. Empty means the current tab, opened if there is none.
func (w *Workspace) Tab(ctx context.Context, which string) (*Tab, error) {
	if which != "" {
		return w.find(ctx, which)
	}
	if err := w.browser.Start(ctx); err != nil {
		return nil, err
	}
	w.opening.Lock()
	defer w.opening.Unlock()
	w.followPerson(ctx)
	if tab := w.browser.locked(func() *Tab { return w.current }); tab != nil {
		return tab, nil
	}
	return w.create(ctx, OwnerPage, false)
}

func (w *Workspace) find(ctx context.Context, which string) (*Tab, error) {
	byID := func() *Tab {
		if at := slices.IndexFunc(w.tabs, func(tab *Tab) bool {
			return tab.id == which || tab.session != nil && strings.EqualFold(tab.session.target, which)
		}); at >= 0 {
			return w.tabs[at]
		}
		return nil
	}
	if tab := w.browser.locked(byID); tab != nil {
		return tab, nil
	}
	infos, err := w.Tabs(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := strconv.Atoi(which); err != nil {
		matches := slices.DeleteFunc(slices.Clone(infos), func(info TabInfo) bool { return !strings.Contains(info.URL, which) })
		if len(matches) > 1 {
			return nil, fmt.Errorf("%q is in the address of tabs %s; give one's id", which, tabIDs(matches))
		} else if len(matches) == 1 {
			which = matches[0].ID
		}
	}
	if tab := w.browser.locked(byID); tab != nil {
		return tab, nil
	}
	if len(infos) == 0 {
		return nil, fmt.Errorf("there is no tab %q, and none is open; open one", which)
	}
	return nil, fmt.Errorf("there is no tab %q, or it has closed; the open tabs are %s", which, tabIDs(infos))
}

func tabIDs(infos []TabInfo) string {
	var ids []string
	for _, info := range infos {
		ids = append(ids, info.ID)
	}
	return strings.Join(ids, ", ")
}

// TabOf returns the tab that a uid belongs to.
func (w *Workspace) TabOf(uid string) (*Tab, error) {
	element, err := w.element(uid)
	if err != nil {
		return nil, err
	}
	return element.world.frame.tab, nil
}

// Open adds a blank tab and makes it current. A client's tab may push out the oldest of its kind.
func (w *Workspace) Open(ctx context.Context, owner Owner, isolated bool) (*Tab, error) {
	if err := w.browser.Start(ctx); err != nil {
		return nil, err
	}
	w.opening.Lock()
	defer w.opening.Unlock()
	if owner == OwnerClient {
		if err := w.browser.locked(w.makeRoom); err != nil {
			return nil, err
		}
	}
	return w.create(ctx, owner, isolated)
}

func (w *Workspace) makeRoom() error {
	opened := slices.DeleteFunc(slices.Clone(w.tabs), func(tab *Tab) bool { return tab.owner != OwnerClient })
	limit := w.options.MaxOpenTabs
	if limit == 0 || len(opened) < limit {
		return nil
	}
	free := slices.DeleteFunc(slices.Clone(opened), func(tab *Tab) bool { return tab.attention != "" })
	excess := len(opened) - limit + 1
	if len(free) < excess {
		return fmt.Errorf("all %d tabs that MCP_MAX_OPEN_TABS allows wait for a person: %s; dismiss a request or close a tab", limit, waitingTabs(opened))
	}
	for _, tab := range free[:excess] {
		w.note("Closed tab %s (%s), the oldest, to stay within MCP_MAX_OPEN_TABS=%d.", tab.id, shortURL(tab.url), limit)
		tab.discard()
	}
	return nil
}

func waitingTabs(tabs []*Tab) string {
	var names []string
	for _, tab := range tabs {
		if tab.attention != "" {
			names = append(names, fmt.Sprintf("tab %s (%.100q)", tab.id, tab.attention))
		}
	}
	return strings.Join(names, ", ")
}

func (w *Workspace) create(ctx context.Context, owner Owner, isolated bool) (*Tab, error) {
	if err := w.browser.locked(w.checkRoom); err != nil {
		return nil, err
	}
	tab := w.browser.newTab(owner)
	tab.ownsContext = isolated
	if err := w.embody(ctx, tab); err != nil {
		return nil, err
	}
	w.browser.mu.Lock()
	defer w.browser.mu.Unlock()
	w.current = tab
	return tab, nil
}

// followPerson makes the tab that a person is looking at current, if none is.
func (w *Workspace) followPerson(ctx context.Context) {
	b := w.browser
	candidates := b.locked(func() []*Tab {
		return slices.DeleteFunc(slices.Clone(w.tabs), func(tab *Tab) bool { return w.current != nil || tab.session == nil })
	})
	// A sleeping tab never answers.
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	scores := make([]int, len(candidates))
	var asking sync.WaitGroup
	for i, tab := range candidates {
		asking.Go(func() {
			var answer struct{ Result struct{ Value int } }
			request := proto.RuntimeEvaluate{Expression: "1 + 2 * !document.hidden + document.hasFocus()", ReturnByValue: true}
			if tab.session.call(ctx, request, &answer) == nil {
				scores[i] = answer.Result.Value
			}
		})
	}
	asking.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(scores) > 0 && w.current == nil {
		if best := candidates[slices.Index(scores, slices.Max(scores))]; best.ended == nil {
			w.current = best
		}
	}
}

func (w *Workspace) add(tab *Tab) {
	if tab.id == "" {
		w.browser.lastTab++
		tab.id = strconv.Itoa(w.browser.lastTab)
	}
	tab.workspace = w
	w.tabs = append(w.tabs, tab)
}

func (w *Workspace) note(format string, args ...any) {
	// A page can raise alerts without end.
	if note := fmt.Sprintf(format, args...); len(w.notes) < 20 && !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// TakeNotes returns what has happened unasked since the last call: dialogs, downloads, new tabs and unfinished loads.
func (w *Workspace) TakeNotes() []string {
	w.browser.mu.Lock()
	defer w.browser.mu.Unlock()
	notes := w.notes
	w.notes = nil
	return notes
}

// Downloads lists the files that the workspace's pages have saved.
func (w *Workspace) Downloads() []string {
	return w.browser.locked(func() []string { return slices.Clone(w.downloads) })
}
