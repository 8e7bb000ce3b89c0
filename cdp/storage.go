package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/cdp/js"
	"browseragent/guard"
)

// StorageState is cookies and local storage, in Playwright's format.
type StorageState struct {
	Cookies []Cookie        `json:"cookies"`
	Origins []OriginStorage `json:"origins"`
}

// IsEmpty reports whether the state holds nothing.
func (s StorageState) IsEmpty() bool { return len(s.Cookies)+len(s.Origins) == 0 }

// OriginStorage is one origin's local storage.
type OriginStorage struct {
	Origin       string        `json:"origin"`
	LocalStorage []StorageItem `json:"localStorage"`
}

// StorageItem is an entry of local storage.
type StorageItem struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// SetStorage gives the workspace cookies and local storage.
func (w *Workspace) SetStorage(ctx context.Context, state StorageState) error {
	return w.backstage(ctx, func(t *Tab) error {
		if len(state.Cookies) > 0 {
			if refused := t.session.link.setCookies(ctx, w.context, state.Cookies); len(refused) > 0 {
				return fmt.Errorf("the browser refused the cookies %s; each needs a name, a value, a domain and a path", strings.Join(refused, ", "))
			}
		}
		for _, stored := range state.Origins {
			if _, err := t.exchangeStorage(ctx, stored.Origin, stored.LocalStorage); err != nil {
				return err
			}
		}
		return nil
	})
}

// Storage returns all the workspace's cookies, and the local storage of some origins.
func (w *Workspace) Storage(ctx context.Context, origins []string) (StorageState, error) {
	state := StorageState{Cookies: []Cookie{}, Origins: []OriginStorage{}}
	err := w.backstage(ctx, func(t *Tab) error {
		for _, origin := range origins {
			items, err := t.exchangeStorage(ctx, origin, nil)
			if err != nil {
				return err
			} else if len(items) > 0 {
				state.Origins = append(state.Origins, OriginStorage{origin, items})
			}
		}
		return t.session.link.call(ctx, proto.StorageGetCookies{BrowserContextID: proto.BrowserBrowserContextID(w.context)}, &state)
	})
	return state, err
}

// backstage lends a tab whose requests never leave the browser: each gets an empty page. That is the only way into an origin's storage.
func (w *Workspace) backstage(ctx context.Context, use func(*Tab) error) error {
	t := w.browser.newTab(OwnerPage)
	t.backstage = true
	if err := w.embody(ctx, t); err != nil {
		return err
	}
	defer func() { _ = t.Close() }() // only a person's tab refuses
	if err := t.session.pipeline(ctx, proto.FetchEnable{}, proto.NetworkSetBypassServiceWorker{Bypass: true}); err != nil {
		return err
	}
	return use(t)
}

func (t *Tab) exchangeStorage(ctx context.Context, origin string, items []StorageItem) (held []StorageItem, err error) {
	if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.HasPrefix(u.Scheme, "http") {
		return nil, fmt.Errorf("%.200q is not an origin such as https://example.com", origin)
	}
	if err := t.session.ask(ctx, proto.PageNavigate{URL: origin}, callTimeout, nil); err != nil {
		return nil, err
	}
	global, err := t.runScript(ctx, proto.RuntimeEvaluate{Expression: "localStorage"})
	if err == nil {
		global, err = t.runScript(ctx, command("Runtime.callFunctionOn", map[string]any{"objectId": global.ObjectID, "functionDeclaration": js.ExchangeStorage,
			"arguments": []map[string]any{{"objectId": global.ObjectID}, {"value": items}}, "returnByValue": true}))
	}
	if err != nil {
		return nil, fmt.Errorf("the local storage of %s could not be used: %w", origin, err)
	}
	err = json.Unmarshal(global.Value, &held)
	return held, err
}

// OpenStorage returns an isolated workspace's cookies, and the local storage of those origins whose tabs answer now.
func (w *Workspace) OpenStorage(ctx context.Context) (state StorageState, err error) {
	b := w.browser
	b.mu.Lock()
	l, contextID, open := b.link, w.context, map[string]*session{}
	for _, tab := range w.tabs {
		if u, err := guard.ParseURL(tab.url); err == nil && u.Host != "" && tab.session != nil && tab.awaitedURL() == "" {
			open[guard.Origin(u)] = tab.session
		}
	}
	b.mu.Unlock()
	if l == nil || contextID == "" {
		return state, ErrBrowserGone
	}
	if err := l.call(ctx, proto.StorageGetCookies{BrowserContextID: proto.BrowserBrowserContextID(contextID)}, &state); err != nil {
		return state, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for origin, s := range open {
		var found struct{ Entries [][2]string }
		if s.call(ctx, proto.DOMStorageGetDOMStorageItems{StorageID: &proto.DOMStorageStorageID{SecurityOrigin: origin, IsLocalStorage: true}}, &found) != nil {
			continue
		}
		stored := OriginStorage{Origin: origin}
		for _, entry := range found.Entries {
			stored.LocalStorage = append(stored.LocalStorage, StorageItem{entry[0], entry[1]})
		}
		state.Origins = append(state.Origins, stored)
	}
	return state, nil
}

// Over returns the state with what an older one holds of other origins. Empty origins are dropped.
func (s StorageState) Over(older StorageState) StorageState {
	s.Origins = slices.Concat(s.Origins, older.Origins)
	slices.SortStableFunc(s.Origins, func(a, b OriginStorage) int { return strings.Compare(a.Origin, b.Origin) })
	s.Origins = slices.CompactFunc(s.Origins, func(a, b OriginStorage) bool { return a.Origin == b.Origin })
	s.Origins = slices.DeleteFunc(s.Origins, func(stored OriginStorage) bool { return len(stored.LocalStorage) == 0 })
	return s
}

// Origins lists the origins that the workspace's tabs have been at.
func (w *Workspace) Origins() []string {
	return w.browser.locked(func() []string { return slices.Clone(w.origins) })
}
