package model

import (
	"context"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// openAI is chat completions, as OpenAI, Azure, Gemini, OpenRouter, vLLM and llama.cpp serve it. No temperature or cap is sent, because reasoning models refuse them.
type openAI struct{}

func (openAI) complete(ctx context.Context, c *Client, request Request) (string, error) {
	config := openai.DefaultConfig(c.config.APIKey)
	config.BaseURL, config.HTTPClient = c.base, c.http
	user := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser}
	if !request.hasImage() && !c.takesCacheControl() && !c.takesBreakpoints() {
		user.Content = request.text()
	} else {
		for _, part := range request.Parts {
			if part.Image == nil {
				// Servers join parts with nothing between them.
				user.MultiContent = append(user.MultiContent, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: part.Text + "\n"})
				continue
			}
			image := &openai.ChatMessageImageURL{URL: "data:" + part.mediaType() + ";base64," + base64.StdEncoding.EncodeToString(part.Image)}
			user.MultiContent = append(user.MultiContent, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: image})
		}
	}
	body := openai.ChatCompletionRequest{Model: c.config.Model, Messages: []openai.ChatCompletionMessage{user}}
	if request.System != "" {
		body.Messages = []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleSystem, Content: request.System}, user}
	}
	response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, body)
	if err != nil {
		return "", err
	} else if len(response.Choices) == 0 {
		return "", errors.New("it has no choices")
	}
	message := response.Choices[0].Message
	var text strings.Builder
	text.WriteString(message.Content + message.Refusal)
	for _, part := range message.MultiContent {
		text.WriteString(part.Text)
	}
	return text.String(), nil
}

func (openAI) answerKey() string { return "choices" }

// takesCacheControl reports whether the model is one that OpenRouter caches only when asked.
func (c *Client) takesCacheControl() bool { return strings.HasPrefix(c.config.Model, "anthropic/") }

var explicitCaching = regexp.MustCompile(`^gpt-(5\.([6-9]|\d\d)|[6-9])`)

// takesBreakpoints reports whether the model would by default pay to cache the whole prompt, whose tail never comes again.
func (c *Client) takesBreakpoints() bool {
	return c.vendor == "openai" && explicitCaching.MatchString(c.config.Model)
}

func (openAI) mend(c *Client, body map[string]any, request Request) {
	if request.Schema != nil {
		// Raw, because a grammar follows the order of the properties.
		body["response_format"] = map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": "reply", "schema": request.Schema}}
	}
	messages := body["messages"].([]any)
	parts, _ := messages[len(messages)-1].(map[string]any)["content"].([]any)
	at := request.lastStable()
	if c.takesBreakpoints() && !request.plain {
		body["prompt_cache_options"] = map[string]string{"mode": "explicit"}
		// The mark before the last is where the previous step wrote.
		for _, part := range parts[max(0, at-1) : at+1] {
			part.(map[string]any)["prompt_cache_breakpoint"] = map[string]string{"mode": "explicit"}
		}
	} else if c.takesCacheControl() && at >= 0 {
		parts[at].(map[string]any)["cache_control"] = map[string]string{"type": "ephemeral"}
	}
}
