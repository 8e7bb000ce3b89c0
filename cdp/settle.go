package cdp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// How long an action waits for its work, at most.
const (
	workLimit = 5 * time.Second
	// afterLoadLimit is shorter because a page that has just started cannot tell its long polls from its data.
	afterLoadLimit = 3 * time.Second
	loadLimit      = 10 * time.Second
	// roundLimit keeps a page that is busy, or just leaving, from holding up the next check.
	roundLimit = time.Second
)

// comingDownload is also the library's word for a link that has asked for one. It cannot see that download begin.
const comingDownload = "a download to begin"

// Effect is what an action brought about.
type Effect struct {
	Tab       *Tab // where it ended: its own tab, a tab that it opened, or the opener of one that it closed; nil if none is left
	Navigated bool
	Dialog    bool // a question now waits for an answer
	Status    int  // of the new document, if there is one
	Submitted bool // it sent a request other than a GET
	Waiting   bool // the tab cannot be read until a server answers
	Overdue   bool // its work outlasted the wait
}

// action is one act on a tab and the wait for its work.
type action struct {
	began     time.Time
	partBegan time.Time
	origin    *Tab // which the caller holds
	tab       *Tab // where the action has got to
	loadLimit time.Duration
	overdue   bool
}

// Act runs do, which gives input to the tab, and waits for the work that it caused. A question that the page had left open is dismissed first.
func (t *Tab) Act(ctx context.Context, do func(context.Context) error) (Effect, error) {
	t.dismissDialog(ctx)
	return t.act(ctx, loadLimit, do)
}

func (t *Tab) act(ctx context.Context, loadLimit time.Duration, do func(context.Context) error) (Effect, error) {
	now := time.Now()
	a := &action{began: now, partBegan: now, origin: t, tab: t, loadLimit: loadLimit}
	before := t.Info().URL
	t.acted, t.action, t.lastRead = nil, a, nil
	t.browser.update(func() { t.alerts = 0 })
	err := do(ctx)
	if err == nil || isGone(err) && t.acted != nil {
		err = a.settle(ctx)
	}
	b := t.browser
	if !t.workspace.options.Isolated {
		b.Save(ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	effect := Effect{Tab: a.tab, Overdue: a.overdue, Submitted: t.activity.submitted.After(a.began)}
	if end := a.tab; end != nil {
		committed := end.activity.committed.After(a.began)
		effect.Navigated = committed || strings.TrimSuffix(end.url, "#") != strings.TrimSuffix(before, "#")
		effect.Dialog, effect.Waiting = end.dialog != nil, end.awaitedURL() != ""
		effect.Submitted = effect.Submitted || end.activity.submitted.After(a.began)
		if committed {
			effect.Status = end.activity.status
		}
		if effect.Status >= 400 {
			end.workspace.note("The server answered with HTTP status %d.", end.activity.status)
		}
	}
	return effect, err
}

// Settle waits in the middle of an action for the work that it has caused so far.
func (t *Tab) Settle(ctx context.Context) error {
	part := action{began: t.action.partBegan, origin: t, tab: t, loadLimit: loadLimit}
	err := part.settle(ctx)
	t.action.partBegan = time.Now()
	return err
}

// settle waits until a frame has passed with none of the action's work left.
func (a *action) settle(ctx context.Context) error {
	b := a.tab.browser
	quiet, needed := 0, 1
	for {
		var (
			obstacle error
			changed  chan struct{}
			pending  []string
			deadline time.Time
			moved    bool
		)
		b.update(func() {
			if a.follow(); a.tab != nil {
				obstacle, changed = a.tab.obstacle(), b.changed
				pending, deadline = a.browserWork()
			}
		})
		t := a.tab
		if t == nil {
			return nil
		}
		if errors.Is(obstacle, errDialog) {
			return nil
		} else if obstacle != nil {
			return obstacle
		}

		var pause <-chan time.Time
		if len(pending) > 0 {
			pause = time.After(50 * time.Millisecond)
		} else if pending = a.pageWork(ctx); len(pending) > 0 {
			pause = time.After(4 * time.Millisecond)
		}
		b.update(func() {
			if len(t.sessions()) > 1 || t.opener != nil {
				needed = 2 // a message to another process takes a moment
			}
			a.follow()
			late, _ := a.browserWork()
			moved = a.tab != t || len(late) > 0
		})
		if quiet++; moved || len(pending) > 0 {
			quiet, needed = 0, 2
		}
		if quiet >= needed {
			return t.loadFailure(a.began)
		}
		if len(pending) > 0 && time.Now().After(deadline) {
			a.overdue = true
			slices.Sort(pending)
			pending = slices.Compact(pending)
			t.note("Stopped waiting for %s; use wait_for if more should come.", strings.Join(pending[:min(len(pending), 3)], ", "))
			return t.loadFailure(a.began)
		}
		if pause != nil {
			t.loadLibraryEarly(ctx)
			select {
			case <-pause:
			case <-changed:
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// loadLibraryEarly uses the time in which a new document waits for its scripts and styles. Later each call would queue behind its layout.
func (t *Tab) loadLibraryEarly(ctx context.Context) {
	if t.browser.locked(func() bool { l := t.activity.loading(t.main.id); return l != nil && l.committed }) {
		ctx, cancel := context.WithTimeout(ctx, roundLimit)
		defer cancel()
		_, _ = t.main.world(ctx) // whatever reads the page next reports the failure
	}
}

// follow moves the action to a tab that it opened, or on from one that has closed.
func (a *action) follow() {
	t := a.tab
	if t == nil || errors.Is(t.ended, ErrBrowserGone) {
		return
	}
	w := t.workspace
	if t.ended != nil {
		if a.tab = w.current; t.opener != nil && t.opener.ended == nil {
			a.tab = t.opener
		}
		if !t.openedAt.After(a.began) {
			w.note("Tab %s has closed.", t.id)
		}
		return
	}
	for _, other := range slices.Backward(w.tabs) {
		if other.opener == t && other.openedAt.After(a.began) {
			a.tab, w.current = other, other
			w.note("A new tab opened: tab %s, which is now current.", other.id)
			return
		}
	}
}

// browserWork names what the browser itself is doing for the action, and says until when the wait may last.
func (a *action) browserWork() (pending []string, deadline time.Time) {
	t := a.tab
	if t == nil {
		return nil, deadline
	}
	activity := &t.activity
	deadline = a.began.Add(workLimit)
	if activity.committed.After(a.began) {
		// A page that keeps reloading must not keep us.
		deadline = slices.MinFunc([]time.Time{activity.committed.Add(afterLoadLimit), a.began.Add(a.loadLimit + afterLoadLimit)}, time.Time.Compare)
	}
	if l := activity.loading(t.main.id); l != nil && l.began.After(a.began) {
		return []string{"the page " + shortURL(l.url) + " to load"}, a.began.Add(a.loadLimit)
	}
	if activity.popupAsked.After(a.began) && time.Since(activity.popupAsked) < popupPatience {
		pending = append(pending, "a new tab")
	}
	if at := activity.fileAnswered; at.After(a.began) && activity.lastDownload.Before(at) && time.Since(at) < filePatience {
		pending = append(pending, comingDownload)
	}
	for _, r := range activity.requests {
		if r.code && r.began.After(a.began) && (r.frame == t.main.id || t.worlds[r.frame] != nil) {
			pending = append(pending, shortURL(r.url))
		}
	}
	for frameID := range activity.loads {
		// A hidden frame that was there already is a form's target. New ones are awaited if they show.
		if l := activity.loading(frameID); l != nil && l.began.After(a.began) && activity.frameBirth[frameID].Before(a.began) {
			pending = append(pending, "the frame "+shortURL(l.url))
		}
	}
	for _, d := range t.session.link.downloads {
		if d.workspace == t.workspace && d.began.After(a.began) {
			pending = append(pending, "the download of "+d.name)
		}
	}
	return pending, deadline
}

// pageWork lets a frame pass, and asks each visible document what it is still doing for the action.
func (a *action) pageWork(ctx context.Context) []string {
	t := a.tab
	pending := a.workIn(ctx, t)
	// A window that opens blank is filled, or sent on, by its opener.
	if t.browser.locked(func() bool {
		return t.opener != nil && t.openedAt.After(a.began) && t.activity.committed.IsZero() && t.opener.obstacle() == nil
	}) {
		pending = append(pending, a.workIn(ctx, t.opener)...)
	}
	if t.browser.locked(func() bool { return t.activity.lastDownload.After(a.began) }) {
		return slices.DeleteFunc(pending, func(work string) bool { return work == comingDownload })
	}
	return pending
}

func (a *action) workIn(ctx context.Context, t *Tab) (pending []string) {
	ctx, cancel := context.WithTimeout(ctx, roundLimit)
	defer cancel()
	var mu sync.Mutex
	add := func(work ...string) {
		mu.Lock()
		defer mu.Unlock()
		pending = append(pending, work...)
	}
	err := t.main.walk(ctx, framesAtOnce, func(ctx context.Context, f *frame) error {
		if l := t.browser.locked(func() load {
			if l := t.activity.loading(f.id); l != nil && f.parent != nil {
				return *l
			}
			return load{}
		}); !l.began.IsZero() {
			if l.began.After(a.began) {
				add("the frame " + shortURL(l.url))
			}
			return errDocumentGone
		}
		w, err := f.world(ctx)
		var work []string
		if err == nil {
			// Frames of one process are drawn together.
			gotInput := t == a.origin && t.acted != nil && f.id == t.acted.id
			drawn := f.parent == nil || gotInput && w.session != t.session
			err = w.call(ctx, "pendingWork", &work, w.clock(a.began), drawn, gotInput)
		}
		add(work...)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) || isGone(err) {
		pending = append(pending, "the page's scripts")
	}
	return pending
}
