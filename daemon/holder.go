package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"browseragent/agent"
	"browseragent/cdp"
	"browseragent/files"
	"browseragent/settings"
	"browseragent/tools"
)

const (
	// longestSocketPath is below every system's limit.
	longestSocketPath = 100
	// firstClientPatience is how long a new daemon waits for the client that started it.
	firstClientPatience = 10 * time.Second
)

// ErrHeld means that another process holds the profile.
var ErrHeld = errors.New("another browser-agent process holds the profile; end it (browser-agent stop), or set CHROME_USER_DATA_DIR to another folder")

// Holder offers a browser on the kept profile to clients.
type Holder struct {
	settings settings.Browser
	browser  *cdp.Browser
	lock     *flock.Flock
	listener net.Listener
	scratch  string
	serving  sync.WaitGroup
	// ends is nil for a holder that stays, as in a service.
	ends func()

	mu        sync.Mutex
	open      int // connections
	leases    int
	lastShell time.Time
	idle      *time.Timer
	ending    bool
	farewells []net.Conn // of clients that wait for the end
}

// Hold takes the profile that browser runs on, and listens for clients.
func Hold(s settings.Browser, browser *cdp.Browser) (*Holder, error) {
	at := placeOf(s.Profile())
	if err := settings.Writable("CHROME_USER_DATA_DIR", string(at)); err != nil {
		return nil, err
	}
	h := &Holder{settings: s, browser: browser, lock: flock.New(at.file("lock"))}
	if locked, err := h.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrHeld
	}
	socket := at.file("socket")
	var err error
	if len(socket) > longestSocketPath {
		h.scratch, err = os.MkdirTemp("", "browser-agent-socket-")
		socket = filepath.Join(h.scratch, "socket")
	}
	if err == nil {
		os.Remove(socket)
		h.listener, err = net.Listen("unix", socket)
	}
	if err == nil {
		err = errors.Join(os.Chmod(socket, 0o600), files.Replace(at.file("address"), []byte(socket)))
	}
	if err != nil {
		return nil, errors.Join(err, h.lock.Unlock())
	}
	return h, nil
}

// Run is the background process, with the settings that a client has written. It ends with its last client or, after shell commands, once it has been idle.
func Run(ctx context.Context, input io.Reader) error {
	var s settings.Browser
	if err := json.NewDecoder(input).Decode(&s); err != nil {
		return err
	}
	options, err := s.Options(s.Profile())
	if err != nil {
		return err
	}
	browser := cdp.New(options)
	h, err := Hold(s, browser)
	if err != nil {
		return err
	}
	ctx, h.ends = context.WithCancel(ctx)
	h.idle = time.AfterFunc(firstClientPatience, h.endIfIdle)
	if browser.Headless() {
		h.serving.Go(func() { _ = browser.Start(ctx) }) // a failure comes again with the first call
	}
	h.Serve(ctx)
	return nil
}

// Serve answers clients until ctx ends. It then stops the browser and gives the profile up.
func (h *Holder) Serve(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { h.listener.Close() })()
	for {
		conn, err := h.listener.Accept()
		if err != nil {
			break
		}
		h.serving.Go(func() { h.serve(ctx, conn) })
	}
	h.serving.Wait()
	h.browser.Stop()
	os.RemoveAll(h.scratch)
	_ = h.lock.Unlock() // exiting would free it too
	for _, conn := range h.farewells {
		conn.Close()
	}
}

func (h *Holder) endIfIdle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reconsider()
}

func (h *Holder) reconsider() {
	if h.ends == nil || h.open > 0 {
		return
	}
	// With no browser there is nothing to keep, and staying would hold on to the settings with which it failed to start.
	if left := time.Until(h.lastShell.Add(h.settings.IdleTimeout)); left > 0 && h.browser.Running() {
		h.idle.Reset(left)
		return
	}
	h.ending = true
	h.ends()
}

// admit counts a connection in, unless the holder is ending; its client then starts the next one.
func (h *Holder) admit(r request) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ending {
		return false
	}
	h.open++
	if r.Kind == kindLease {
		h.leases++
	}
	return true
}

func (h *Holder) dismiss(conn net.Conn, r request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open--
	if r.Kind == kindLease {
		h.leases--
	} else if r.WorkDir != "" {
		h.lastShell = time.Now()
	}
	if h.reconsider(); h.ending {
		h.farewells = append(h.farewells, conn)
	} else {
		conn.Close()
	}
}

func (h *Holder) serve(ctx context.Context, conn net.Conn) {
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	in, out := json.NewDecoder(conn), json.NewEncoder(conn)
	var r request
	if err := in.Decode(&r); err != nil || !h.admit(r) {
		// Silence would have the client start another holder, and try again without end.
		if errors.As(err, new(*json.UnmarshalTypeError)) {
			_ = out.Encode(reply{Error: fmt.Sprintf("the background browser is of another version and cannot read the request (%v); end it with `browser-agent stop`", err)})
		}
		conn.Close()
		return
	}
	defer h.dismiss(conn, r)
	if err := h.checkBinding(r); err != nil {
		_ = out.Encode(reply{Error: err.Error()})
		return
	}
	_ = out.Encode(reply{}) // tells the client that the request was taken, so that it is never sent twice

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	inbox := make(chan agent.Command)
	h.serving.Go(func() {
		defer cancel()
		for {
			var command agent.Command
			if in.Decode(&command) != nil {
				return
			}
			select {
			case inbox <- command:
			case <-ctx.Done():
			}
		}
	})
	answer, err := h.answer(ctx, r, inbox, func(event agent.Event) { _ = out.Encode(reply{Event: &event}) })
	if err != nil {
		answer.Error = err.Error()
	}
	_ = out.Encode(answer) // a client that has left needs none
}

func (h *Holder) checkBinding(r request) error {
	own := h.settings.Binding()
	for _, name := range slices.Sorted(maps.Keys(r.Binding)) {
		if r.Binding[name] != own[name] {
			return fmt.Errorf("the browser on this profile runs with another %s; use the same value, end it with `browser-agent stop`, or set CHROME_USER_DATA_DIR to another folder", name)
		}
	}
	return nil
}

func (h *Holder) answer(ctx context.Context, r request, inbox <-chan agent.Command, journal agent.Journal) (answer reply, err error) {
	switch r.Kind {
	case kindLease:
		<-ctx.Done()
	case kindTool:
		session := tools.Session{Workspace: h.browser.Shared(), Files: h.settings.Files()}
		session.Files.WorkDir = r.WorkDir
		answer.Tool = session.Call(ctx, r.Tool, r.Arguments)
	case kindTask:
		answer.Task = agent.Run(ctx, h.browser, *r.Job, inbox, journal)
		answer.Conversation = answer.Task.Conversation
	case kindLogin:
		answer.Storage, err = h.login(ctx, *r.Login, inbox, journal)
	case kindStatus:
		answer.Status = h.status(ctx)
	case kindStop:
		if h.ends == nil {
			return answer, errors.New("a running `browser-agent serve` holds this profile; end that process instead")
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ending = true
		h.ends()
	default:
		err = fmt.Errorf("the background browser is of another version and knows no %q request; end it with `browser-agent stop`", r.Kind)
	}
	return answer, err
}

func (h *Holder) status(ctx context.Context) *Status {
	status := &Status{Running: true, PID: os.Getpid(), Profile: h.settings.Profile(), Browser: "closed"}
	if h.browser.Running() {
		tabs, _ := h.browser.Shared().Tabs(ctx)
		status.Tabs, status.Browser = len(tabs), "window"
		if h.browser.Attached() {
			status.Browser = "attached"
		} else if h.browser.Headless() {
			status.Browser = "headless"
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	status.Sessions = h.leases
	return status
}
