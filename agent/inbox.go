package agent

import (
	"context"
	"errors"
	"sync"
)

var errCanceled = errors.New("the user canceled it")

// mailbox gathers the commands that have come, for the run to read between two actions.
type mailbox struct {
	arrived chan struct{}

	mu        sync.Mutex
	messages  []string
	taken     int
	skip      int // those that an earlier life of the run has read
	paused    bool
	takenOver bool // the pause is a person's turn at the page
	touched   bool // they have had one since the agent last looked
	hungUp    bool
}

func (m *mailbox) collect(ctx context.Context, inbox <-chan Command, cancel context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case command := <-inbox:
			m.mu.Lock()
			switch command.Kind {
			case CommandMessage:
				if m.skip--; m.skip < 0 {
					m.messages = append(m.messages, command.Text)
				}
			case CommandPause:
				m.paused = true
			case CommandTakeOver:
				m.paused, m.takenOver, m.touched = true, true, true
			case CommandResume:
				m.paused, m.takenOver = false, false
			case CommandHangUp:
				m.hungUp = true
			case CommandCancel:
				cancel(errCanceled)
			}
			m.mu.Unlock()
			select {
			case m.arrived <- struct{}{}:
			default:
			}
		}
	}
}

// holds reports what check finds under the lock.
func (m *mailbox) holds(check func() bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return check()
}

func (m *mailbox) hasMessages() bool { return m.holds(func() bool { return len(m.messages) > 0 }) }

func (m *mailbox) take() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	messages := m.messages
	m.messages, m.taken = nil, m.taken+len(messages)
	return messages
}

func (m *mailbox) read() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.taken
}

// wasTouched reports whether what the model has seen may be out of date by a person's doing.
func (m *mailbox) wasTouched() bool { return m.holds(func() bool { return m.touched }) }

// putBack has an answer read as a message.
func (m *mailbox) putBack(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.messages, m.taken = append([]string{message}, m.messages...), m.taken-1
}
