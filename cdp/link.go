package cdp

import (
	"context"
	"errors"
	"sync"

	"browseragent/cdp/chrome"
	"browseragent/cdp/wire"
	"browseragent/guard"
)

// link is one life of the browser: its connection and what we know through it.
type link struct {
	conn      *wire.Conn
	process   *chrome.Process // nil when attached
	proxy     *guard.Proxy    // likewise
	staging   string
	userAgent string
	disguised bool // the user agent is not the browser's own
	running   sync.WaitGroup

	sessions       map[string]*session // by session id
	targets        map[string]*session // by target id, which is the id of the target's top frame
	frameTabs      map[string]*Tab
	downloads      map[string]*download
	spare          *spare
	creating       int  // tabs that we have asked for and not yet claimed
	watchesNewTabs bool // see interceptNewTabs
	restored       bool // the kept profile has been read, so it may be written; guarded by Browser.saving
}

func (l *link) alive() bool {
	select {
	case <-l.conn.Done():
		return false
	default:
		return true
	}
}

// call sends a command to the browser itself.
func (l *link) call(ctx context.Context, request wire.Request, out any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*callTimeout, errors.New("the browser does not answer; close it with the close tool, then retry"))
	defer cancel()
	return l.wait(ctx, request, out)
}

func (l *link) wait(ctx context.Context, request wire.Request, out any) error {
	select {
	case reply := <-l.conn.Send("", request):
		if errors.Is(reply.Err, wire.ErrClosed) {
			return ErrBrowserGone
		}
		return reply.Decode(out)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func command(method string, params map[string]any) wire.Command {
	return wire.Command{Method: method, Params: params}
}

// spawn runs work that ends with the link.
func (l *link) spawn(work func()) {
	l.running.Go(func() {
		defer survive(func() {})
		work()
	})
}
