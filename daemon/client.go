package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"browseragent/agent"
	"browseragent/cdp/chrome"
	"browseragent/settings"
	"browseragent/tools"
)

// Command is the hidden command of the program that calls Run with its standard input.
const Command = "daemon"

const startPatience = 20 * time.Second

var (
	errNoHolder = errors.New("no background browser is running")
	errLost     = errors.New("the background browser ended during the call; the next call starts it again")
)

// Client uses the kept profile's holder, and starts one if there is none.
type Client struct {
	Settings settings.Browser
	// WorkDir makes this a shell's client: its paths are its own, and the holder stays after it.
	WorkDir string

	mu    sync.Mutex
	lease *lease
}

// open sends a request, to a new holder if none takes it.
func (c *Client) open(ctx context.Context, r request) (*exchange, error) {
	r.Binding = c.Settings.Binding()
	var exited <-chan error
	for deadline := time.Now().Add(startPatience); time.Now().Before(deadline); {
		e, err := c.send(ctx, r)
		if !errors.Is(err, errNoHolder) {
			return e, err
		}
		if exited == nil {
			if exited, err = c.start(ctx); err != nil {
				return nil, err
			}
			deadline = time.Now().Add(startPatience)
		}
		select {
		case err := <-exited:
			// Another holder was just starting or ending.
			if exited = nil; err != nil && !strings.Contains(err.Error(), ErrHeld.Error()) {
				return nil, err
			}
			deadline = deadline.Add(-time.Second)
			time.Sleep(100 * time.Millisecond)
		case <-time.After(3 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, ErrHeld
}

// start runs the holder in the background. The channel gets what it said if it ends.
func (c *Client) start(ctx context.Context) (<-chan error, error) {
	s, at := c.Settings, placeOf(c.Settings.Profile())
	err := settings.Writable("CHROME_USER_DATA_DIR", string(at))
	if err == nil && !s.Attaches() {
		// A download happens here, where its progress can be seen.
		s.ChromePath, err = chrome.Find(ctx, s.ChromePath, filepath.Join(s.DataDir, "browser"), os.Stderr)
	}
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(at.file("log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	logged, _ := log.Seek(0, io.SeekEnd)
	input, _ := json.Marshal(s)
	cmd := exec.Command(program, Command)
	cmd.Stdin, cmd.Stderr, cmd.Dir, cmd.SysProcAttr = bytes.NewReader(input), log, s.DataDir, detached()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		if said, _ := os.ReadFile(log.Name()); err != nil {
			err = fmt.Errorf("the background browser did not start: %s", bytes.TrimSpace(said[min(int(logged), len(said)):]))
		}
		exited <- err
	}()
	return exited, nil
}

// Lease keeps a holder running until Close.
func (c *Client) Lease(ctx context.Context) error {
	_, err := c.renew(ctx)
	return err
}

// renew returns the client's lease. After a stop it takes a new one, even if another client has started the next holder.
func (c *Client) renew(ctx context.Context) (*lease, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lease != nil {
		if c.lease.holds() {
			return c.lease, nil
		}
		c.lease.end()
	}
	e, err := c.open(ctx, request{Kind: kindLease})
	if err != nil {
		return nil, err
	}
	c.lease = newLease(e)
	return c.lease, nil
}

// Close ends the lease. If it was the last, Close returns once the browser has ended.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lease != nil {
		c.lease.end()
	}
}

// leased sends a request under the client's lease.
func (c *Client) leased(ctx context.Context, r request) (*exchange, error) {
	if r.WorkDir = c.WorkDir; r.WorkDir != "" {
		return c.open(ctx, r)
	}
	r.Binding = c.Settings.Binding()
	for {
		lease, err := c.renew(ctx)
		if err != nil {
			return nil, err
		}
		if e, err := c.send(ctx, r); !errors.Is(err, errNoHolder) {
			return e, err
		}
		lease.end()
	}
}

// Call runs a tool in the holder's browser.
func (c *Client) Call(ctx context.Context, name string, arguments json.RawMessage) *tools.Result {
	answer, err := c.converse(ctx, request{Kind: kindTool, Tool: name, Arguments: arguments}, nil, nil)
	if err != nil {
		return tools.Failure(err)
	}
	return answer.Tool
}

// RunTask runs a task in the holder's browser.
func (c *Client) RunTask(ctx context.Context, job agent.Job, inbox <-chan agent.Command, journal agent.Journal) (*agent.Result, error) {
	answer, err := c.converse(ctx, request{Kind: kindTask, Job: &job}, inbox, journal)
	if err == nil {
		answer.Task.Conversation = answer.Conversation
	}
	return answer.Task, err
}

// Login opens a site for a person to sign in, and calls opened once it is there. Any command ends it. It returns the site's state if that was asked for.
func (c *Client) Login(ctx context.Context, login Login, finished <-chan agent.Command, opened func()) (json.RawMessage, error) {
	login.Display = ownDisplay()
	answer, err := c.converse(ctx, request{Kind: kindLogin, Login: &login}, finished, func(agent.Event) { opened() })
	return answer.Storage, err
}

// converse passes commands in and events out until the last reply. A cancelled request still gets that reply.
func (c *Client) converse(ctx context.Context, r request, inbox <-chan agent.Command, journal agent.Journal) (reply, error) {
	e, err := c.leased(ctx, r)
	if err != nil {
		return reply{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var passing sync.WaitGroup
	passing.Go(func() {
		for {
			select {
			case command := <-inbox:
				_ = json.NewEncoder(e.conn).Encode(command) // a lost holder shows in the reply
			case <-ctx.Done():
				_ = e.conn.CloseWrite()
				return
			}
		}
	})
	defer e.finish()
	defer passing.Wait()
	defer cancel()
	for {
		answer, err := e.next()
		if err != nil || answer.Event == nil {
			return answer, err
		}
		journal(*answer.Event)
	}
}

// Status describes the holder, and starts none.
func (c *Client) Status() (*Status, error) {
	answer, err := c.askRunning(kindStatus)
	if answer.Status == nil {
		answer.Status = &Status{Profile: c.Settings.Profile()}
	}
	return answer.Status, err
}

// Stop ends the holder, if there is one, and returns once its browser has ended.
func (c *Client) Stop() error {
	_, err := c.askRunning(kindStop)
	return err
}

func (c *Client) askRunning(kind string) (reply, error) {
	e, err := c.send(context.Background(), request{Kind: kind})
	if errors.Is(err, errNoHolder) {
		return reply{}, nil
	} else if err != nil {
		return reply{}, err
	}
	defer e.finish()
	return e.next()
}
