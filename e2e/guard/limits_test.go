package guard_test

import (
	"bytes"
	"fmt"
	"image"
	_ "image/png"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"browseragent/cdp"
	. "browseragent/testkit"
	"browseragent/tools"
)

// bystander is another task, which a storm must leave working.
func bystander(t *testing.T, b *cdp.Browser) (stillWorks func()) {
	u := newUser(t, b, cdp.WorkspaceOptions{Isolated: true})
	u.show(`<button onclick="this.textContent += '!'">Fine</button>`)
	return func() {
		t.Helper()
		said := u.do("click", Obj{"selector": "button"})
		Contains(t, said, "Fine!")
		Lacks(t, said, "Note:")
	}
}

func TestStormsAndDownloadsAreBounded(t *testing.T) {
	t.Parallel()
	own := startBrowser(t, func(o *cdp.Options) {
		// The headless shell has no popup blocker either.
		o.Chrome.Flags = []string{"--disable-popup-blocking"}
		o.Downloads = cdp.DownloadLimits{Megabytes: 1, Count: 1}
	})
	stillWorks := bystander(t, own)

	t.Run("popups", func(t *testing.T) {
		u := newUser(t, own, cdp.WorkspaceOptions{Isolated: true})
		u.show(`<button onclick="setInterval(() => window.open(), 1)">Go</button>`)
		u.hears(u.Try("click", Obj{"text": "Go"}).Text(), "limit of 30 open tabs", "kept opening tabs, and was closed")
		u.Try("open", nil) // in the place of the closed one
		u.fails("open", nil, "limit of 30 open tabs")
		tabs, err := u.Workspace.Tabs(t.Context())
		Must(t, err)
		Equal(t, len(tabs), 30)
		stillWorks()
	})
	t.Run("dialogs", func(t *testing.T) {
		u := newUser(t, own, cdp.WorkspaceOptions{Isolated: true})
		u.show(`<button onclick="for (let i = 0; ; i++) alert(i)">Go</button>`)
		Contains(t, u.do("click", Obj{"text": "Go"}), "50 alerts in a row")
		stillWorks()
		u.show(`<button onclick="for (;;) confirm('Sure?')">Go</button>`)
		Contains(t, u.do("click", Obj{"text": "Go"}), "Sure?")
		Contains(t, u.do("navigate", Obj{"url": u.site.URL}), "Home", "was stopped")
		stillWorks() // though the other's renderer was crashed
	})
	t.Run("a spinning page", func(t *testing.T) {
		u := newUser(t, own, cdp.WorkspaceOptions{Isolated: true})
		spin := make(chan struct{})
		u.site.Mux.HandleFunc("/spin", func(http.ResponseWriter, *http.Request) { <-spin })
		u.show(`<script>new EventSource('/spin').onerror = () => { navigator.sendBeacon('/'); for (;;); }</script>`)
		close(spin)
		Eventually(t, "the spin", func() bool { return len(u.site.Posts()) > 0 })
		stillWorks()
	})
	t.Run("downloads", func(t *testing.T) {
		u := newUser(t, own, cdp.WorkspaceOptions{Isolated: true})
		u.site.Mux.HandleFunc("/files/", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Disposition", "attachment")
			if strings.HasSuffix(r.URL.Path, "announced") {
				w.Header().Set("Content-Length", "99999999999")
			}
			_, _ = w.Write(make([]byte, 8192))
			for strings.HasSuffix(r.URL.Path, "endless") && r.Context().Err() == nil {
				_, _ = w.Write(make([]byte, 8192))
			}
			if strings.HasSuffix(r.URL.Path, "announced") {
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			}
		})
		u.show(`<a href=/files/announced>Announced</a> <a href=/files/endless>Endless</a> <a href=/files/small>Small</a>
			<a id=made download=made>Made</a><script>made.href = URL.createObjectURL(new Blob([new Uint8Array(2 << 20)]))</script>`)
		for _, name := range []string{"Announced", "Endless", "Made"} {
			u.hears(u.do("click", Obj{"text": name}), "larger than MAX_DOWNLOAD_MB=1")
		}
		u.hears(u.do("click", Obj{"text": "Small"}), "Downloaded small")
		u.hears(u.do("click", Obj{"text": "Small"}), "MAX_DOWNLOADS=1")
		saved, err := os.ReadDir(u.Files.OutputDir)
		Must(t, err)
		Equal(t, len(saved), 1)
		stillWorks()
	})
}

func TestPanicCostsOnlyItsTab(t *testing.T) {
	t.Parallel()
	stillWorks := bystander(t, browser)
	u := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true,
		AllowsPost: func() bool { panic("in an event") },
		Reveal:     func(string, string) (string, error) { panic("in a tool") }})
	u.show(`<input>`)
	u.fails("type", Obj{"selector": "input", "text": "x"}, "internal fault")
	u.hears(u.follow(ways["form"], u.site.URL), "internal fault and was closed")
	Contains(t, u.do("navigate", Obj{"url": u.site.URL}), "Home")
	stillWorks()
}

func TestLargeReadsAreRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true})
	u.show(`<h1>Small</h1><p id=big hidden></p><script>big.textContent = 'word '.repeat(4e6); document.title = 'x'.repeat(1e5)</script>`)
	u.fails("get_html", nil, "the page holds more than 16 million characters", "selector")
	small := u.Try("get_html", Obj{"selector": "h1"})
	Equal(t, small.Content, "<h1>Small</h1>")
	Equal(t, len(small.Tab.Title), 2000)
	u.fails("evaluate", Obj{"expression": `'x'.repeat(33 << 20)`}, "larger than 32 MB")
	u.fails("evaluate", Obj{"expression": `(function* () { for (;;) yield 1; })()`}, "2 million parts")

	// A few bytes of markup can stand for millions of cells.
	for _, table := range []string{
		strings.Repeat(`<tr><td colspan=999999999 rowspan=999999999>x`, 3),
		`<tr>` + strings.Repeat(`<td colspan=1000>x`, 20) + strings.Repeat(`<tr><td>x`, 200),
	} {
		u.show(`<table>` + table + `</table>`)
		u.fails("get_text", nil, "holds more than 16 million characters")
	}
}

func TestPicturesAreBounded(t *testing.T) {
	t.Parallel()
	u := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true})
	u.show(`<body style="margin:0"><div style="width:90000px;height:90000px">Wide</div>`)
	Contains(t, u.do("screenshot", Obj{"fullPage": true, "filename": "wide.png"}), "left 16000 of 90000", "first 2625 of 90000")
	data, err := os.ReadFile(filepath.Join(u.Files.OutputDir, "wide.png"))
	Must(t, err)
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	Must(t, err)
	Equal(t, image.Pt(size.Width, size.Height), image.Pt(16000, 2625))
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const text = "'\"`); document.title = 'ran'; (`${document.title = 'ran'}</script>\\"
	u := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true})
	escaped := strings.NewReplacer("<", "&lt;", `"`, "&quot;").Replace(text)
	u.show(`<title>calm</title><input><select><option>Other<option>` + escaped + `</select><button aria-label="` + escaped + `">` + escaped + `</button>`)
	u.do("type", Obj{"selector": "input", "text": text})
	u.do("select", Obj{"selector": "select", "values": []string{text}})
	u.do("wait_for", Obj{"text": text})
	u.do("click", Obj{"uid": UID(u.do("get_snapshot", Obj{"find": text}), "button")})
	u.fails("click", Obj{"selector": text}, "not valid")
	Equal(t, u.Try("evaluate", Obj{"expression": `[document.title, $('input').value, $('select').value].join()`}).Content, "calm,"+text+","+text)
}

func BenchmarkReading(b *testing.B) {
	for _, rows := range []int{1000, 10000} {
		site := NewSite(b, map[string]string{"/": "<table>" + strings.Repeat(`<tr><td>Name of a thing<td>12.50<td><a href=/x>Open</a><td>More words in the last cell`, rows)})
		session := &tools.Session{Workspace: browser.NewWorkspace(cdp.WorkspaceOptions{Isolated: true})}
		Must(b, session.Call(b.Context(), "navigate", []byte(`{"url": "`+site.URL+`"}`)).Err)
		for _, call := range [][2]string{{"get_snapshot", `{}`}, {"get_text", `{}`}, {"get_html", `{}`}, {"evaluate", `{"expression": "$$('a')"}`}, {"screenshot", `{"fullPage": true}`}} {
			b.Run(fmt.Sprint(call[0], "/", rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					Must(b, session.Call(b.Context(), call[0], []byte(call[1])).Err)
				}
			})
		}
		session.Workspace.Close()
	}
}
