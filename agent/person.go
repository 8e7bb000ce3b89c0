package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// This file is the run's dealings with a person: pauses, takeovers, messages and questions.

// awaitPerson waits until the mailbox is ready, for at most INPUT_TIMEOUT.
func (r *run) awaitPerson(ctx context.Context, what string, ready func() bool) error {
	// A run that has got as far as waiting is not what crashes the service.
	if r.journey.Restarts > 0 {
		r.journey.Restarts = 0
		if err := r.writeCheckpoint(); err != nil {
			return err
		}
	}
	defer r.clock.suspend()()
	r.acted = true // the person may sign in
	r.waiting.Store(true)
	defer r.waiting.Store(false)
	reclaim := func(context.Context) {}
	if r.Host != nil {
		reclaim = r.Host.Yield()
	}
	timeout := time.NewTimer(r.Config.InputTimeout)
	defer timeout.Stop()
	for !r.mail.holds(ready) {
		select {
		case <-r.mail.arrived:
		case <-timeout.C:
			return limitError(fmt.Sprintf("it waited for INPUT_TIMEOUT (%s) for %s", r.Config.InputTimeout, what))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r.tell(Event{Type: EventResumed})
	reclaim(ctx)
	return ctx.Err()
}

// holdIfPaused reports whether there was a pause.
func (r *run) holdIfPaused(ctx context.Context) (bool, error) {
	if !r.mail.holds(func() bool { return r.mail.paused }) {
		return false, ctx.Err()
	}
	r.tell(Event{Type: EventPaused})
	return true, r.awaitPerson(ctx, "its pause to end", func() bool { return !r.mail.paused })
}

var errTouched = errors.New("not done, because a person has used the page meanwhile; look at it again")

// noteTakeover is called before a fresh look at the page.
func (r *run) noteTakeover() {
	if r.mail.holds(func() bool {
		was := r.mail.touched
		r.mail.touched = r.mail.takenOver
		return was
	}) {
		r.loops.reset()
		r.notify("A person took over the browser and has handed it back. The page may have changed, and they may have done part of the task.")
		r.leavePlan("The recording of this task is no longer followed. Go on by yourself.")
	}
}

// readMessages puts the user's messages into the history.
func (r *run) readMessages() {
	for _, message := range r.mail.take() {
		r.history.addMessage(r.vault.Redact(message))
		r.loops.reset()
		r.leavePlan("The user has sent a message, so the recording is no longer followed. Go on with the task from here.")
	}
}

// ask suspends the run until the user answers. Only a message sent after the question is its answer.
func (r *run) ask(ctx context.Context, question string, needsPage bool) (string, error) {
	r.readMessages()
	if tab, err := r.session.Workspace.Tab(ctx, ""); err == nil && needsPage {
		question += "\n" + r.whereIs(tab.Info().URL)
		if tab.Focus(); tab.SetAttention(ctx, question) == nil {
			defer func() { _ = tab.SetAttention(context.WithoutCancel(ctx), "") }() // the tab may have closed
		}
	}
	unanswered := errors.New("it has a question, and nobody is there to answer: " + question)
	if !r.Attended {
		return "", unanswered
	}
	r.journey.Question = r.vault.Redact(question)
	if err := r.keep(ctx); err != nil {
		r.journey.Question = ""
		return "", err
	}
	r.tell(Event{Type: EventQuestion, Text: question})
	if err := r.awaitAnswer(ctx, question); err != nil {
		return "", err
	}
	answers := r.mail.take()
	if len(answers) == 0 {
		return "", unanswered
	}
	r.loops.reset()
	return r.vault.Redact(strings.Join(answers, "\n")), nil
}

func (r *run) awaitAnswer(ctx context.Context, question string) error {
	defer func() { r.journey.Question = "" }()
	return r.awaitPerson(ctx, "an answer to: "+question, func() bool { return len(r.mail.messages) > 0 || r.mail.hungUp })
}

// whereIs says how a person can reach the task's page.
func (r *run) whereIs(address string) string {
	if r.Host != nil {
		return fmt.Sprintf("You can act on the page (%s) in the console, at %s", address, r.Host.Address())
	} else if r.session.Workspace.Browser().Headless() {
		return fmt.Sprintf("The page (%s) is in a browser without a window: answer in words, or run the task with HEADLESS=false to act on it yourself.", address)
	}
	return fmt.Sprintf("The page (%s) is open in the browser's window; act there, then answer.", address)
}
