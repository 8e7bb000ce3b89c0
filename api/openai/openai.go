// Package openai serves tasks as chat completions of the model "browser-agent".
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"
	"uuid"

	"github.com/labstack/echo/v5"

	"browseragent/agent"
	"browseragent/api/respond"
	"browseragent/model"
	"browseragent/task"
)

const (
	modelName = "browser-agent"
	// retryGrace outlasts the longest pause of OpenAI's SDKs between two tries, which is 8 s.
	retryGrace = 10 * time.Second
	// retryWindow is how long after its end a task's undelivered answer still goes to a retry.
	retryWindow = 2 * time.Minute
	retryHeader = "X-Stainless-Retry-Count"
)

type object = map[string]any

// Mount adds the routes.
func Mount(e *echo.Echo, tasks *task.Service) {
	listed := object{"id": modelName, "object": "model", "created": 0, "owned_by": modelName}
	e.GET("/v1/models", func(c *echo.Context) error {
		return c.JSON(http.StatusOK, object{"object": "list", "data": []object{listed}})
	})
	e.GET("/v1/models/:name", func(c *echo.Context) error {
		if c.Param("name") != modelName {
			return unknownModel(c.Param("name"))
		}
		return c.JSON(http.StatusOK, listed)
	})
	e.POST("/v1/chat/completions", func(c *echo.Context) error {
		t := &turn{tasks: tasks, header: c.Request().Header}
		if err := respond.Decode(c, &t.request, false); err != nil {
			return err
		}
		if len(t.Messages) > 0 {
			if text, ok := chore(t.last().Text, t.header.Get("X-OpenWebUI-Task")); ok {
				return t.reply(c, uuid.New().String(), func(agent.Journal) (answer, error) { return answer{text: text}, nil })
			}
		}
		ctx := c.Request().Context()
		if err := t.check(); err != nil {
			return err
		} else if err := t.begin(ctx); err != nil {
			return err
		}
		c.Response().Header().Set("X-Task-Id", t.task.ID)
		return t.reply(c, t.task.ID, func(journal agent.Journal) (answer, error) { return t.await(ctx, journal) })
	})
}

// turn is one request of a chat.
type turn struct {
	request
	tasks  *task.Service
	header http.Header

	task  *task.Task
	after uint64 // the task's events up to here belong to earlier turns
}

func (t *turn) chatID() string { return t.header.Get("X-OpenWebUI-Chat-Id") }

// retryKey is the same for every try of a request. The SDKs send no key of their own.
func (t *turn) retryKey() string {
	body, _ := json.Marshal(t.request)
	return "chat retry " + t.chatID() + " " + string(body)
}

// begin finds or makes the turn's task: that of an earlier try, the one whose question this answers, or a new one.
func (t *turn) begin(ctx context.Context) (err error) {
	if tries := t.header.Get(retryHeader); tries != "" && tries != "0" {
		if t.task, err = t.tasks.Recall(ctx, t.retryKey()); err != nil || t.task != nil && (!t.task.Status.Final() || time.Since(t.task.Updated) < retryWindow) {
			return err
		}
	}
	var earlier *task.Task
	if len(t.Messages) > 1 {
		if earlier, err = t.tasks.Recall(ctx, t.threadKey(t.chatID(), t.Messages[:len(t.Messages)-1])); err != nil {
			return err
		}
	}
	if earlier != nil && earlier.Status == agent.InputRequired && said(t.Messages[len(t.Messages)-2].Content.Text) == said(earlier.Question) {
		if len(t.last().Files) > 0 {
			return echo.NewHTTPError(http.StatusBadRequest, "an answer to a question can hold only text; attach files to a new task")
		}
		if t.after, err = t.tasks.LastEvent(ctx, earlier.ID); err == nil {
			err = t.tasks.Remember(ctx, t.retryKey(), earlier.ID)
		}
		if err == nil {
			t.task, err = t.tasks.Tell(ctx, earlier.ID, t.last().Text, "")
		}
		return err
	}
	// A conversation that is busy, as when an earlier answer is regenerated, would hold this turn up.
	remembered := false
	if earlier != nil {
		current, err := t.tasks.Current(ctx, earlier.Conversation)
		if remembered = current == nil; err != nil {
			return err
		}
	}
	wanted := task.Request{Task: t.request.task(remembered), Conversation: "chat-" + uuid.New().String()}
	if remembered {
		wanted.Conversation = earlier.Conversation
	}
	if t.header.Get(retryHeader) != "" {
		wanted.Recall = t.retryKey()
	}
	t.task, err = t.tasks.Create(ctx, wanted)
	return err
}

// answer is what a turn ends with: the task's answer or its question.
type answer struct {
	text  string
	usage model.Usage
}

func (t *turn) await(ctx context.Context, journal agent.Journal) (answer, error) {
	// No SDK tries a stream again once it has begun.
	grace, retries := time.Duration(0), t.header.Get(retryHeader) != ""
	if retries && !t.Stream {
		grace = retryGrace
	}
	ended, err := t.tasks.Attend(ctx, t.task.ID, t.after, grace, journal)
	if err == nil && retries && ctx.Err() == nil {
		err = t.tasks.Remember(ctx, t.retryKey(), "")
	}
	if err != nil {
		return answer{}, err
	} else if ended.Status != agent.Completed && ended.Status != agent.InputRequired {
		return answer{}, respond.Coded{HTTPError: echo.NewHTTPError(http.StatusUnprocessableEntity, ended.Report()), Code: "task_" + string(ended.Status)}
	}
	used := ended.Usage
	if before := t.task.Usage; t.after > 0 {
		used.InputTokens, used.OutputTokens, used.CachedTokens = used.InputTokens-before.InputTokens, used.OutputTokens-before.OutputTokens, used.CachedTokens-before.CachedTokens
	}
	a := answer{text: cmp.Or(ended.Question, ended.AnswerText()), usage: used}
	if t.ResponseFormat.Type == "json_schema" && ended.Status == agent.Completed {
		a.text = string(ended.Answer) // a text must keep its quotes
	}
	return a, t.tasks.Remember(ctx, t.threadKey(t.chatID(), append(t.Messages, message{"assistant", content{Text: a.text}})), ended.ID)
}
