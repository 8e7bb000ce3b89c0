package cdp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/cdp/wire"
)

// callTimeout is how long a page may leave a call unanswered before it counts as stuck.
const callTimeout = 7 * time.Second

const (
	// layoutLimit is how long the browser's own work on a page may keep a call waiting.
	layoutLimit   = 30 * time.Second
	probeInterval = time.Second
)

// session is the channel to a tab's page, or to one of its cross-site frames.
type session struct {
	link   *link
	id     string
	target string
	tab    *Tab
}

func (s *session) send(request wire.Request) <-chan wire.Reply {
	return s.link.conn.Send(s.id, request)
}

func (s *session) call(ctx context.Context, request wire.Request, out any) error {
	return s.callWithin(ctx, callTimeout, request, out)
}

func (s *session) callWithin(ctx context.Context, limit time.Duration, request wire.Request, out any) error {
	if err := s.tab.browser.locked(s.tab.obstacle); err != nil {
		return err
	}
	return s.receive(ctx, s.send(request), limit, out)
}

// pipeline sends requests in order without waiting in between.
func (s *session) pipeline(ctx context.Context, requests ...wire.Request) error {
	if err := s.tab.browser.locked(s.tab.obstacle); err != nil {
		return err
	}
	replies := make([]<-chan wire.Reply, len(requests))
	for i, request := range requests {
		replies[i] = s.send(request)
	}
	for _, reply := range replies {
		if err := s.receive(ctx, reply, callTimeout, nil); err != nil {
			return err
		}
	}
	return nil
}

// receive waits for a reply, unless a dialog, a crash or the tab's end means that none will come.
func (s *session) receive(ctx context.Context, reply <-chan wire.Reply, limit time.Duration, out any) error {
	t := s.tab
	began, deadline := time.Now(), time.Now().Add(limit)
	check := time.NewTimer(min(limit, probeInterval))
	defer check.Stop()
	var probe <-chan wire.Reply
	for {
		t.browser.mu.Lock()
		interrupt, obstacle := t.interrupt, t.obstacle()
		t.browser.mu.Unlock()
		if obstacle != nil && len(reply) == 0 {
			return obstacle
		}
		select {
		case r := <-reply:
			if errors.Is(r.Err, wire.ErrClosed) {
				return ErrBrowserGone
			} else if r.Err != nil {
				if obstacle := t.browser.locked(t.obstacle); obstacle != nil {
					return obstacle
				}
			}
			return r.Decode(out)
		case <-interrupt:
		case <-ctx.Done():
			return ctx.Err()
		case <-check.C:
			// Chrome interrupts a script to answer the probe, but not its own work, such as laying out a huge table. That time does not count.
			if probe != nil && len(probe) == 0 && time.Since(began) < layoutLimit && t.browser.locked(t.awaitedURL) == "" {
				deadline = deadline.Add(probeInterval)
			} else if time.Until(deadline) <= 0 {
				return s.explainSilence(ctx)
			} else {
				probe = s.send(proto.PerformanceGetMetrics{})
			}
			check.Reset(min(time.Until(deadline), probeInterval))
		}
	}
}

func (s *session) explainSilence(ctx context.Context) error {
	t := s.tab
	if address := t.browser.locked(t.awaitedURL); address != "" {
		return fmt.Errorf("the tab is still waiting for %s; wait with wait_for, or navigate elsewhere", shortURL(address))
	}
	if s.unstick(ctx, 300*time.Millisecond) {
		return errStuck
	}
	return errors.New("the page did not answer in time; retry, or reload it")
}

// unstick stops the page's script if the page does not answer within patience, and reports whether it did.
func (s *session) unstick(ctx context.Context, patience time.Duration) bool {
	select {
	case <-s.send(proto.RuntimeEvaluate{Expression: "0"}):
	case <-ctx.Done():
	case <-time.After(patience):
		s.send(proto.RuntimeTerminateExecution{})
		return true
	}
	return false
}

// sessions lists the tab's own session and those of its cross-site frames.
func (t *Tab) sessions() []*session {
	var all []*session
	for _, s := range t.session.link.sessions {
		if s.tab == t {
			all = append(all, s)
		}
	}
	return all
}

// ask sends a command that the browser answers for the tab, so that it works after a crash too.
func (s *session) ask(ctx context.Context, request wire.Request, limit time.Duration, out any) error {
	t := s.tab
	reply := s.send(request)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	interrupt := t.browser.locked(func() chan struct{} { return t.interrupt })
	select {
	case r := <-reply:
		if errors.Is(r.Err, wire.ErrClosed) {
			return ErrBrowserGone
		}
		return r.Decode(out)
	case <-interrupt:
		return t.browser.locked(t.obstacle)
	case <-ctx.Done():
		return ctx.Err()
	}
}
