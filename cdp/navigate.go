package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/cdp/wire"
	"browseragent/guard"
)

const (
	navigationLimit = 30 * time.Second
	// idleWindow is how long the network must be silent to count as idle.
	idleWindow = 500 * time.Millisecond
)

// Load says how long a navigation waits. By default it ends when the document and the work that it starts have settled.
type Load struct {
	Until   string // "load" or "networkidle" wait for that as well
	Timeout time.Duration
}

// Navigate opens an address as people type it.
func (t *Tab) Navigate(ctx context.Context, address string, until Load) (Effect, error) {
	u, err := guard.ParseURL(address)
	if err != nil {
		return Effect{Tab: t}, err
	}
	if err := t.workspace.Permits(ctx, u); err != nil {
		return Effect{Tab: t}, err
	}
	return t.travel(ctx, until, proto.PageNavigate{URL: u.String()})
}

// Reload loads the page again; hard bypasses the cache.
func (t *Tab) Reload(ctx context.Context, hard bool, until Load) (Effect, error) {
	return t.travel(ctx, until, proto.PageReload{IgnoreCache: hard})
}

// GoBy moves through the tab's history: -1 is back, 1 is forward.
func (t *Tab) GoBy(ctx context.Context, steps int, until Load) (Effect, error) {
	var history proto.PageGetNavigationHistoryResult
	if err := t.session.ask(ctx, proto.PageGetNavigationHistory{}, callTimeout, &history); err != nil {
		return Effect{Tab: t}, err
	}
	at := history.CurrentIndex + steps
	if at < 0 || at >= len(history.Entries) {
		return Effect{Tab: t}, fmt.Errorf("the tab's history has no page to go %s to; navigate instead", map[bool]string{true: "back", false: "forward"}[steps < 0])
	}
	if err := guard.CheckScheme(guard.SiteOf(history.Entries[at].URL)); err != nil {
		return Effect{Tab: t}, err
	}
	return t.travel(ctx, until, proto.PageNavigateToHistoryEntry{EntryID: history.Entries[at].ID})
}

func (t *Tab) travel(ctx context.Context, until Load, request wire.Request) (Effect, error) {
	if err := t.calm(ctx); err != nil {
		return Effect{Tab: t}, err
	}
	limit := cmp.Or(until.Timeout, navigationLimit)
	began := time.Now()
	effect, err := t.act(ctx, limit, func(ctx context.Context) error {
		t.acted = t.main
		return t.depart(ctx, request, limit)
	})
	if ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) || effect.Waiting && effect.Tab == t && !effect.Dialog {
		address := t.browser.locked(t.awaitedURL)
		t.session.send(proto.PageStopLoading{})
		return Effect{Tab: t}, cmp.Or(ctx.Err(), fmt.Errorf("%s did not answer within %s; retry with a larger timeoutMs, or go elsewhere", cmp.Or(shortURL(address), "the page"), limit))
	}
	if err != nil || effect.Tab != t || effect.Dialog || until.Until != "load" && until.Until != "networkidle" {
		return effect, err
	}
	limited, cancel := context.WithDeadline(ctx, began.Add(limit))
	defer cancel()
	if err = t.browser.await(limited, func() bool { return t.activity.loaded || t.obstacle() != nil }); err == nil && until.Until == "networkidle" {
		err = t.awaitIdle(limited)
	}
	if err != nil && ctx.Err() == nil {
		t.note("The page had not reached %q after %s.", until.Until, limit)
	}
	return effect, ctx.Err()
}

// depart sends a navigation, and returns once the browser has shown a sign of it.
func (t *Tab) depart(ctx context.Context, request wire.Request, limit time.Duration) error {
	began, before := time.Now(), t.Info().URL
	var result proto.PageNavigateResult
	if err := t.session.ask(ctx, request, limit, &result); err != nil {
		if errors.As(err, new(*wire.Error)) {
			return fmt.Errorf("the browser refused to go there (%w); check the address", err)
		}
		return err
	}
	if result.ErrorText == "net::ERR_ABORTED" {
		return nil // a download, or an empty reply
	}
	if _, direct := request.(proto.PageNavigate); direct && result.LoaderID == "" {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	_ = t.browser.await(limited, func() bool {
		for _, l := range t.activity.loads {
			if l.began.After(began) && !t.crashed {
				return true
			}
		}
		return t.activity.committed.After(began) || t.url != before || t.dialog != nil
	})
	return nil
}

func (t *Tab) awaitIdle(ctx context.Context) error {
	for {
		wait := t.browser.locked(func() time.Duration {
			if len(t.activity.requests) > 0 && t.ended == nil {
				return idleWindow / 5
			}
			return time.Until(t.activity.lastTraffic.Add(idleWindow))
		})
		if wait <= 0 {
			return nil
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// loadFailure explains an error page that the tab has reached since a time.
func (t *Tab) loadFailure(since time.Time) error {
	t.browser.mu.Lock()
	a, blocked := t.activity, t.blocked
	t.browser.mu.Unlock()
	u := guard.SiteOf(a.failedURL)
	// Chrome shows its own page for an error status with no body.
	if a.failedURL == "" || a.committed.Before(since) || a.failure == "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		return nil
	}
	var cause error
	// A tab that was opened with a modifier key may fail before we hear how.
	if a.failure == "" || strings.HasPrefix(a.failure, "net::ERR_BLOCKED_BY_CLIENT") {
		cause = blocked
	}
	if proxy := t.session.link.proxy; proxy != nil && cause == nil && (a.failure == "" || strings.Contains(a.failure, "SOCKS")) {
		cause = proxy.Failure(u)
	}
	reason := cmp.Or(a.failure, "no reason was given")
	switch {
	case errors.As(cause, new(*guard.RefusedError)):
		return cause
	case errors.As(cause, new(*net.DNSError)):
		reason = "the name " + u.Hostname() + " was not found"
	case errors.Is(cause, syscall.ECONNREFUSED):
		reason = "the connection was refused"
	case cause != nil:
		reason = cause.Error()
	}
	return fmt.Errorf("%s did not load (%s); check the address, or try again later", shortURL(a.failedURL), reason)
}
