package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"
	"uuid"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"browseragent/agent"
)

// longestName bounds the names that callers choose.
const longestName = 256

// ErrProfileInFleet refuses what would act under the logins of whichever worker got the task.
var ErrProfileInFleet = errors.New("a kept profile stays with one node, so a fleet's tasks cannot use it; give a task storageState, secrets or a conversation instead")

// Request asks for a task.
type Request struct {
	agent.Task
	Webhook      string `json:"webhook,omitempty" jsonschema:"gets the task as a POST when it ends or has a question"`
	Plan         string `json:"plan,omitempty" jsonschema:"an earlier task's id, whose steps are repeated"`
	Conversation string `json:"conversation,omitempty" jsonschema:"tasks of one name go on with the same cookies, page and history"`

	Key        string `json:"-"` // a second request with it returns the first one's task
	Recall     string `json:"-"` // a key for Recall
	Alias      string `json:"-"` // another id to find it by, until a newer task takes it
	MessageID  string `json:"-"`
	Hooks      []Hook `json:"-"`
	Unattended bool   `json:"-"` // nobody can answer a question
}

// Create checks a request and queues it. The task is on disk when it returns.
func (s *Service) Create(ctx context.Context, request Request) (*Task, error) {
	// A caller who leaves now must not leave half a task.
	ctx = context.WithoutCancel(ctx)
	id := uuid.NewV7().String()
	if request.Key == "" {
		return s.create(ctx, id, request)
	}
	// The key comes first, so that no crash leaves a task that a retry cannot find.
	earlier, revision, err := s.takeKey(ctx, id, request)
	if earlier != nil || err != nil {
		return earlier, err
	}
	t, err := s.create(ctx, id, request)
	if err != nil && !errors.Is(err, ErrUnreachable) {
		_, _ = s.keys.swap(ctx, keyOf(request.Key), nil, revision) // or else a retry waits a moment for this task
	}
	return t, err
}

// isID leaves out the other ways of writing a UUID, which are no keys.
func isID(text string) bool {
	id, err := uuid.Parse(text)
	return err == nil && id.String() == text
}

func (s *Service) create(ctx context.Context, id string, request Request) (*Task, error) {
	if s.draining.Err() != nil {
		return nil, ErrStopping
	} else if !s.reserve.adjust() {
		return nil, &UnavailableError{errDiskFull}
	}
	if request.Webhook != "" {
		request.Hooks = append(request.Hooks, Hook{ID: "webhook", URL: request.Webhook})
	}
	job, text, err := s.jobOf(ctx, request)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	t := &Task{ID: id, Text: text, MessageID: request.MessageID, Conversation: request.Conversation, Created: now, Updated: now, Status: agent.Queued}
	job.Config = agent.Config{} // the worker has its own, and its keys are not to be stored
	created := make(chan *Task, 1)
	s.creations.Store(id, created)
	defer s.creations.Delete(id)
	defer close(created)
	if err := s.enqueue(ctx, t); err != nil {
		return nil, err
	}
	var parts errgroup.Group
	// A state's old revisions stay on the disk for long, so logins go where they are purged.
	if sealed := s.seal.Close(job); s.fitsInline(sealed) && !job.Task.HasLogins() {
		t.job = sealed
	} else {
		parts.Go(func() error { return s.jobs.add(ctx, id, sealed) })
	}
	if len(request.Hooks) > 0 {
		parts.Go(func() error {
			_, err := s.tasks.put(ctx, "hooks."+id, s.seal.Close(request.Hooks))
			return err
		})
	}
	if request.Recall != "" {
		parts.Go(func() error { return s.Remember(ctx, request.Recall, id) })
	}
	// The state comes last: a task that has one is whole, and one that has none never runs.
	if err = parts.Wait(); err == nil {
		t.revision, err = s.tasks.swap(ctx, "task."+id, encode(t), 0)
	}
	if err != nil && !s.existsAfterAll(ctx, t) {
		return nil, explainCreation(err)
	}
	if s.observe(t); err == nil {
		created <- new(*t)
	}
	if request.Alias == "" {
		return t, nil
	}
	// An error now would have the caller send again what is going to run.
	if _, err = s.tasks.put(ctx, "alias."+keyOf(request.Alias), []byte(id)); err != nil {
		slog.Warn("a task's alias could not be stored", "task", id, "error", err)
	}
	return t, nil
}

// existsAfterAll clears up after a failed creation. What it cannot do at once is done by the worker that gets the ticket.
func (s *Service) existsAfterAll(ctx context.Context, t *Task) bool {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	_, err := s.abandon(ctx, t.ID)
	if errors.Is(err, ErrNotFound) && s.erase(ctx, t.ID) == nil {
		_ = s.dequeue(ctx, t)
	}
	return err == nil
}

func explainCreation(err error) error {
	if errors.Is(err, errConflict) {
		return fmt.Errorf("%w (the task took too long to store)", ErrUnreachable)
	} else if errors.Is(err, nats.ErrMaxPayload) {
		return &InvalidError{errors.New("the task is larger than the max_payload of NATS")}
	}
	return err
}

func (s *Service) jobOf(ctx context.Context, request Request) (job agent.Job, text string, err error) {
	job = agent.Job{Task: request.Task, Config: s.options.Agent, Attended: !request.Unattended}
	if max(len(request.Conversation), len(request.MessageID)) > longestName {
		err = fmt.Errorf("a conversation's or a message's id may have at most %d characters", longestName)
	} else if request.Plan != "" {
		earlier, unread := s.Get(ctx, request.Plan)
		if errors.Is(unread, ErrNotFound) || unread == nil && earlier.Status != agent.Completed {
			return job, "", &InvalidError{fmt.Errorf("plan names %.100q, which is no task that has completed", request.Plan)}
		} else if unread == nil {
			earlier, unread = s.Fetch(ctx, earlier, func(name string, _ int64) bool { return !isDownload(name) })
		}
		if unread != nil {
			return job, "", unread
		}
		err = job.Follow(earlier.Trajectory)
	}
	if err == nil {
		text, err = job.Check()
	}
	if err == nil && job.UsesProfile() && s.shared {
		err = ErrProfileInFleet
	} else if err == nil && job.UsesProfile() && !s.browser.HasLogins() {
		err = agent.ErrNoProfile
	}
	for _, hook := range request.Hooks {
		err = cmp.Or(err, s.checkHook(ctx, hook))
	}
	if err == nil && request.Conversation != "" {
		text, err = s.redactEarlier(ctx, job, request.Conversation)
	}
	if errors.Is(err, ErrUnreachable) {
		return job, "", err
	} else if err != nil {
		return job, "", &InvalidError{err}
	} else if s.options.MaxTasks == 0 {
		return job, text, nil // only the workers need a model
	}
	config := s.options.Agent.Model
	config.Model = cmp.Or(request.Model, config.Model)
	if _, err := config.Resolve(ctx); err != nil {
		return job, "", &UnavailableError{err}
	}
	return job, text, nil
}

// redactEarlier returns a job's text without the secrets of its conversation either.
func (s *Service) redactEarlier(ctx context.Context, job agent.Job, conversation string) (string, error) {
	if err := s.threads.get(ctx, keyOf(conversation), &job.Conversation); err != nil {
		return "", err
	}
	return job.Check()
}
