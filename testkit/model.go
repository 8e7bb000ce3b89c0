package testkit

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Obj is a JSON object.
type Obj = map[string]any

// Prompt is a request to the scripted model.
type Prompt struct {
	Context context.Context
	Number  int    // from 0
	Text    string // all of it
	Page    string // the last fenced part
	Images  [][]byte
}

// UID returns the uid of an element on the page.
func (p Prompt) UID(text string) string { return UID(p.Page, text) }

// Shows reports whether the page holds a text.
func (p Prompt) Shows(text string) bool { return strings.Contains(p.Page, text) }

// Model is an OpenAI-compatible endpoint that answers from a script.
type Model struct {
	URL string

	mu      sync.Mutex
	prompts []Prompt
}

// NewModel takes a script that returns a text as it is, an action or a list of them, or a whole reply.
func NewModel(t testing.TB, script func(Prompt) any) *Model {
	m := &Model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := io.ReadAll(r.Body)
		if err != nil {
			return // the caller was killed while it asked
		}
		prompt := readPrompt(r.Context(), data)
		m.mu.Lock()
		prompt.Number = len(m.prompts)
		m.prompts = append(m.prompts, prompt)
		m.mu.Unlock()
		_ = json.NewEncoder(w).Encode(Obj{"choices": []Obj{{"message": Obj{"role": "assistant", "content": replyText(script(prompt))}}},
			"usage": Obj{"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": Obj{"cached_tokens": 400}}})
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL + "/v1"
	return m
}

func readPrompt(ctx context.Context, data []byte) Prompt {
	var body struct {
		Messages []struct{ Content json.RawMessage }
	}
	_ = json.Unmarshal(data, &body)
	prompt := Prompt{Context: ctx}
	for _, message := range body.Messages {
		parts := make([]struct {
			Text  string
			Image struct{ URL string } `json:"image_url"`
		}, 1)
		if json.Unmarshal(message.Content, &parts[0].Text) != nil {
			_ = json.Unmarshal(message.Content, &parts)
		}
		for _, part := range parts {
			prompt.Text += part.Text + "\n"
			if _, encoded, ok := strings.Cut(part.Image.URL, ";base64,"); ok {
				image, _ := base64.StdEncoding.DecodeString(encoded)
				prompt.Images = append(prompt.Images, image)
			}
		}
	}
	prompt.Page = prompt.Text[max(0, strings.LastIndex(prompt.Text, "<page_data>")):]
	return prompt
}

func replyText(reply any) string {
	switch r := reply.(type) {
	case string:
		return r
	case []Obj:
		reply = Obj{"reasoning": "Next step.", "actions": r}
	case Obj:
		if r["actions"] == nil {
			return replyText([]Obj{r})
		}
	}
	data, _ := json.Marshal(reply)
	return string(data)
}

// Prompts returns the requests so far.
func (m *Model) Prompts() []Prompt {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.prompts)
}

// Last is the text of the newest request.
func (m *Model) Last() string {
	prompts := m.Prompts()
	return prompts[len(prompts)-1].Text
}

// Done is the action that ends a task well.
func Done(answer any) Obj { return Obj{"action": "done", "success": true, "answer": answer} }

// Click is the action that clicks a uid.
func Click(uid string) Obj { return Obj{"action": "click", "uid": uid} }

// Type is the action that types into a uid.
func Type(uid, text string) Obj { return Obj{"action": "type", "uid": uid, "text": text} }

// BookingPages is a form that posts to a page which repeats it.
var BookingPages = map[string]string{
	"/": `<title>Booking</title><h1>Book a table</h1><form method=post action=/booked><p><label>Guest name <input id=guest name=guest></label>
		<p><label>Party size <select id=size name=size><option>Two<option>Three<option>Four<option>Five</select></label><p><button id=send>Reserve</button></form>`,
	"/booked": `<title>Booked</title><h1>Booked for {{form.guest}}, party of {{form.size}}</h1>`,
}

// Booker is a script that books a table at a site of BookingPages, and answers with what the next page says.
func Booker(site *Site) func(Prompt) any {
	return func(p Prompt) any {
		if _, heading, ok := strings.Cut(p.Page, `heading 1 "Booked`); ok {
			return Done("Booked" + heading[:strings.Index(heading, `"`)])
		} else if !p.Shows("Guest name") {
			return Obj{"action": "navigate", "url": site.URL}
		}
		return []Obj{Type(p.UID("Guest name"), "Zoë"), {"action": "select", "uid": p.UID("Party size"), "values": []string{"Four"}}, Click(p.UID("Reserve"))}
	}
}

// Forget drops the requests so far, which a long run could not keep.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.prompts = nil
}
