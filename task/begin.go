package task

import (
	"context"
	"log/slog"
	"sync"

	"browseragent/agent"
)

// This file claims a task for a run, and reads what the run starts from.

// begin claims a task. The job is read meanwhile, and a new task's run does not wait for the news of it.
func (h *host) begin(seen *Task) (err error) {
	h.resumes, h.job = seen.Status != agent.Queued, sync.OnceValues(func() (agent.Job, error) { return h.jobFor(h.open, seen) })
	if !h.resumes {
		go h.job() //nolint:errcheck // prepare gets it
	}
	h.state, err = h.take(h.open, seen, h.claim, func(t *Task) {
		if t.Status == agent.Queued {
			t.Status = agent.Running
		}
	})
	if err != nil {
		return err
	}
	h.announced = sync.OnceValue(func() error { return h.announce(h.open, h.state) })
	if h.resumes {
		return h.announced() // a crash may have come between the status and the news of it
	}
	go h.announced() //nolint:errcheck // the next status logs this one first if need be
	return nil
}

func (s *Service) readJob(ctx context.Context, t *Task, into any) error {
	if t.job != nil {
		return s.seal.Open(t.job, into)
	}
	return s.jobs.get(ctx, t.ID, into)
}

// jobFor reads what was asked of a task that has not ended.
func (s *Service) jobFor(ctx context.Context, t *Task) (job agent.Job, err error) {
	err = s.readJob(ctx, t, &job)
	if job.Config = s.options.Agent; err == nil && t.Conversation != "" {
		job.Conversation = &agent.Conversation{}
		err = s.threads.get(ctx, keyOf(t.Conversation), job.Conversation)
	}
	return job, err
}

func (h *host) resumption(ctx context.Context) (from *agent.Resumption, err error) {
	from = &agent.Resumption{Waiting: h.state.Status == agent.InputRequired}
	if h.progress, err = h.tasks.getSealed(ctx, "progress."+h.id, &from.Checkpoint); err != nil || from.Began.IsZero() {
		return nil, err
	}
	slog.Info("task resumed", "task", h.id, "steps", len(from.Steps))
	h.metrics.resumes.Inc()
	return from, h.jobs.get(ctx, h.id+".storage", &from.Storage)
}

func (h *host) prepare(ctx context.Context) (job agent.Job, err error) {
	job, err = h.job()
	if job.Host = h; err == nil && h.resumes {
		job.Resume, err = h.resumption(ctx)
	}
	if err == nil && h.shared {
		err = h.openArchive(ctx, job.Resume)
		job.Config.TrajectoryDir = h.archive.root
	}
	return job, err
}
