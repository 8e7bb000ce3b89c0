package task

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"browseragent/agent"
)

// The refusals that front doors tell apart.
var (
	ErrNotFound  = errors.New("there is no such task")
	ErrEnded     = errors.New("the task has already ended")
	ErrNotEnded  = errors.New("the task has not ended; cancel it first")
	ErrQueueFull = errors.New("the queue is full; try again later")
	ErrKeyReused = errors.New("this Idempotency-Key was sent with another request; use a new key")
	ErrStopping  = errors.New("the service is stopping; tasks that it has accepted go on at another node, or at its next start")
	// ErrUnreachable is a store that has not answered for as long as an election takes.
	ErrUnreachable = errors.New("the task store does not answer; NATS is out of reach, or has lost most of its servers")
)

// InvalidError is a request that cannot be done as it stands.
type InvalidError struct{ error }

// UnavailableError is a request that the service is not set up for, or has no room for.
type UnavailableError struct{ error }

// Task is a task's state. Its exported fields hold no secret.
type Task struct {
	ID           string    `json:"id"`
	Text         string    `json:"task"`
	MessageID    string    `json:"messageId,omitempty" jsonschema:"of the A2A message that asked for it"`
	Conversation string    `json:"conversation,omitempty"`
	Question     string    `json:"question,omitempty" jsonschema:"waits for a message"`
	TakenOver    bool      `json:"takenOver,omitempty" jsonschema:"a person has its browser"`
	Messages     []Message `json:"messages,omitempty" jsonschema:"the newest questions and messages since the task was given"`
	Created      time.Time `json:"created"`
	Updated      time.Time `json:"updated"`
	agent.Result

	job      []byte    // sealed, if it fits inline, until the end
	claim    string    // of the node that took it last
	changed  time.Time // when it got its status
	logged   bool      // that status is known to be in the log
	revision uint64
}

// Message is something that the user or the agent said during a task.
type Message struct {
	ID   string `json:"id"`
	Role string `json:"role" jsonschema:"user or agent"`
	Text string `json:"text"`
}

// The roles of messages.
const (
	RoleUser  = "user"
	RoleAgent = "agent"
)

const (
	keptMessages = 100
	keptChars    = 4000
)

func (t *Task) add(message Message) {
	if text := []rune(message.Text); len(text) > keptChars {
		message.Text = string(text[:keptChars]) + "…"
	}
	t.Messages = append(slices.Clip(t.Messages[max(0, len(t.Messages)+1-keptMessages):]), message)
}

func (t *Task) finish(result *agent.Result) {
	t.Result, t.Question, t.TakenOver, t.job = *result, "", false, nil
}

// QuestionID is the id of the agent's last message.
func (t *Task) QuestionID() string {
	for _, message := range slices.Backward(t.Messages) {
		if message.Role == RoleAgent {
			return message.ID
		}
	}
	return ""
}

// NeedsCaller reports whether the task has ended or has a question.
func (t *Task) NeedsCaller() bool { return needsCaller(t.Status) }

func needsCaller(status agent.Status) bool { return status.Final() || status == agent.InputRequired }

// View is the task as callers see it, with each download as the route that serves it.
func (t Task) View() Task {
	t.Files = slices.Clone(t.Files)
	for i, path := range t.Files {
		t.Files[i] = "/v1/tasks/" + t.ID + "/files/" + url.PathEscape(filepath.Base(path))
	}
	return t
}
