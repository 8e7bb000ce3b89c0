package cdp

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/files"
)

// DownloadLimits bound what pages may save. Zero values stand for the defaults.
type DownloadLimits struct {
	Megabytes int // of one file
	Count     int // for a task, or for one tab of the tools
}

const (
	defaultDownloadMegabytes = 1024
	defaultDownloadCount     = 500
)

type download struct {
	workspace *Workspace
	context   string
	limited   bool   // it is not a person's own
	refusal   string // why we cancelled it
	name      string
	began     time.Time
	ended     bool // Chrome may report the end twice
}

type downloadProgress struct {
	GUID, State, FilePath     string
	TotalBytes, ReceivedBytes float64
}

// watchDownloads has a context's downloads reported. Ours arrive in a staging folder; a person's browser keeps its own ways.
func (l *link) watchDownloads(contextID string) {
	request := proto.BrowserSetDownloadBehavior{Behavior: "default", EventsEnabled: true, BrowserContextID: proto.BrowserBrowserContextID(contextID)}
	if l.staging != "" {
		request.Behavior, request.DownloadPath = "allowAndName", l.staging
	}
	l.conn.Send("", request)
}

func (b *Browser) downloadBegan(l *link, e proto.BrowserDownloadWillBegin) {
	d := &download{workspace: b.shared, name: files.SafeName(cmp.Or(e.SuggestedFilename, "download")), began: time.Now()}
	tab := l.frameTabs[string(e.FrameID)]
	if l.staging == "" && (tab == nil || !tab.driven) {
		return // a person's own
	}
	l.downloads[e.GUID] = d
	if d.limited = tab == nil || tab.driven; tab == nil || tab.workspace == nil {
		return
	}
	d.workspace, d.context, tab.activity.lastDownload = tab.workspace, tab.context, d.began
	if limit := cmp.Or(b.options.Downloads.Count, defaultDownloadCount); d.limited && tab.countDownload() > limit {
		l.cancelDownload(e.GUID, fmt.Sprintf("the limit of MAX_DOWNLOADS=%d has been reached", limit))
	}
	delete(tab.activity.loads, string(e.FrameID))
	if tab.opener != nil && tab.activity.committed.IsZero() && tab.owner != OwnerPerson {
		tab.discard() // it was opened only to fetch the file
	}
}

// countDownload returns how many downloads the newest makes: of a task, or of the tab in the tools' workspace, which has no end.
func (t *Tab) countDownload() int {
	if t.downloadCount++; t.workspace == t.browser.shared {
		return t.downloadCount
	}
	count := len(t.workspace.downloads)
	for _, d := range t.session.link.downloads {
		if d.workspace == t.workspace && d.refusal == "" {
			count++
		}
	}
	return count
}

func (l *link) cancelDownload(guid, why string) {
	d := l.downloads[guid]
	d.refusal = why
	// Chrome wants a context's id except for the default one's, and ignores the request that does not fit.
	l.conn.Send("", proto.BrowserCancelDownload{GUID: guid})
	l.conn.Send("", proto.BrowserCancelDownload{GUID: guid, BrowserContextID: proto.BrowserBrowserContextID(d.context)})
}

func (b *Browser) downloadProgressed(l *link, e downloadProgress) {
	d := l.downloads[e.GUID]
	if d == nil || d.ended {
		return
	}
	limit := cmp.Or(b.options.Downloads.Megabytes, defaultDownloadMegabytes)
	if d.limited && d.refusal == "" && max(e.TotalBytes, e.ReceivedBytes) > float64(limit)*(1<<20) {
		l.cancelDownload(e.GUID, fmt.Sprintf("it is larger than MAX_DOWNLOAD_MB=%d", limit))
	}
	if e.State == "inProgress" {
		return
	}
	// A quick download ends before it can be cancelled. In a person's browser the file then stays theirs.
	if d.ended = true; d.refusal != "" && (l.staging != "" || e.State != "completed") {
		delete(l.downloads, e.GUID)
		d.workspace.note("The download of %s was refused: %s.", d.name, d.refusal)
		if l.staging != "" {
			l.spawn(func() { os.Remove(filepath.Join(l.staging, e.GUID)) })
		}
		return
	}
	if e.State != "completed" {
		delete(l.downloads, e.GUID)
		d.workspace.note("The download of %s failed.", d.name)
		return
	}
	l.spawn(func() {
		path, err := e.FilePath, error(nil)
		if l.staging != "" {
			path, err = files.Move(filepath.Join(l.staging, e.GUID), filepath.Join(d.workspace.options.DownloadDir, d.name))
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		defer b.notify()
		delete(l.downloads, e.GUID)
		if err != nil {
			d.workspace.note("The download of %s could not be saved: %v.", d.name, err)
			return
		}
		d.workspace.downloads = append(d.workspace.downloads, path)
		d.workspace.note("Downloaded %s to %s", d.name, cmp.Or(path, "the browser's download folder"))
	})
}
