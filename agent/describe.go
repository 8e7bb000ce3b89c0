package agent

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/cdp/outline"
)

// describe returns an action as a plan's steps, with its uids replaced by what they stand for. A form becomes a step for each field, so that each can be healed alone.
func (r *run) describe(ctx context.Context, a action) (steps []plan.Step) {
	arguments := plan.MapTexts(a.Arguments, func(text string) string { return text }).(map[string]any)
	delete(arguments, "includeSnapshot")
	if fields, _ := arguments["fields"].([]any); len(fields) > 0 {
		for _, field := range fields {
			step := plan.Step{Action: a.Name, Judgement: a.Judgement, Arguments: field.(map[string]any)}
			if values, _ := step.Arguments["value"].([]any); len(values) == 1 {
				step.Arguments["value"] = values[0]
			}
			r.describeTarget(ctx, &step, "", step.Arguments)
			steps = append(steps, step)
		}
		last := &steps[len(steps)-1]
		if last.Commits = a.Commits; arguments["submit"] == true {
			last.Arguments["submit"] = true
		}
		return steps
	}
	step := plan.Step{Action: a.Name, Arguments: arguments, Judgement: a.Judgement, Commits: a.Commits}
	if a.Name != "wait_for" && a.Name != "get_snapshot" && a.Name != "get_text" {
		r.describeTarget(ctx, &step, "", arguments)
	}
	for _, key := range []string{"at", "to", "from"} {
		if point, ok := arguments[key].(map[string]any); ok && r.describeTarget(ctx, &step, key, point) {
			delete(arguments, key)
		}
	}
	if at := slices.IndexFunc(r.page.tabs, func(tab cdp.TabInfo) bool { return tab.ID == arguments["tabId"] }); at >= 0 {
		delete(arguments, "tabId")
		step.SetTarget("tabId", plan.Target{Role: "tab", Place: at + 1})
	}
	return []plan.Step{step}
}

// describeTarget moves the element that holder names into the step's targets. One that cannot be described is left to the model in a replay.
func (r *run) describeTarget(ctx context.Context, step *plan.Step, key string, holder map[string]any) bool {
	uid, _ := strconv.Atoi(strings.Trim(textOf(holder["uid"]), "[uid=]"))
	if holder["selector"] != nil {
		r.withElement(ctx, holder, func(element cdp.Element) { uid = element.UID() })
	} else if holder["uid"] == nil {
		return false
	}
	target, ok := plan.Describe(r.page.snapshot.Lines, uid)
	if _, seen := r.page.points[uid]; !ok && !seen && uid != 0 {
		// It came from a search of the page, or from an earlier action of this batch.
		target, ok = plan.Describe(r.pageLines(ctx, true), uid)
	}
	if !ok {
		step.Judgement = step.Judgement || holder["uid"] != nil
		return false
	}
	delete(holder, "uid")
	delete(holder, "selector")
	step.SetTarget(key, target)
	return true
}

// pageLines walks the current page: what is near the screen, or all of it.
func (r *run) pageLines(ctx context.Context, whole bool) (lines []outline.Line) {
	look := cdp.Look{}
	if whole {
		look.Offset = 1
	}
	_ = r.withTab(ctx, func(tab *cdp.Tab) error {
		snapshot, err := tab.Snapshot(ctx, look)
		if err == nil {
			lines = snapshot.Lines
		}
		return err
	})
	r.redactLines(lines)
	return lines
}
