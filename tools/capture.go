package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"path/filepath"
	"strconv"
	"strings"

	"browseragent/cdp"
	"browseragent/picture"
)

// longestSide is the most that every major model API takes in any request.
const longestSide = 2000

var screenshot = define(Tool{Name: "screenshot", Impact: Reads, Positional: []string{"filename"},
	Description: "Photograph the screen, an element or the whole page."},
	func(ctx context.Context, c *call, a struct {
		target
		FullPage bool        `json:"fullPage,omitempty"`
		Format   imageFormat `json:"format,omitempty"`
		Marks    bool        `json:"marks,omitempty" jsonschema:"draw the uids"`
		Filename string      `json:"filename,omitempty" jsonschema:"save it and return the path instead"`
		onTab
	}) error {
		extension := strings.ToLower(filepath.Ext(a.Filename))
		named := map[string]imageFormat{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}[extension]
		if named != "" && a.Format != "" && named != a.Format {
			return fmt.Errorf("the filename ends in %s but the format is %s; leave one out", extension, a.Format)
		}
		format := string(cmp.Or(a.Format, named, "png"))
		if a.Filename == "" && c.Files.WorkDir != "" {
			a.Filename = "screenshot"
		}
		if a.Filename != "" && named == "" {
			a.Filename += "." + format
		}
		return c.with(ctx, a.onTab, a.UID, func(tab *cdp.Tab) error {
			// Taking the picture reads the title too, so the page is not asked again.
			defer func() { c.Tab = new(tab.Info()) }()
			element, err := a.find(ctx, tab)
			if err != nil {
				return err
			}
			wanted := cdp.Shot{Element: element, FullPage: a.FullPage, Format: format}
			if a.Filename == "" {
				wanted.Longest = longestSide
			}
			shot, err := tab.Screenshot(ctx, wanted)
			if err != nil {
				return err
			}
			var marks []cdp.Mark
			if a.Marks {
				snapshot, err := tab.Snapshot(ctx, cdp.Look{})
				if err != nil {
					return err
				}
				c.Content, marks = snapshot.Text, snapshot.Marks
			}
			data, err := c.finishShot(shot, marks, format, a.Filename == "")
			if err != nil {
				return err
			} else if a.Filename != "" {
				return c.saveFile(a.Filename, data)
			}
			c.Image = &Image{"image/" + format, data}
			return nil
		})
	})

// finishShot decodes a picture only if it must be drawn on or shrunk.
func (c *call) finishShot(shot *cdp.Picture, marks []cdp.Mark, format string, forModel bool) ([]byte, error) {
	if forModel && max(shot.Full.X, shot.Full.Y) > longestSide {
		c.Notes = append(c.Notes, fmt.Sprintf("The picture was scaled down from %d×%d; give a filename to keep its size.", shot.Full.X, shot.Full.Y))
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(shot.Data))
	shrink := forModel && max(size.Width, size.Height) > longestSide
	if err != nil || !shrink && len(marks) == 0 {
		return shot.Data, err
	}
	canvas, err := picture.Decode(shot.Data, picture.Rect(shot.Area))
	if err != nil {
		return nil, err
	}
	if shrink {
		canvas = canvas.Fitted(longestSide)
	}
	DrawMarks(canvas, marks)
	if format == "jpeg" {
		return canvas.JPEG(), nil
	}
	return canvas.PNG(), nil
}

// DrawMarks outlines elements and labels them with their uids.
func DrawMarks(canvas *picture.Canvas, marks []cdp.Mark) {
	for _, mark := range marks {
		canvas.Mark(picture.Rect(mark.Box), strconv.Itoa(mark.UID), mark.UID)
	}
}

var savePDF = define(Tool{Name: "save_pdf", Alias: "pdf", Impact: Moves, Positional: []string{"filename"},
	Description: "Print the page to a PDF file."},
	func(ctx context.Context, c *call, a struct {
		Filename string `json:"filename,omitempty"`
		onTab
	}) error {
		name := cmp.Or(a.Filename, "page")
		if !strings.EqualFold(filepath.Ext(name), ".pdf") {
			name += ".pdf"
		}
		return c.read(ctx, a.onTab, "", func(tab *cdp.Tab) error {
			data, err := tab.PDF(ctx)
			if err != nil {
				return err
			}
			return c.saveFile(name, data)
		})
	})

func (c *call) saveFile(name string, data []byte) error {
	path, err := c.Files.save(name, data)
	if err == nil {
		c.say("Saved %s", path)
		c.set("path", path)
	}
	return err
}
