// Package cdp drives Chrome over the DevTools protocol: tabs, frames, snapshots,
// trusted input and settling. Start at Browser, which holds Workspaces of Tabs;
// Tab.Act runs an action and waits for the work that it caused.
//
// Browser and Workspace are safe for concurrent use. A Tab serves one caller at a
// time, who takes it with Hold. One lock, Browser.mu, guards the state of all three.
package cdp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/cdp/chrome"
	"browseragent/cdp/wire"
	"browseragent/guard"
)

const startTimeout = 30 * time.Second

// Options says which browser to use, and how.
type Options struct {
	Chrome        chrome.Options
	Attach        *url.URL  // a running browser to use instead of launching one
	Wrapped       bool      // that browser is from chrome.Wrap, so its downloads are its driver's business
	DataDir       string    // for a downloaded browser and unfinished downloads
	Progress      io.Writer // shows the download of a browser
	Policy        *guard.Policy
	Domains       guard.Domains
	SnapshotChars int
	Downloads     DownloadLimits
	Shared        WorkspaceOptions
}

// Browser is a Chrome that is started when first needed, and again after it has died.
type Browser struct {
	options   Options
	lifecycle sync.Mutex // serialises starting and stopping
	saving    sync.Mutex // serialises writes to the kept profile
	saved     map[string][]byte

	mu         sync.Mutex
	link       *link
	changed    chan struct{} // closed and replaced whenever something that callers wait for has happened
	shared     *Workspace
	workspaces []*Workspace
	elements   map[int]Element // by uid
	lastUID    int
	lastTab    int
}

// New starts nothing yet.
func New(options Options) *Browser {
	b := &Browser{options: options, changed: make(chan struct{}), elements: map[int]Element{}, saved: map[string][]byte{}}
	b.shared = b.NewWorkspace(options.Shared)
	if b.Attached() {
		options.Policy.CloseDebugger(options.Attach)
	}
	return b
}

// Shared is the workspace that all tool clients see. It has the profile's cookies and a person's own tabs.
func (b *Browser) Shared() *Workspace { return b.shared }

// Attached reports whether the browser is someone else's.
func (b *Browser) Attached() bool { return b.options.Attach != nil }

// HasLogins reports whether the browser's default context outlives it.
func (b *Browser) HasLogins() bool { return b.Attached() || b.options.Chrome.Profile != "" }

// Headless reports whether nobody can see the browser.
func (b *Browser) Headless() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.headless()
}

func (b *Browser) headless() bool { return !b.Attached() && b.options.Chrome.Headless }

// Policy is the browser's network guard.
func (b *Browser) Policy() *guard.Policy { return b.options.Policy }

// Running reports whether the browser is up.
func (b *Browser) Running() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.link != nil && b.link.alive()
}

// Start launches or attaches to the browser, unless it is up.
func (b *Browser) Start(ctx context.Context) error {
	_, err := b.connect(ctx)
	return err
}

func (b *Browser) connect(ctx context.Context) (*link, error) {
	b.lifecycle.Lock()
	defer b.lifecycle.Unlock()
	if b.Running() {
		return b.link, nil
	}
	b.stop()
	l, err := b.dial(ctx)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	b.link = l
	b.mu.Unlock()
	l.running.Go(func() {
		l.conn.Run(func(event wire.Event) { b.handle(l, event) })
		b.lose(l)
	})
	if err := b.prepare(ctx, l); err != nil {
		l.conn.Close()
		b.stop()
		if l.process != nil && errors.Is(err, ErrBrowserGone) {
			err = l.process.StartError()
		}
		return nil, &StartError{err}
	}
	return l, nil
}

func (b *Browser) dial(ctx context.Context) (*link, error) {
	l := &link{sessions: map[string]*session{}, targets: map[string]*session{}, frameTabs: map[string]*Tab{}, downloads: map[string]*download{}}
	if b.Attached() {
		transport, err := chrome.Attach(ctx, b.options.Attach)
		if err != nil {
			return nil, &StartError{fmt.Errorf("no browser answers at %s; start it with --remote-debugging-port, or check CDP_URL, CDP_HOST and CDP_PORT", b.options.Attach.Host)}
		}
		l.conn = wire.New(transport)
		return l, nil
	}
	options := b.options.Chrome
	debugPort, err := chrome.CheckFlags(options.Flags)
	if err != nil {
		return nil, &StartError{err}
	} else if debugPort != 0 {
		b.options.Policy.CloseDebugger(&url.URL{Host: fmt.Sprint("localhost:", debugPort)})
	}
	if options.Path, err = chrome.Find(ctx, options.Path, filepath.Join(b.options.DataDir, "browser"), b.options.Progress); err != nil {
		return nil, &StartError{err}
	}
	if l.proxy, err = guard.StartProxy(b.options.Policy); err != nil {
		return nil, &StartError{err}
	}
	if l.process, err = chrome.Launch(options, l.proxy.Addr()); err != nil {
		l.proxy.Close()
		return nil, &StartError{err}
	}
	l.staging = filepath.Join(b.options.DataDir, fmt.Sprintf("downloading-%d-%d", os.Getpid(), time.Now().UnixNano()))
	l.conn = wire.New(l.process.Transport)
	return l, nil
}

func (b *Browser) prepare(ctx context.Context, l *link) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var version proto.BrowserGetVersionResult
	if err := l.wait(ctx, proto.BrowserGetVersion{}, &version); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("the browser did not answer in %s; check CHROME_PATH and CHROME_FLAGS", startTimeout)
		}
		return err
	}
	targets := []map[string]any{{"type": "page"}}
	l.userAgent = version.UserAgent
	if l.disguised = l.process != nil && strings.Contains(version.UserAgent, "Headless"); l.disguised {
		l.userAgent = strings.Replace(version.UserAgent, "Headless", "", 1)
		targets = append(targets, map[string]any{"type": "service_worker"}, map[string]any{"type": "shared_worker"})
	}
	if !b.options.Wrapped {
		l.watchDownloads("")
	}
	if err := l.wait(ctx, autoAttach(targets), nil); err != nil {
		return err
	}
	return b.restore(ctx, l)
}

// Stop ends our browser or lets go of a person's. What the kept profile holds comes back with the next start.
func (b *Browser) Stop() {
	b.lifecycle.Lock()
	defer b.lifecycle.Unlock()
	b.stop()
}

// Reopen stops the browser if it must, so that it next starts with or without a window.
func (b *Browser) Reopen(headless bool) {
	b.lifecycle.Lock()
	defer b.lifecycle.Unlock()
	if b.Attached() || b.options.Chrome.Headless == headless {
		return
	}
	b.stop()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.options.Chrome.Headless = headless
}

func (b *Browser) stop() {
	l := b.link
	if l == nil {
		return
	}
	patience := time.Duration(0)
	if l.alive() {
		b.save(context.Background(), l)
	}
	b.mu.Lock()
	b.link = nil
	b.mu.Unlock()
	if l.process != nil {
		if b.HasLogins() {
			// Chrome writes its storage out as it exits.
			l.conn.Send("", proto.BrowserClose{})
			patience = 5 * time.Second
		}
		if l.process.Stop(patience) && patience > 0 {
			b.forgetLastingCookies()
		}
		l.proxy.Close()
	}
	l.conn.Close()
	l.running.Wait()
	os.RemoveAll(l.staging)
}

// lose forgets all that belonged to a connection that has ended.
func (b *Browser) lose(l *link) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range b.workspaces {
		if b.link == l && len(w.tabs) > 0 {
			w.note("The browser ended unexpectedly and has been started again; its tabs were lost.")
		}
		for _, tab := range slices.Clone(w.tabs) {
			tab.end(ErrBrowserGone)
		}
		w.context, w.current = "", nil
	}
	if l.spare != nil {
		l.spare.holder.dissolve()
	}
	b.notify()
}

func (b *Browser) notify() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// await waits until done, which runs under the lock, is true.
func (b *Browser) await(ctx context.Context, done func() bool) error {
	for {
		b.mu.Lock()
		changed, finished := b.changed, done()
		b.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// locked returns what read finds under the browser's lock.
func (b *Browser) locked[T any](read func() T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return read()
}

// update runs change under the browser's lock, which a panic must not leave held.
func (b *Browser) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
