package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"browseragent/agent/plan"
	"browseragent/tools"
)

// reply is what the model wants done.
type reply struct {
	Reasoning string   `json:"reasoning"`
	Memory    string   `json:"memory,omitempty"`
	Actions   []action `json:"actions"`
}

// action is one thing to do.
type action struct {
	Name      string         `json:"action"`
	Arguments map[string]any `json:"arguments"`
	Commits   bool           `json:"commits,omitempty"`
	Judgement bool           `json:"judgement,omitempty"`
	NextPage  bool           `json:"nextPage,omitempty"`
}

var (
	thinking      = regexp.MustCompile(`(?s)^.*</think(ing)?>`)
	opensThinking = regexp.MustCompile(`^\s*<think(ing)?>`)
	// Some chat templates open the thinking themselves, so only its end shows.
	closesThinking = regexp.MustCompile(`</think(ing)?>`)
	landmark       = regexp.MustCompile(closesThinking.String() + `|\[\s*\{|\{`)
	// replyStart tells a reply from its outline in prose, which has an ellipsis for a value.
	replyStart  = regexp.MustCompile(`^(\[\s*)?\{\s*"(reasoning|memory|actions)"\s*:\s*("[^.…]|\[\s*\{)`)
	objectStart = regexp.MustCompile(`^(\[\s*)?\{\s*["']?\w+["']?\s*:`)
)

// findReply returns the last object with actions in a text that may also hold thinking, prose and code fences.
// An action on its own counts only if it is surely all that was meant: half a batch must not run.
func findReply(text string) (map[string]any, error) {
	if opensThinking.MatchString(text) {
		end := closesThinking.FindStringIndex(text)
		if end == nil {
			return nil, errors.New("it ends before its thinking does; think less")
		}
		text = text[end[1]:]
	}
	var found candidates
	for at := landmark.FindStringIndex(text); at != nil; at = landmark.FindStringIndex(text) {
		if text = text[at[0]:]; text[0] == '<' {
			found, text = candidates{}, text[1:]
		} else {
			text = text[found.read(text):]
		}
	}
	switch {
	case found.whole != nil:
		return found.whole, nil
	case found.broken != nil:
		return nil, fmt.Errorf("its JSON is broken (%w)", found.broken)
	case len(found.lone) == 1:
		return found.lone[0], nil
	}
	return nil, errors.New("it holds no JSON object with a list of actions")
}

// candidates is what a text has offered as its reply so far.
type candidates struct {
	whole  map[string]any
	lone   []map[string]any
	broken error
}

// read takes the JSON at the start of a text, and returns how far it has come.
func (c *candidates) read(text string) int {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		if replyStart.MatchString(text) {
			c.whole = nil // that was a draft
		}
		if objectStart.MatchString(text) {
			c.broken = cmp.Or(c.broken, err)
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return max(1, int(syntax.Offset)-1)
		}
		return len(text)
	}
	list, isList := value.([]any)
	if len(list) == 1 {
		value = list[0]
	}
	switch object, _ := value.(map[string]any); {
	case object["actions"] != nil:
		c.whole = object
	case object["action"] != nil:
		c.lone = append(c.lone, object)
	case isList && list[0].(map[string]any)["action"] != nil:
		c.lone = append(c.lone, map[string]any{"actions": list})
	}
	return int(decoder.InputOffset())
}

var ownID = regexp.MustCompile(`^\d+$`)

// redacted spares the names of actions and the ids that we gave, which a short secret may equal by chance.
func (r *run) redacted(key string, value any) any {
	switch v := value.(type) {
	case string:
		if key == "action" && findKind(r.actions, v) != nil || (key == "uid" || key == "tabId") && ownID.MatchString(v) {
			return v
		}
		return r.vault.Redact(v)
	case []any:
		for i := range v {
			v[i] = r.redacted(key, v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = r.redacted(key, v[key])
		}
	}
	return value
}

func (r *run) parseReply(text string) (parsed reply, err error) {
	object, err := findReply(text)
	if err != nil {
		return parsed, err
	}
	r.redacted("", object)
	parsed.Reasoning, parsed.Memory = textOf(object["reasoning"]), textOf(object["memory"])
	delete(object, "reasoning")
	delete(object, "memory")
	list, isList := object["actions"].([]any)
	if !isList {
		// A lone action, in the list's place or in the reply's.
		if list = []any{object["actions"]}; list[0] == nil {
			list[0] = object
		}
	}
	if len(list) == 0 {
		return parsed, errors.New("actions is empty; use done if nothing is left to do")
	}
	for _, item := range list {
		a, err := r.parseAction(item)
		if err != nil {
			return parsed, err
		}
		parsed.Actions = append(parsed.Actions, a)
	}
	return parsed, nil
}

func (r *run) parseAction(item any) (action, error) {
	fields, _ := item.(map[string]any)
	name, _ := fields["action"].(string)
	a := action{Name: strings.TrimPrefix(name, tools.Prefix), Commits: isYes(fields["commits"]), Judgement: isYes(fields["judgement"]) || isYes(fields["judgment"]),
		NextPage: isYes(fields["nextPage"])}
	kind := findKind(r.actions, a.Name)
	if name == "" {
		return a, errors.New(`each action must be an object with its name under "action"`)
	} else if kind == nil {
		return a, fmt.Errorf("there is no action %.50q in this task", name)
	}
	for _, key := range []string{"action", "commits", "judgement", "judgment", "nextPage", "reasoning"} {
		delete(fields, key)
	}
	if kind.schema.Properties["description"] == nil && (fields["uid"] != nil || fields["selector"] != nil) {
		delete(fields, "description") // a remark
	}
	if a.Name == "done" && fields["answer"] == nil {
		fields["answer"] = ""
	}
	if err := decode(kind.schema, fields, &a.Arguments); err != nil {
		return a, fmt.Errorf("%s: %w", a.Name, err)
	}
	return a, nil
}

// isYes is lenient, because a mark that is missed lets a purchase pass unasked.
func isYes(value any) bool {
	return slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(textOf(value)))
}

// textOf is a text as it is, and any other value as JSON.
func textOf(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return string(plan.JSON(value))
}
