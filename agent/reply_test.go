package agent

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"browseragent/agent/plan"
	"browseragent/secret"
)

func replyReader(secrets ...string) *run {
	r := &run{}
	r.vault, r.workspace.Isolated = &secret.Vault{}, true
	for _, value := range secrets {
		r.vault.Conceal("pw", value)
	}
	r.actions = r.offeredActions()
	return r
}

// understood words a reply's actions, or its error.
func understood(r *run, text string) string {
	parsed, err := r.parseReply(text)
	if err != nil {
		return "error: " + err.Error()
	}
	var words []string
	for _, a := range parsed.Actions {
		words = append(words, a.Name+map[bool]string{true: "!"}[a.Commits]+string(plan.JSON(a.Arguments)))
	}
	return strings.Join(words, " ")
}

const (
	typeIt     = `{"action":"type","uid":"1","text":"}</think>{"}`
	clickIt    = `{"action":"click","uid":"3"}`
	wholeReply = `{"reasoning":"Send it.","actions":[` + typeIt + `,` + clickIt + `]}`
	draftReply = `{"reasoning":"Perhaps.","actions":[{"action":"back"}]}`
	clickOnly  = `click{"uid":"3"}`
	bothSteps  = `type{"text":"}</think>{","uid":"1"} ` + clickOnly
)

var sampleReplies = map[string]string{
	wholeReply: bothSteps,
	"Sure, with {{name}}:\n```json\n" + wholeReply + "\n```\nIn the form {\"actions\": [...]}.": bothSteps,
	"<think>" + draftReply + ` or {"actions":[{"</think>` + wholeReply:                          bothSteps,
	draftReply + "</think>" + clickIt:                                                           clickOnly,
	`{"reasoning":"Hm" oops` + "\n" + wholeReply:                                                bothSteps,
	"[" + typeIt + "," + clickIt + "]":                                                          bothSteps,
	"[" + wholeReply + "]":                                                                      bothSteps,
	`{"actions":` + clickIt + `}`:                                                               clickOnly,
	`{"reasoning":"Go.","action":"browser_click","uid":3}`:                                      clickOnly,
	`{"action":"click","uid":"3","commits":"True","judgment":true}`:                             `click!{"uid":"3"}`,

	"":                      "error: it holds no JSON",
	typeIt + "\n" + clickIt: "error: it holds no JSON",
	"<think>" + draftReply:  "error: it ends before its thinking",
	draftReply + " No: " + wholeReply[:len(wholeReply)-5]:     "error: its JSON is broken",
	`{"thought":"Go.","actions":[` + clickIt + `,{"action":"`: "error: its JSON is broken",
	`{actions: [` + clickIt + `, {action: "back"}]}`:          "error: its JSON is broken",
	`{"actions":[]}`:              "error: actions is empty",
	`{"actions":["click"]}`:       "error: each action must be an object",
	`{"action":"teleport"}`:       `error: there is no action "teleport"`,
	`{"action":"type","uid":"1"}`: "error: type: ",
}

func TestRepliesAsModelsWriteThem(t *testing.T) {
	r := replyReader()
	for text, want := range sampleReplies {
		if got := understood(r, text); got != want && (!strings.HasPrefix(want, "error") || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestNoStartOfABatchRuns(t *testing.T) {
	r := replyReader()
	for _, whole := range []string{wholeReply, strings.Replace(wholeReply, "reasoning", "plan", 1), "[" + typeIt + "," + clickIt + "]"} {
		for end := range len(whole) {
			if got := understood(r, whole[:end]); !strings.HasPrefix(got, "error") {
				t.Errorf("%s gave %s", whole[:end], got)
			}
		}
	}
}

func TestASecretDoesNotGarbleAReply(t *testing.T) {
	got := understood(replyReader("123", "type"), `{"action":"type","uid":"123","text":"123"}`)
	if want := `type{"text":"{{pw}}","uid":"123"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzModelReply(f *testing.F) {
	for text := range sampleReplies {
		f.Add(text)
	}
	r := replyReader()
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := r.parseReply(text)
		if err != nil {
			return
		}
		// What was understood means the same when it is written in the proper form.
		var proper []map[string]any
		for _, a := range parsed.Actions {
			fields := map[string]any{"action": a.Name, "commits": a.Commits}
			if err := json.Unmarshal(plan.JSON(a.Arguments), &fields); err != nil {
				t.Fatal(err)
			}
			proper = append(proper, fields)
		}
		if got, want := understood(r, fmt.Sprintf(`{"actions":%s}`, plan.JSON(proper))), understood(r, text); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
