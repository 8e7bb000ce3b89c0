// Package agent does a task in a browser: it looks at the page, asks a model,
// acts, and checks its inbox, until the task is done. Start at Run. With a
// recorded plan it follows that, and asks the model only where it must.
package agent

import (
	"encoding/json"
	"time"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/model"
	"browseragent/secret"
)

// Task is a job in plain words, with its options.
type Task struct {
	Task         string            `json:"task,omitempty"`
	StartURL     string            `json:"startUrl,omitempty"`
	Secrets      []secret.Secret   `json:"secrets,omitempty"`
	Files        []File            `json:"files,omitempty"`
	StorageState *cdp.StorageState `json:"storageState,omitempty"`
	HTTPAuth     *HTTPAuth         `json:"httpAuth,omitempty"`
	Model        string            `json:"model,omitempty"`
	Variables    map[string]string `json:"variables,omitempty"`
	MaxSteps     int               `json:"maxSteps,omitempty"`
	MaxCost      float64           `json:"maxCost,omitempty"`
	Shape
}

// HasLogins reports whether a task brings anything to sign in with.
func (t *Task) HasLogins() bool {
	return len(t.Secrets) > 0 || t.StorageState != nil || t.HTTPAuth != nil
}

// Shape is the options that a plan keeps, because its replay needs them too.
type Shape struct {
	Schema         json.RawMessage `json:"schema,omitempty"`
	Profile        *bool           `json:"profile,omitempty"`
	Locale         string          `json:"locale,omitempty"`
	Timezone       string          `json:"timezone,omitempty"`
	Viewport       *Viewport       `json:"viewport,omitempty"`
	Instructions   string          `json:"instructions,omitempty"`
	Approve        bool            `json:"approve,omitempty"`
	AllowedDomains []string        `json:"allowedDomains,omitempty"`
}

// File is an input of a task. One with a URL is fetched when the task starts.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"base64,omitempty"`
	URL  string `json:"url,omitempty"`
}

// HTTPAuth answers HTTP authentication at an origin, by default the start URL's.
type HTTPAuth struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Origin   string `json:"origin,omitempty"`
}

// Viewport is in CSS pixels.
type Viewport struct {
	Width             int     `json:"width"`
	Height            int     `json:"height"`
	DeviceScaleFactor float64 `json:"deviceScaleFactor,omitempty"`
}

// Config is the operator's settings for every task.
type Config struct {
	Model, Locator            model.Config
	LocatorCoords             string
	OmniParserURL, SearchURL  string
	Vision, TaskProfile       bool
	MaxSteps                  int
	MaxCost                   float64
	TaskTimeout, InputTimeout time.Duration
	TrajectoryDir             string
	KeepFor                   time.Duration // 0 for ever
}

// Job is a task with all that a run of it needs.
type Job struct {
	Task   Task
	Config Config
	Plan   *plan.Plan
	OutDir string // for downloads; by default they stay in the trajectory
	// OwnStartURL exempts the start URL from the guard, because the operator gave it.
	OwnStartURL bool
	// Attended says that someone can answer a question. Otherwise one fails the task.
	Attended bool
	// Conversation continues where an earlier task ended. Given one, even an empty one, the result carries it on.
	Conversation *Conversation

	Host   Host        `json:"-"` // nil if the run need not outlast its process
	Resume *Resumption `json:"-"`
}

// ConversationLife is how long a conversation is kept after its last task.
const ConversationLife = 24 * time.Hour

// Conversation is what one task hands to the next.
type Conversation struct {
	Storage   *cdp.StorageState
	URL       string
	Exchanges []Exchange
	Secrets   []secret.Secret // the earlier tasks', which pages may still show
	Guarded   bool            // an earlier task had logins to protect
}

// Exchange is an earlier task and its outcome.
type Exchange struct{ Task, Answer string }
