package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"math"
	"slices"
	"strings"

	"browseragent/cdp"
)

// pageChars is how much of a long text one call returns.
const pageChars = 20000

var getSnapshot = define(Tool{Name: "get_snapshot", Alias: "snapshot", Positional: []string{"selector"},
	Description: "List what a person can see and operate, each control with a uid: the screen first, then what is nearest."},
	func(ctx context.Context, c *call, a struct {
		Selector    string `json:"selector,omitempty" jsonschema:"only this part of the page"`
		Interactive bool   `json:"interactive,omitempty" jsonschema:"controls only"`
		Find        string `json:"find,omitempty" jsonschema:"search the whole page for this text, with no scrolling"`
		Offset      count  `json:"offset,omitempty" jsonschema:"read on in order from this line"`
		onTab
	}) error {
		return c.with(ctx, a.onTab, "", func(tab *cdp.Tab) error {
			root, err := target{Selector: a.Selector}.find(ctx, tab)
			if err != nil || tab.Dialog() != nil {
				return nilIfAsked(tab, err)
			}
			snapshot, err := tab.Snapshot(ctx, cdp.Look{Root: root, Interactive: a.Interactive, Find: strings.TrimSpace(a.Find), Offset: int(a.Offset)})
			if err == nil {
				c.Content = snapshot.Text
			}
			return nilIfAsked(tab, err)
		})
	})

// nilIfAsked lets a look at a page that waits on a dialog succeed: the dialog is what there is to see.
func nilIfAsked(tab *cdp.Tab, err error) error {
	if tab.Dialog() != nil {
		return nil
	}
	return err
}

var getText = define(Tool{Name: "get_text", Alias: "text", Positional: []string{"selector"},
	Description: "Read the whole page, or a PDF, as Markdown with tables and links, 20,000 characters at a time."},
	func(ctx context.Context, c *call, a struct {
		Selector string `json:"selector,omitempty" jsonschema:"only this part of the page"`
		Offset   count  `json:"offset,omitempty" jsonschema:"in characters"`
		onTab
	}) error {
		return c.read(ctx, a.onTab, "", func(tab *cdp.Tab) error {
			root, err := target{Selector: a.Selector}.find(ctx, tab)
			if err != nil {
				return err
			}
			read := tab.Text
			if a.Offset > 0 {
				read = tab.TextAgain
			}
			text, err := read(ctx, root)
			if err == nil {
				c.Content, err = Excerpt(cmp.Or(text, "(no text)"), int(a.Offset))
			}
			return err
		})
	})

// Excerpt returns one page of a text, ending at a line where it can, and says how to get the next.
func Excerpt(text string, offset int) (string, error) {
	all := []rune(text)
	if offset > 0 && offset >= len(all) {
		return "", fmt.Errorf("the text has only %d characters; use a smaller offset", len(all))
	}
	part := all[offset:]
	if len(part) <= pageChars {
		return string(part), nil
	}
	part = part[:pageChars]
	for i, r := range slices.Backward(part[pageChars/2:]) {
		if r == '\n' {
			part = part[:pageChars/2+i+1]
			break
		}
	}
	end := offset + len(part)
	return fmt.Sprintf("%s\nThese are characters %d to %d of %d; call again with offset=%d for more.", string(part), offset, end, len(all), end), nil
}

var getHTML = define(Tool{Name: "get_html", Alias: "html", Positional: []string{"target"},
	Description: "Read the HTML of an element or the page, shadow roots included, 20,000 characters at a time."},
	func(ctx context.Context, c *call, a struct {
		target
		MaxDepth *count `json:"maxDepth,omitempty" jsonschema:"levels of children"`
		Offset   count  `json:"offset,omitempty" jsonschema:"in characters"`
		onTab
	}) error {
		return c.read(ctx, a.onTab, a.UID, func(tab *cdp.Tab) error {
			root, err := a.find(ctx, tab)
			if err != nil {
				return err
			}
			html, err := tab.HTML(ctx, root, int(*cmp.Or(a.MaxDepth, new(count(math.MaxInt32)))))
			if err == nil {
				c.Content, err = Excerpt(html, int(a.Offset))
			}
			return err
		})
	})

// valueChars bounds a script's value for a caller that is not a shell.
const valueChars = 100000

var evaluate = define(Tool{Name: "evaluate", Alias: "eval", Impact: Destructive, Positional: []string{"expression"},
	Description: "Run JavaScript in the page as the DevTools console does (top-level await, $ and $$), for up to 30 s. Returns the value as JSON, and nodes as HTML."},
	func(ctx context.Context, c *call, a struct {
		Expression string `json:"expression"`
		onTab
	}) error {
		var value json.RawMessage
		err := c.act(ctx, acting{a.onTab, new(false)}, "", func(ctx context.Context, tab *cdp.Tab) (err error) {
			value, err = tab.Evaluate(ctx, a.Expression)
			return err
		})
		if err != nil {
			return err
		}
		var decoded any
		if decodeExactly(value, &decoded) != nil {
			c.Content = "undefined"
			return nil
		}
		c.set("value", value)
		if c.Content, _ = decoded.(string); c.Content == "" {
			// The protocol escapes all that is not ASCII.
			readable, _ := jsontext.AppendFormat(nil, value, jsontext.AllowInvalidUTF8(true)) // it has just been decoded
			c.Content = string(readable)
		}
		if len(c.Content) > valueChars && c.Files.WorkDir == "" {
			c.Notes = append(c.Notes, fmt.Sprintf("The value is cut at %d of %d bytes; return less.", valueChars, len(c.Content)))
			c.Content = strings.ToValidUTF8(c.Content[:valueChars], "")
		}
		return nil
	})
