package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"browseragent/graph"
	"browseragent/model"
)

// This file calls the model, and keeps each call in the trajectory.

// replyTries is how often the model is asked for one step.
const replyTries = 3

// callVLM asks the model, and asks again with the reason if its reply cannot be used.
func (r *run) callVLM(ctx context.Context) (graph.Node, error) {
	problem := ""
	for range replyTries {
		var parsed reply
		var unusable error
		_, err := r.askModel(ctx, r.prompt(problem), func(text string) (any, error) {
			parsed, unusable = r.parseReply(text)
			return parsed, unusable
		})
		if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.TooLong && r.shrinkPrompt() {
			continue
		} else if err != nil {
			return graph.End, err
		}
		if unusable == nil {
			r.reply, r.notices, r.outputs, r.page.notes = parsed, nil, nil, nil
			r.tell(Event{Type: EventStep, Step: len(r.steps) + 1, Text: gist(parsed.Reasoning, 400), Usage: new(r.turnUsage)})
			return executeAction, nil
		}
		problem = unusable.Error()
	}
	return graph.End, fmt.Errorf("the model gave no usable reply in %d tries (%s); set VLM_MODEL to a more capable one", replyTries, cmp.Or(problem, "the prompt is too long for it"))
}

// shrinkPrompt reports whether there was anything to give up.
func (r *run) shrinkPrompt() bool {
	shrunk := r.history.compact(0)
	if len(r.outputs) > 0 {
		r.outputs, shrunk = nil, true
		r.notify("The last action's output was too long to show; ask for less of the page.")
	}
	return shrunk
}

// askModel makes one call and keeps it in the trajectory, with what read makes of the reply.
func (r *run) askModel(ctx context.Context, request model.Request, read func(string) (any, error)) (string, error) {
	name := fmt.Sprintf("llm_%d_", r.turnCalls)
	r.turnCalls++
	r.folder.WriteJSON(r.turnFile(name+"request.json"), map[string]any{"model": r.model.Name(), "messages": []map[string]any{
		{"role": "system", "content": request.System}, {"role": "user", "content": request.Parts},
	}})
	answer, err := r.model.Complete(ctx, request)
	r.turnUsage = r.turnUsage.Add(answer.Usage)
	text, failure := r.vault.Redact(answer.Text), err
	record := map[string]any{"raw": text, "usage": answer.Usage}
	if err == nil && read != nil {
		record["parsed"], failure = read(answer.Text)
	}
	if failure != nil {
		record["error"] = r.vault.Redact(failure.Error())
		delete(record, "parsed")
	}
	r.folder.WriteJSON(r.turnFile(name+"response.json"), record)
	return text, err
}
