package task

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"browseragent/agent"
)

// This file runs the tasks of a conversation in the order of their tickets.

// napLength is how soon a task far back in its conversation learns that it was canceled, and lets its ticket go.
const napLength = time.Minute

// Current returns the task whose turn it is in a conversation, or nil if all have ended. One that is still being created has only its id.
func (s *Service) Current(ctx context.Context, conversation string) (*Task, error) {
	return s.currentBefore(ctx, conversation, math.MaxUint64)
}

// currentBefore is Current among the tickets below a number.
func (s *Service) currentBefore(ctx context.Context, conversation string, number uint64) (current *Task, err error) {
	if conversation == "" {
		return nil, nil
	}
	var readErr error
	err = s.each(ctx, s.queue, ticketSubject("*", conversation), 0, func(ticket *jetstream.RawStreamMsg) bool {
		if ticket.Sequence >= number {
			return false
		} else if current, readErr = s.read(ctx, string(ticket.Data)); errors.Is(readErr, ErrNotFound) {
			current, readErr = &Task{ID: string(ticket.Data)}, nil
		} else if readErr == nil && current.Status.Final() {
			current = nil
		}
		return current == nil && readErr == nil
	})
	return current, errors.Join(err, readErr)
}

// awaitTurn returns a task once those before it in its conversation have ended. It calls placed if that takes time.
// Of those that wait on one node only the first watches the store, or each end would wake them all.
func (s *Service) awaitTurn(t *Task, number uint64, placed func()) (*Task, error) {
	first, leave := s.rows.join(t.Conversation, number)
	defer leave()
	for t.Status == agent.Queued {
		current, err := s.currentBefore(s.draining, t.Conversation, number)
		if err != nil || current == nil {
			return t, err
		}
		placed()
		select {
		case <-first:
			s.watchAwhile(current.ID)
		default:
			select {
			case <-first:
			case <-time.After(napLength):
			case <-s.draining.Done():
			}
		}
		if s.draining.Err() != nil {
			return nil, ErrStopping
		} else if t, err = s.read(s.draining, t.ID); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// watchAwhile returns at a task's end, or soon without it: a task whose creation failed has none.
func (s *Service) watchAwhile(id string) {
	waiting, cancel := context.WithTimeout(s.draining, ticketLife)
	defer cancel()
	if s.awaitEnd(waiting, id) != nil {
		pause(waiting, 100*time.Millisecond)
	}
}

// rows are the tasks that wait on this node, by conversation and in the order of their tickets' numbers.
type rows struct {
	mu    sync.Mutex
	seats map[string][]*seat
}

type seat struct {
	number uint64
	wake   func()
}

// join returns a channel that is closed once no lower number is in the row. A ticket that another node has handed back may come after higher ones.
func (r *rows) join(conversation string, number uint64) (first <-chan struct{}, leave func()) {
	woken := make(chan struct{})
	mine := &seat{number, sync.OnceFunc(func() { close(woken) })}
	r.change(conversation, func(row []*seat) []*seat {
		at, _ := slices.BinarySearchFunc(row, number, func(other *seat, number uint64) int { return cmp.Compare(other.number, number) })
		return slices.Insert(row, at, mine)
	})
	return woken, func() {
		r.change(conversation, func(row []*seat) []*seat {
			return slices.DeleteFunc(row, func(other *seat) bool { return other == mine })
		})
	}
}

func (r *rows) change(conversation string, change func([]*seat) []*seat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if row := change(r.seats[conversation]); len(row) == 0 {
		delete(r.seats, conversation)
	} else {
		r.seats[conversation] = row
		row[0].wake()
	}
}
