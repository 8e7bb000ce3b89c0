package cdp

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"browseragent/cdp/markdown"
)

const (
	pdfType = "application/pdf"
	// largestRead bounds a page with its frames, in bytes. The library bounds each document.
	largestRead = 64 << 20
	// readLimit allows for the largest document that the library reads.
	readLimit = time.Minute
)

var errLargeRead = refusal(fmt.Sprintf("holds more than %d MB with its frames; read a part of it with a selector", largestRead>>20))

var framePlaceholder = regexp.MustCompile(`<iframe id=(\d+)></iframe>`)

// reading is a text that was read of a tab. It is kept until the next action, so that going through a long one costs one read and not one for each part.
type reading struct {
	root      Element // without a name
	text      string
	documents []*world
}

// Text returns what a person can read of the page, or of one element, as Markdown.
func (t *Tab) Text(ctx context.Context, root *Element) (string, error) {
	t.lastRead = nil
	read := &reading{root: unnamed(root)}
	var html string
	var err error
	if root != nil {
		html, err = read.gather(ctx, root.world.frame, root.id)
		err = root.explain(err)
	} else {
		html, err = read.gather(ctx, t.main, 0)
		err = ofPage(err)
	}
	if err != nil {
		return "", err
	}
	if read.text, err = markdown.FromHTML(html); err == nil {
		t.lastRead = read
	}
	return read.text, err
}

// TextAgain is Text for a reader who goes on. It gives the last text, unless one of its documents has changed.
func (t *Tab) TextAgain(ctx context.Context, root *Element) (string, error) {
	changed := func(w *world) bool {
		var same bool
		now, err := w.frame.call(ctx, "sameAsRead", &same)
		return err != nil || now != w || !same
	}
	if read := t.lastRead; read != nil && read.root == unnamed(root) && !slices.ContainsFunc(read.documents, changed) {
		return read.text, nil
	}
	return t.Text(ctx, root)
}

func unnamed(root *Element) Element {
	if root == nil {
		return Element{}
	}
	return Element{world: root.world, id: root.id}
}

// ofPage names the page as the target of the library's refusal.
func ofPage(err error) error {
	if obstacle, ok := errors.AsType[refusal](err); ok {
		return &TargetError{"the page", string(obstacle)}
	}
	return err
}

// gather returns the readable HTML of a frame, with that of its frames in place.
func (read *reading) gather(ctx context.Context, f *frame, root int) (html string, err error) {
	var kind string
	w, err := f.call(ctx, "beginRead", &kind)
	if err != nil {
		return "", err
	}
	if read.documents = append(read.documents, w); kind == pdfType {
		var data []byte
		if err := w.call(ctx, "documentBytes", &data); err != nil {
			return "", err
		}
		return markdown.PDFAsHTML(data)
	}
	if err := w.callWithin(ctx, readLimit, "readableHTML", &html, root); err != nil {
		return "", err
	}
	size := len(html)
	html = framePlaceholder.ReplaceAllStringFunc(html, func(placeholder string) string {
		owner, _ := strconv.Atoi(framePlaceholder.FindStringSubmatch(placeholder)[1])
		if child := w.child(ctx, owner); child != nil && err == nil {
			inner, childErr := read.gather(ctx, child, 0)
			if size += len(inner); size > largestRead {
				err = errLargeRead
			} else if errors.As(childErr, new(refusal)) {
				err = childErr
			}
			return "<div>" + inner + "</div>"
		}
		return ""
	})
	return html, err
}

// HTML returns the markup of the page, or of one element, down to a depth.
func (t *Tab) HTML(ctx context.Context, root *Element, depth int) (html string, err error) {
	if root != nil {
		err = root.call(ctx, "htmlOf", &html, depth)
	} else {
		_, err = t.main.call(ctx, "htmlOf", &html, 0, depth)
		err = ofPage(err)
	}
	return html, err
}

// Describe is Info with the page's title as it is now.
func (t *Tab) Describe(ctx context.Context) TabInfo {
	if t.browser.locked(func() bool { return t.session != nil && t.obstacle() == nil && t.awaitedURL() == "" }) {
		ctx, cancel := context.WithTimeout(ctx, roundLimit)
		defer cancel()
		_, _ = t.readFacts(ctx) // the last title stands
	}
	return t.Info()
}

// readFacts also brings the title in Info up to date.
func (t *Tab) readFacts(ctx context.Context) (page facts, err error) {
	if _, err = t.main.call(ctx, "facts", &page); err == nil {
		t.browser.mu.Lock()
		t.title = page.Title
		t.browser.mu.Unlock()
	}
	return page, err
}
