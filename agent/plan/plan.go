// Package plan is a recorded run that can be repeated: its steps, their targets
// described so that they can be found again, and typed values as variables.
package plan

import (
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"browseragent/files"
	"browseragent/secret"
)

// Format is the version of plan.json.
const Format = 1

// FileName is a plan's name in a run's folder.
const FileName = "plan.json"

// Plan is a run that succeeded. Its texts may hold {{name}} for a variable or a secret.
type Plan struct {
	Format    int               `json:"format"`
	Task      string            `json:"task"`
	StartURL  string            `json:"startUrl,omitempty"`
	Options   json.RawMessage   `json:"options,omitempty"` // the task's other options that shape the run
	Variables map[string]string `json:"variables"`         // with the recorded values as defaults
	Secrets   []secret.Secret   `json:"secrets,omitempty"` // without values
	Files     []string          `json:"files,omitempty"`   // in the folder's inputs
	Steps     []Step            `json:"steps"`
}

// Step is one action.
type Step struct {
	Action    string         `json:"action"`
	Arguments map[string]any `json:"arguments,omitempty"`
	// Targets stand for uids, keyed by the argument that holds one: "" for the action's own, or "to", "from", "at" or "tabId".
	Targets   map[string]Target `json:"targets,omitempty"`
	Reasoning string            `json:"reasoning,omitempty"`
	Judgement bool              `json:"judgement,omitempty"` // a model must decide it afresh
	Reads     bool              `json:"reads,omitempty"`     // the answer may need the page as it is before this step
	Commits   bool              `json:"commits,omitempty"`
	Effect    Effect            `json:"effect,omitzero"`
}

// Effect is what a step brought about, and must again.
type Effect struct {
	Navigates bool `json:"navigates,omitempty"`
	Posts     bool `json:"posts,omitempty"` // a request other than a GET
	Asks      bool `json:"asks,omitempty"`  // a dialog
}

// Submits reports whether the step sends, buys or deletes.
func (s Step) Submits() bool { return s.Commits || s.Effect.Posts }

func (s Step) String() string {
	var text strings.Builder
	text.WriteString(s.Action)
	for _, key := range slices.Sorted(maps.Keys(s.Targets)) {
		if key == "to" || key == "from" {
			text.WriteString(" " + key)
		}
		text.WriteString(" " + s.Targets[key].String())
	}
	if len(s.Arguments) > 0 {
		text.WriteString(" " + string(JSON(s.Arguments)))
	}
	return text.String()
}

// JSON writes a value that came from JSON for a reader: on one line, and with no escapes for HTML.
func JSON(value any) json.RawMessage {
	data, _ := jsonv2.Marshal(value, json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
	return data
}

// Load reads the plan of a run's folder, or a plan's file.
func Load(path string) (*Plan, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("there is no run at %s; give the folder that a run printed", path)
	} else if info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	data, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing; only a run that succeeded leaves a plan", path)
	} else if err != nil {
		return nil, err
	}
	return parse(data, path)
}

func parse(data, path string) (*Plan, error) {
	var version struct{ Format int }
	p := &Plan{}
	if json.Unmarshal([]byte(data), &version) == nil && version.Format > Format {
		return nil, fmt.Errorf("%s has format %d, but this program reads up to %d; upgrade browser-agent", path, version.Format, Format)
	}
	if err := json.Unmarshal([]byte(data), p); err != nil || p.Format < 1 {
		return nil, fmt.Errorf("%s is not a plan (%w)", path, cmp.Or(err, errors.New("it has no format")))
	}
	return p, nil
}

// SetTarget adds a target.
func (s *Step) SetTarget(key string, target Target) {
	if s.Targets == nil {
		s.Targets = map[string]Target{}
	}
	s.Targets[key] = target
}
