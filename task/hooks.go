package task

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"golang.org/x/net/http/httpguts"

	"browseragent/guard"
)

const mostHooks = 10

// Hook is an address that is told when a task ends or has a question.
type Hook struct {
	ID, URL string
	Header  http.Header
	// Format names one of Options.Payloads. Without one, the body is the task's view.
	Format string
	// Base is the service's address as the caller knows it.
	Base string
}

// Payload makes a hook's body. base is the hook's.
type Payload func(ctx context.Context, tasks *Service, t *Task, base string) any

func (s *Service) checkHook(ctx context.Context, hook Hook) error {
	u, err := guard.ParseURL(hook.URL)
	if err == nil && u.Host == "" {
		err = errors.New("it must be an HTTP or HTTPS address")
	} else if err == nil {
		// A name that cannot be resolved now may be by then.
		if refusal := s.browser.Policy().CheckURL(ctx, u); errors.As(refusal, new(*guard.RefusedError)) {
			err = refusal
		}
	}
	for name := range hook.Header {
		if !httpguts.ValidHeaderFieldValue(hook.Header.Get(name)) {
			err = fmt.Errorf("its %s holds a control character", name)
		}
	}
	if err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	return nil
}

// Hooks lists a task's hooks.
func (s *Service) Hooks(ctx context.Context, id string) (hooks []Hook, err error) {
	t, err := s.Get(ctx, id)
	if err == nil {
		_, err = s.tasks.getSealed(ctx, "hooks."+t.ID, &hooks)
	}
	return hooks, err
}

// SetHook adds a hook, in place of any with its id. One without a URL only removes that.
func (s *Service) SetHook(ctx context.Context, id string, hook Hook) error {
	t, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if hook.URL != "" {
		if err := s.checkHook(ctx, hook); err != nil {
			return &InvalidError{err}
		}
	}
	for err = errConflict; errors.Is(err, errConflict); {
		var hooks []Hook
		revision, unread := s.tasks.getSealed(ctx, "hooks."+t.ID, &hooks)
		if hooks = slices.DeleteFunc(hooks, func(other Hook) bool { return other.ID == hook.ID }); hook.URL != "" {
			hooks = append(hooks, hook)
		}
		if unread != nil {
			return unread
		} else if len(hooks) > mostHooks {
			return &InvalidError{fmt.Errorf("a task may have at most %d webhooks", mostHooks)}
		}
		_, err = s.tasks.swap(ctx, "hooks."+t.ID, s.seal.Close(hooks), revision)
	}
	return err
}

// deliver tells a task's hooks in the background, after any earlier news of it. It then says whether each has had its tries.
func (s *Service) deliver(t *Task, then func(delivered bool)) {
	previous, done := s.deliveryTurns.take(t.ID)
	s.deliveries.start(func() {
		defer done()
		<-previous
		then(!errors.Is(s.tellHooks(s.delivering, t), ErrUnreachable) && s.delivering.Err() == nil)
	})
}

func (s *Service) tellHooks(ctx context.Context, t *Task) error {
	var hooks []Hook
	if _, err := s.tasks.getSealed(ctx, "hooks."+t.ID, &hooks); err != nil {
		return err
	}
	for _, hook := range hooks {
		var payload any = t.View()
		if render := s.options.Payloads[hook.Format]; render != nil {
			payload = render(ctx, s, t, hook.Base)
		}
		if err := s.browser.Policy().Deliver(ctx, hook.URL, payload, hook.Header); err != nil && ctx.Err() == nil {
			slog.Warn("a webhook was not delivered", "task", t.ID, "error", err)
		}
	}
	return nil
}
