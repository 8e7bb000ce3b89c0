// Package model asks vision-language models: any OpenAI-compatible endpoint,
// Anthropic's and Ollama's. One transport does the retries and reads the usage for
// all of them. Start at New. A Client is safe for concurrent use.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

// Part is a text or an image.
type Part struct {
	Text      string `json:"text,omitempty"`
	Image     []byte `json:"-"`
	ImageName string `json:"image,omitempty"`
	// Stable marks a part that the next request will start with too, so that providers can cache it.
	Stable bool `json:"-"`
}

// Request is one turn: rules, and then a user's message.
type Request struct {
	System string
	Parts  []Part
	Schema json.RawMessage // of the reply, for endpoints that enforce one at no cost

	plain bool // it goes without what an endpoint may refuse: a schema, or breakpoints
}

// Reply is what the model said.
type Reply struct {
	Text  string
	Usage Usage
}

// Client asks one model.
type Client struct {
	config   Config
	endpoint *url.URL
	base     string // the endpoint without its query, for the libraries to append their routes to
	vendor   string
	provider provider
	http     *http.Client

	answered      atomic.Bool // the endpoint has been reached
	refusesExtras atomic.Bool
}

// provider is one protocol.
type provider interface {
	complete(ctx context.Context, c *Client, request Request) (string, error)
	// mend changes what the library would send.
	mend(c *Client, body map[string]any, request Request)
	// answerKey names the field of a reply that holds the model's words.
	answerKey() string
}

var providers = map[string]provider{OpenAI: openAI{}, Anthropic: anthropicAPI{}, Ollama: ollamaAPI{}}

// New checks a configuration. With no URL it looks for a vision model in the local Ollama.
func New(ctx context.Context, config Config) (*Client, error) {
	config, err := config.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	c := &Client{config: config, provider: providers[config.Provider]}
	c.endpoint, _ = url.Parse(config.URL) // Resolve has spelled it
	c.base, _, _ = strings.Cut(config.URL, "?")
	c.vendor, c.http = vendorOf(c.endpoint), &http.Client{Transport: transport{c}}
	return c, nil
}

// Name is the model's name.
func (c *Client) Name() string { return c.config.Model }

// Complete asks the model, and retries what may pass. Unless ctx has ended, its error is an *Error.
func (c *Client) Complete(ctx context.Context, request Request) (Reply, error) {
	// Hosted services bill a schema as input, and their models keep to the format without one.
	if c.vendor != "" || c.refusesExtras.Load() {
		request.Schema = nil
	}
	request.plain = c.refusesExtras.Load() || request.Schema == nil && !c.takesBreakpoints()
	// Anthropic refuses a blank text.
	request.Parts = slices.DeleteFunc(slices.Clone(request.Parts), func(p Part) bool { return p.Image == nil && strings.TrimSpace(p.Text) == "" })
	e := &exchange{request: request}
	text, err := c.provider.complete(context.WithValue(ctx, exchangeKey{}, e), c, request)
	switch {
	case ctx.Err() != nil:
		return Reply{}, ctx.Err()
	case e.failure != nil && e.failure.aboutExtras:
		c.refusesExtras.Store(true)
		return c.Complete(ctx, request)
	case e.failure != nil:
		return Reply{}, e.failure
	case err != nil:
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return Reply{}, c.failure(false, fmt.Sprintf("sent a reply that is not the %s protocol's (%s)", c.config.Provider, c.quote(err.Error())), "check @_URL and @_PROVIDER")
	}
	return Reply{text, c.priced(e.usage)}, nil
}

// mediaType goes by the content, because Anthropic refuses a picture whose label is wrong.
func (p Part) mediaType() string { return http.DetectContentType(p.Image) }

func (r Request) hasImage() bool {
	return slices.ContainsFunc(r.Parts, func(part Part) bool { return part.Image != nil })
}

// text joins the texts, for protocols and servers that take only one.
func (r Request) text() string {
	var texts []string
	for _, part := range r.Parts {
		if part.Image == nil {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// lastStable is the index of the last part to cache, or -1.
func (r Request) lastStable() int {
	at := 0
	for at < len(r.Parts) && r.Parts[at].Stable {
		at++
	}
	return at - 1
}
