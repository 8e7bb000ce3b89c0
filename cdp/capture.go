package cdp

import (
	"context"
	"fmt"
	"image"
	"math"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

const (
	captureLimit = 30 * time.Second
	// tallestShot bounds a whole page's picture, which Chrome cannot draw at any height.
	tallestShot = 16000
	// largestShot, in pixels, bounds the memory that a picture takes once it is decoded.
	largestShot = 42e6
)

// Shot says what to photograph. The zero value is the viewport as PNG.
type Shot struct {
	Element  *Element
	FullPage bool
	Format   string // "png", "jpeg" or "webp"
	// Longest is a side, in pixels, down to which Chrome draws a larger element or page, which is far quicker than shrinking it afterwards.
	Longest float64
}

// Picture is a screenshot, with the part of the viewport that it shows.
type Picture struct {
	Data []byte
	Area Box
	Full image.Point // its size if it were not scaled down
}

// Screenshot photographs the tab.
func (t *Tab) Screenshot(ctx context.Context, shot Shot) (*Picture, error) {
	page, err := t.readFacts(ctx)
	if err != nil {
		return nil, err
	}
	request := proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormat(shot.Format), OptimizeForSpeed: true}
	area := Box{Right: page.Width, Bottom: page.Height}
	scale := max(page.Scale, 1)
	if pixels := page.Width * page.Height * scale * scale; pixels > largestShot {
		return nil, fmt.Errorf("the viewport has %.0f million pixels, but a picture may have %.0f million; use a smaller one", pixels/1e6, largestShot/1e6)
	}
	if shot.Element != nil || shot.FullPage {
		if shot.Element != nil {
			if err = shot.Element.call(ctx, "bringToCentre", nil); err == nil {
				area, err = shot.Element.box(ctx)
			}
		}
		var metrics proto.PageGetLayoutMetricsResult
		if err == nil {
			err = t.session.call(ctx, proto.PageGetLayoutMetrics{}, &metrics)
		}
		if err != nil {
			return nil, err
		}
		x, y := metrics.CSSVisualViewport.PageX, metrics.CSSVisualViewport.PageY
		if shot.Element == nil {
			area = Box{-x, -y, metrics.CSSContentSize.Width - x, metrics.CSSContentSize.Height - y}
		}
		area = t.crop(area, scale)
		request.Clip = &proto.PageViewport{X: area.Left + x, Y: area.Top + y, Width: area.Right - area.Left, Height: area.Bottom - area.Top, Scale: 1}
		// No side may shrink to nothing.
		if clip := request.Clip; shot.Longest > 0 {
			clip.Scale = min(1, max(shot.Longest/max(clip.Width, clip.Height)/scale, 2/min(clip.Width, clip.Height)))
		}
		request.CaptureBeyondViewport = area.Left < 0 || area.Top < 0 || area.Right > page.Width || area.Bottom > page.Height
	}
	if shot.Format != "" && shot.Format != "png" {
		request.Quality = new(80)
	}
	var result proto.PageCaptureScreenshotResult
	if err := t.session.callWithin(ctx, 2*callTimeout, request, &result); err != nil {
		return nil, err
	}
	return &Picture{result.Data, area, image.Pt(int((area.Right-area.Left)*scale), int((area.Bottom-area.Top)*scale))}, nil
}

// AwaitFrame returns once the page has drawn its next frame, or cannot.
func (t *Tab) AwaitFrame(ctx context.Context) {
	_, _ = t.main.call(ctx, "nextFrame", nil) // whatever reads the page next reports the failure
}

// crop cuts an area down to what a picture may hold, and says so.
func (t *Tab) crop(area Box, scale float64) Box {
	fullWidth, fullHeight := area.Right-area.Left, area.Bottom-area.Top
	width := min(fullWidth, tallestShot)
	height := min(fullHeight, tallestShot, math.Floor(largestShot/(width*scale*scale)))
	if width < fullWidth {
		t.note("The picture shows the left %.0f of %.0f pixels.", width, fullWidth)
		area.Right = area.Left + width
	}
	if height < fullHeight {
		t.note("The picture shows the first %.0f of %.0f pixels.", height, fullHeight)
		area.Bottom = area.Top + height
	}
	return area
}

// PDF prints the page.
func (t *Tab) PDF(ctx context.Context) ([]byte, error) {
	var page facts
	w, err := t.main.call(ctx, "facts", &page)
	if err != nil {
		return nil, err
	}
	var result proto.PagePrintToPDFResult
	if page.Type == pdfType {
		err = ofPage(w.call(ctx, "documentBytes", &result.Data))
	} else {
		err = t.session.callWithin(ctx, captureLimit, proto.PagePrintToPDF{PrintBackground: true, PreferCSSPageSize: true}, &result)
	}
	return result.Data, err
}
