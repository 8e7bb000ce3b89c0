package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"browseragent/agent"
)

// This file is how callers follow a task.

// EventStatus is the event of a new status, which is its text.
const EventStatus = "status"

// Event is an entry of a task's log.
type Event struct {
	Number uint64 `json:"-"` // rises, with gaps
	agent.Event
}

// record logs an event. Of several with one name, only the first is logged.
func (s *Service) record(ctx context.Context, id string, event agent.Event, name string) error {
	data, _ := json.Marshal(event)
	_, err := s.publish(ctx, s.log, &nats.Msg{Subject: "events." + id, Data: data, Header: nats.Header{jetstream.MsgIDHeader: {name}}})
	return err
}

// logStatus may be repeated for the two minutes in which JetStream knows a name again.
func (s *Service) logStatus(ctx context.Context, t *Task) error {
	return s.record(ctx, t.ID, agent.Event{Type: EventStatus, Text: string(t.Status)}, fmt.Sprint(t.ID, t.Status, t.changed.UnixNano()))
}

// announce tells the log of a task's status, and the hooks of a question. They hear of its end as its ticket is settled.
func (s *Service) announce(ctx context.Context, t *Task) error {
	if t.Status == agent.InputRequired {
		s.deliver(new(*t), func(bool) {})
	}
	err := s.logStatus(ctx, t)
	t.logged = err == nil
	return err
}

// announceEnd logs the end of a task unless that has been done.
func (s *Service) announceEnd(ctx context.Context, t *Task) error {
	if last, err := s.lastEvent(ctx, t.ID); err != nil || isEnd(last) {
		return err
	}
	return s.logStatus(ctx, t)
}

func (s *Service) lastEvent(ctx context.Context, id string) (Event, error) {
	message, err := s.last(ctx, s.log, "events."+id)
	if message == nil {
		return Event{}, err
	}
	return eventOf(message.Sequence, message.Data), nil
}

// LastEvent is the number of a task's newest event, or 0.
func (s *Service) LastEvent(ctx context.Context, id string) (uint64, error) {
	last, err := s.lastEvent(ctx, id)
	return last.Number, err
}

// awaitEnd returns once a task has ended.
func (s *Service) awaitEnd(ctx context.Context, id string) error {
	last, err := s.LastEvent(ctx, id)
	if err != nil {
		return err
	}
	return s.Watch(ctx, id, last, func(Event) bool { return true })
}

// Watch calls see for a task's events after a number, until the task's end or until see returns false.
func (s *Service) Watch(ctx context.Context, id string, after uint64, see func(Event) bool) error {
	t, err := s.read(ctx, id)
	if err != nil {
		return err
	}
	return s.watch(ctx, t, after, see)
}

func (s *Service) watch(ctx context.Context, t *Task, after uint64, see func(Event) bool) error {
	if t.Status.Final() && after > 0 {
		if last, err := s.lastEvent(ctx, t.ID); err == nil && last.Number <= after && isEnd(last) {
			return nil
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopped, cancel)()
	err := s.follow(ctx, "events."+t.ID, after, func(number uint64, data []byte) bool {
		event := eventOf(number, data)
		return see(event) && !isEnd(event)
	})
	if err != nil && s.stopped.Err() != nil {
		return ErrStopping
	}
	return err
}

func eventOf(number uint64, data []byte) Event {
	event := Event{Number: number}
	_ = json.Unmarshal(data, &event) // we wrote it
	return event
}

func isEnd(event Event) bool { return event.Type == EventStatus && agent.Status(event.Text).Final() }

// endSubject carries a task's last state as soon as that is stored, for those who need no events. It may be missed.
func endSubject(id string) string { return "ended." + id }

// Await returns a task once it has ended or has a question. If see is not nil, it gets the events after a number up to then.
func (s *Service) Await(ctx context.Context, id string, after uint64, see func(Event)) (*Task, error) {
	s.awaiting.Add(1)
	defer s.awaiting.Add(-1)
	t, err := s.read(ctx, id)
	if err != nil || t.NeedsCaller() && see == nil {
		return t, err
	}
	var ended atomic.Pointer[Task]
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if see == nil {
		defer s.subscribe(endSubject(id), func(message *nats.Msg) {
			if t, err := s.decode(message.Data, 0); err == nil {
				ended.Store(t)
				cancel()
			}
		})()
	}
	var readErr error
	err = s.watch(ctx, t, after, func(event Event) bool {
		if see != nil {
			see(event)
		}
		if event.Type != EventStatus || !needsCaller(agent.Status(event.Text)) {
			return true
		}
		// The state may be ahead of the events.
		t, readErr = s.read(ctx, id)
		return readErr == nil && string(t.Status) != event.Text
	})
	if t := ended.Load(); t != nil {
		return t, nil
	}
	return t, errors.Join(err, readErr)
}
