package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
)

// outputCap leaves room for thinking, and is within every current Claude model's limit.
const outputCap = 8192

// anthropicAPI is the Messages API, which caches only the prefix that is marked.
type anthropicAPI struct{}

func (anthropicAPI) complete(ctx context.Context, c *Client, request Request) (string, error) {
	// The library would otherwise take a key from the environment.
	client, err := anthropic.New(anthropic.WithToken(cmp.Or(c.config.APIKey, "unset")), anthropic.WithModel(c.config.Model),
		anthropic.WithBaseURL(c.base), anthropic.WithHTTPClient(c.http))
	if err != nil {
		return "", err
	}
	system := llms.TextParts(llms.ChatMessageTypeSystem, request.System)
	// The rules are cached apart, for the next task.
	if request.System != "" && request.lastStable() >= 0 {
		system.Parts[0] = llms.WithCacheControl(system.Parts[0], anthropic.EphemeralCache())
	}
	user := llms.MessageContent{Role: llms.ChatMessageTypeHuman}
	for i, part := range request.Parts {
		var content llms.ContentPart = llms.TextPart(part.Text)
		if part.Image != nil {
			content = llms.BinaryPart(part.mediaType(), part.Image)
		} else if i == request.lastStable() {
			content = llms.WithCacheControl(content, anthropic.EphemeralCache())
		}
		user.Parts = append(user.Parts, content)
	}
	response, err := client.GenerateContent(ctx, []llms.MessageContent{system, user}, llms.WithMaxTokens(outputCap))
	if errors.Is(err, anthropic.ErrEmptyResponse) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, block := range response.Choices {
		text.WriteString(block.Content)
	}
	return text.String(), nil
}

// mend drops the temperature, which the library sets to 0 unless it knows that the model refuses one.
func (anthropicAPI) mend(_ *Client, body map[string]any, _ Request) { delete(body, "temperature") }

func (anthropicAPI) answerKey() string { return "content" }

// textBlocksOnly drops a reply's other blocks, because the library fails on a kind that it does not know.
func textBlocksOnly(content any) []any {
	blocks, _ := content.([]any)
	return slices.DeleteFunc(blocks, func(block any) bool {
		fields, _ := block.(map[string]any)
		return fields["type"] != "text"
	})
}
