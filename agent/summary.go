package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/model"
	"browseragent/trajectory"
)

const (
	closingLimit = 10 * time.Second
	// keptExchanges is how many earlier tasks a conversation remembers.
	keptExchanges = 10
)

// generateSummary ends every run, however it went. It calls no model.
func (r *run) generateSummary(ctx context.Context, cause error) {
	ctx, cancel := context.WithTimeout(ctx, closingLimit)
	defer cancel()
	result := &r.result
	if cause != nil {
		if errors.Is(cause, context.Canceled) {
			cause = fmt.Errorf("%w, or its caller left", errCanceled)
		}
		result.Status, result.Error = Failed, r.vault.Redact(cause.Error())
		// A prompt that is too long is this task's own fault, and would be so again.
		refusal, refused := errors.AsType[*model.Error](cause)
		result.Outage = refused && !refusal.TooLong || errors.As(cause, new(*cdp.StartError))
		if errors.Is(cause, errCanceled) {
			result.Status = Canceled
		}
		if learned := r.learned(); learned != "" {
			result.Answer = plan.JSON(learned)
		}
	}
	lastURL := r.lastURL(ctx)
	result.URL, result.Files = r.vault.Redact(lastURL), r.downloads()
	result.Steps, result.Usage, result.Trajectory = len(r.steps), result.Usage.Add(r.turnUsage), r.folder.Dir
	if r.Conversation != nil {
		result.Conversation = r.carryOn(ctx)
	}
	result.DurationMs = time.Since(r.began).Milliseconds()

	recorded := r.recordedPlan()
	planHeading := "Steps taken"
	if result.Status == Completed && r.journey.Resumed {
		r.warn("The run was interrupted, so its steps make no plan that could be repeated.")
	} else if result.Status == Completed {
		planHeading = "Plan"
		r.folder.WriteJSON(plan.FileName, recorded)
	}
	r.writeRun(result.Status)
	r.folder.WriteSummary("Run "+filepath.Base(r.folder.Dir), []trajectory.Section{
		{Heading: "Task", Text: r.vault.Redact(r.fill(r.Task.Task))},
		{Heading: "Result: " + string(result.Status), Text: result.Report()},
		{Heading: "Warnings", Text: strings.Join(result.Warnings, "\n")},
		{Heading: "Downloads", Text: strings.Join(result.Files, "\n")},
		{Heading: planHeading, Text: planText(recorded)},
		{Heading: "Tokens and cost", Text: r.costText()},
	})
	if err := r.folder.Finish(); err != nil {
		r.warn(fmt.Sprintf("The trajectory is incomplete: %v.", err))
	}
}

// learned is what a run that was cut short has to show.
func (r *run) learned() string {
	if notes := r.history.allNotes(); len(notes) > 0 {
		return "Learned so far:\n" + strings.Join(notes, "\n")
	} else if len(r.steps) > 0 && r.steps[len(r.steps)-1].Reasoning != "" {
		return "The last step: " + r.steps[len(r.steps)-1].Reasoning
	}
	return ""
}

func (r *run) lastURL(ctx context.Context) string {
	if workspace := r.session.Workspace; workspace.Browser().Running() {
		tabs, _ := workspace.Tabs(ctx)
		for _, tab := range tabs {
			if tab.Current {
				return tab.URL
			}
		}
	}
	return ""
}

func (r *run) carryOn(ctx context.Context) *Conversation {
	next, workspace := *r.Conversation, r.session.Workspace
	exchange := Exchange{gist(r.vault.Redact(r.fill(r.Task.Task)), 2000), gist(r.result.Report(), 4000)}
	next.Exchanges = append(slices.Clone(next.Exchanges[max(0, len(next.Exchanges)+1-keptExchanges):]), exchange)
	next.Secrets, next.Guarded = r.Task.Secrets, r.guarded()
	for _, tab := range workspace.Bookmarks() {
		if tab.Current && r.canReopen(tab) {
			next.URL = tab.URL
		} else if tab.Current && strings.HasPrefix(tab.URL, "http") {
			next.URL = ""
		}
	}
	// The kept profile's cookies are never stored.
	if !r.workspace.Isolated || len(workspace.Origins()) == 0 && !r.journey.Resumed {
		return &next
	}
	state, err := workspace.OpenStorage(ctx)
	// A page may have stored something just as the tab left it.
	left := slices.DeleteFunc(workspace.Origins(), func(origin string) bool {
		return slices.ContainsFunc(state.Origins, func(open cdp.OriginStorage) bool { return open.Origin == origin })
	})
	if err == nil {
		r.storage = state.Over(r.storage)
	}
	if err == nil && len(left) > 0 {
		if state, err = workspace.Storage(ctx, left); err == nil {
			r.storage = state.Over(r.storage)
		}
	}
	next.Storage = new(r.storage)
	return &next
}

func (r *run) writeRun(status Status) {
	result := r.result
	result.Status, result.Trajectory = status, ""
	r.folder.WriteJSON("run.json", struct {
		Format  int       `json:"format"`
		Task    string    `json:"task"`
		Model   string    `json:"model"`
		Started time.Time `json:"started"`
		Result
		History []stepRecord `json:"history"`
	}{trajectory.Format, r.vault.Redact(r.fill(r.Task.Task)), r.model.Name(), r.began, result, append([]stepRecord{}, r.steps...)})
}

func planText(p *plan.Plan) string {
	var lines []string
	if p.StartURL != "" {
		lines = append(lines, "Start at "+p.StartURL)
	}
	for i, step := range p.Steps {
		line := fmt.Sprintf("%d. %s", i+1, step)
		if step.Judgement {
			line += " (decided afresh each time)"
		} else if step.Submits() {
			line += " (submits)"
		}
		lines = append(lines, line)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		lines = append(lines, fmt.Sprintf("{{%s}} = %q", name, p.Variables[name]))
	}
	if len(lines) == 0 {
		return "No action."
	}
	return strings.Join(lines, "\n")
}

func (r *run) costText() string {
	usage := r.result.Usage
	lines := []string{fmt.Sprintf("%d steps, %d model calls, %.1f s: %s", len(r.steps), usage.Calls, float64(r.result.DurationMs)/1000, usage)}
	for _, step := range r.steps {
		lines = append(lines, fmt.Sprintf("step %d: %s", step.Step, step.Usage))
	}
	return strings.Join(lines, "\n")
}
