package task

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"uuid"

	"github.com/nats-io/nats.go"

	"browseragent/agent"
)

// This file is how callers steer a task.

// Steer passes a pause, a takeover, a resume or a cancel to a task. It returns once a cancel or a resume has taken effect.
func (s *Service) Steer(ctx context.Context, id, kind string) (*Task, error) {
	t, err := s.send(ctx, id, agent.Command{Kind: kind})
	switch {
	case err != nil:
	case kind == agent.CommandCancel:
		return s.awaitCancel(ctx, t.ID)
	case kind != agent.CommandPause:
		return s.updateUnlessEnded(ctx, t, func(t *Task) {
			if t.TakenOver = kind == agent.CommandTakeOver; !t.TakenOver && t.Status == agent.Paused {
				t.Status = agent.Running
			}
		})
	}
	return t, err
}

// awaitCancel returns a task once its worker has ended it. One that has no worker is ended here, since none may come for it soon.
func (s *Service) awaitCancel(ctx context.Context, id string) (*Task, error) {
	for {
		t, err := s.read(ctx, id)
		if err != nil || t.Status.Final() {
			return t, err
		} else if !s.isHeld(ctx, t) {
			if t, err = s.cancelUnheld(context.WithoutCancel(ctx), t); !errors.Is(err, errHeld) && !errors.Is(err, ErrEnded) {
				return t, err
			}
			continue
		}
		waiting, cancel := context.WithTimeout(ctx, tryLimit)
		err = s.awaitEnd(waiting, id)
		if cancel(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}
}

func (s *Service) cancelUnheld(ctx context.Context, seen *Task) (*Task, error) {
	var last agent.Checkpoint
	if _, err := s.tasks.getSealed(ctx, "progress."+seen.ID, &last); err != nil {
		return nil, err
	}
	result := last.Result
	result.Status, result.Error, result.Steps = agent.Canceled, "the user canceled it", len(last.Steps)
	c := s.newClaim(seen.ID)
	t, err := s.take(ctx, seen, c, func(t *Task) { t.finish(&result) })
	if err == nil {
		err = inOrder(func() error { return s.announce(ctx, t) }, func() error { return s.dropWork(ctx, t.ID) })
	}
	if err != nil {
		c.leave()
		return nil, err
	}
	settled := make(chan struct{})
	s.deliver(t, func(delivered bool) {
		if delivered {
			_ = s.dequeue(ctx, t) // or else a worker does
		}
		c.leave()
		close(settled)
	})
	// Its place in the queue is free by the reply, unless a webhook is slow.
	select {
	case <-settled:
	case <-time.After(answerLimit):
	}
	return t, nil
}

// TakenOver reports whether a person may use a task's browser.
func (s *Service) TakenOver(ctx context.Context, id string) bool {
	t, err := s.Get(ctx, id)
	return err == nil && t.TakenOver
}

// Tell passes the user's message to a task, as the answer if it has a question. messageID may be empty.
func (s *Service) Tell(ctx context.Context, id, text, messageID string) (*Task, error) {
	if strings.TrimSpace(text) == "" {
		return nil, &InvalidError{errors.New("the message has no text")}
	} else if len(text) > agent.LongestText || len(messageID) > longestName {
		return nil, &InvalidError{fmt.Errorf("a message may have at most %d bytes, and its id %d", agent.LongestText, longestName)}
	} else if messageID == "" {
		messageID = uuid.New().String()
	}
	before, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	job, _ := s.jobFor(ctx, before) // without it, nothing of the text is shown
	if before, err = s.send(ctx, id, agent.Command{Kind: agent.CommandMessage, Text: text}); err != nil {
		return before, err
	}
	return s.updateUnlessEnded(ctx, before, func(t *Task) {
		// A quick task may already have its next question.
		if t.Status == agent.InputRequired && t.QuestionID() == before.QuestionID() {
			t.Status, t.Question = agent.Running, ""
		}
		t.add(Message{messageID, RoleUser, job.Redact(text)})
	})
}

func (s *Service) send(ctx context.Context, id string, command agent.Command) (*Task, error) {
	t, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	} else if t.Status.Final() {
		return t, ErrEnded
	}
	_, err = s.publish(ctx, s.log, &nats.Msg{Subject: "inbox." + t.ID, Data: s.seal.Close(command)}) // it may hold a code or a password
	return t, err
}

func (s *Service) updateUnlessEnded(ctx context.Context, seen *Task, change func(*Task)) (*Task, error) {
	t, err := s.update(ctx, seen, func(t *Task) error { change(t); return nil })
	if errors.Is(err, ErrEnded) {
		return t, nil
	}
	return t, err
}
