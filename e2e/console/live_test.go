package console_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"browseragent/cdp"
	. "browseragent/testkit"
)

// tool calls one of the service's shared tools.
func tool(service *Service, name string, arguments Obj) string {
	return service.Post("/mcp", Obj{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": Obj{"name": "browser_" + name, "arguments": arguments}},
		"Accept", "application/json, text/event-stream").Body
}

func TestAPersonUsesTheSharedTabs(t *testing.T) {
	site := NewSite(t, map[string]string{"/other": `<title>Other</title><body style="background: #00f">`, "/frame": `<body style="margin: 0"><select style="width: 300px; height: 60px"
		onchange="fetch('/frame', {method: 'POST', body: new URLSearchParams({said: 'chose ' + value})})"><option>Two<option value=a>Same<option value=b>Same</select>`,
		"/": `<title>` + markup + `</title><style>body { background: #0f0; height: 3000px } body > * { position: fixed; left: 0; width: 300px; height: 60px; border: 0 }</style>
		<script>const say = (said) => fetch("/", {method: "POST", body: new URLSearchParams({said})}); onscrollend = () => say("scrolled " + scrollY)</script>
		<body><textarea style="top: 0" onchange="say(value)"></textarea>
		<iframe style="top: 100px" src="{{OTHER}}/frame"></iframe>
		<input type=file style="top: 200px" onchange="files[0].text().then((text) => say(files[0].name + text))">
		<button style="top: 300px" onclick="alert('Careful'); say(prompt('Name?'))">Ask</button>
		<a style="top: 400px" href=/other target=_blank>Other</a>`})
	service := NewUser(t, "MCP_MAX_OPEN_TABS=1").Serve()
	p := newPerson(t, cdp.Surroundings{Width: 1440, Height: 900})
	said := func(want string) {
		t.Helper()
		Eventually(t, want, func() bool {
			posts := site.Posts()
			return len(posts) > 0 && posts[len(posts)-1].Get("said") == want
		})
	}
	p.signIn(service.URL + "/#/browser")
	p.sees("No tab is open")
	p.enter(`"Address"`, "127.0.0.2", true)
	p.sees("ALLOW_PRIVATE_HOSTS")
	p.enter(`"Address"`, site.URL, true)
	p.awaitColour(0, 255, 0)
	p.sees("onerror")

	p.Do("click", Obj{"at": p.spot(100, 30)})
	p.press("x", "Control+a", "a", "b", "Backspace", "Enter")
	p.Do("type", Obj{"text": "日本語"})
	p.Eval(`{ const keyboard = $(".keyboard"); keyboard.value = "に"; keyboard.dispatchEvent(new InputEvent("input", {isComposing: true}));
		keyboard.value = "語"; keyboard.dispatchEvent(new CompositionEvent("compositionend")) }`)
	p.press("Shift+Escape")
	p.Do("type", Obj{"text": "pasted", "replace": true})
	p.press("Control+a", "Control+c")
	p.Do("click", Obj{"at": p.spot(280, 50)})
	p.press("Control+v", "Tab")
	said("a\n日本語語pasted")

	p.Do("click", Obj{"at": p.spot(100, 130)})
	p.sees("Choose an option")
	p.shoot("select")
	p.press("End", "Enter")
	said("chose b")

	Must(t, os.WriteFile(filepath.Join(p.downloads, "résumé.txt"), []byte(" of Zoë"), 0o600))
	p.Do("click", Obj{"at": p.spot(30, 210)})
	p.Do("upload", Obj{"uid": p.uid("File for the page"), "paths": []string{"résumé.txt"}})
	said("résumé.txt of Zoë")

	p.Do("click", Obj{"at": p.spot(100, 330)})
	p.sees("Careful")
	p.click(`"OK"`)
	p.enter("Answer to the page", "Li", true)
	said("Li")

	p.Do("scroll", Obj{"at": p.spot(800, 300), "deltaY": 240})
	said("scrolled 240")

	p.Do("click", Obj{"at": p.spot(20, 410)})
	p.awaitColour(0, 0, 255)
	p.click("Close Other")
	p.awaitColour(0, 255, 0)
	p.enter(`"Address"`, site.URL+"/other", true)
	p.awaitColour(0, 0, 255)
	p.click(`"Back"`)
	p.awaitColour(0, 255, 0)

	// A client's tabs come and go, and the person's stays.
	for range 2 {
		tool(service, "open", Obj{"url": site.URL + "/other"})
	}
	Contains(t, tool(service, "set_attention", Obj{"message": "Solve the puzzle"}), "Other")
	p.click(`button "Other"`)
	p.sees("Solve the puzzle", "onerror")
	p.shoot("shared")
	p.click(`"Done"`)
	Eventually(t, "the dismissal", func() bool { return !strings.Contains(tool(service, "list_tabs", nil), "puzzle") })
}

func TestTheHandshakeTimesOutIsRetriedAndStartsAfresh(t *testing.T) {
	service := NewUser(t).Serve()
	target, _ := url.Parse(service.URL)
	var tries atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/live" || tries.Add(1) > 7 {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		} else if tries.Load() == 1 {
			<-r.Context().Done()
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer proxy.Close()
	p := newPerson(t, cdp.Surroundings{})
	p.signIn(proxy.URL)
	// The page's long waits pass ten times as fast.
	p.Eval(`{ const wait = setTimeout; window.setTimeout = (job, ms) => wait(job, ms >= 1000 && ms <= 10000 ? ms / 10 : ms) }`)
	p.Eval(`window.told = new Set(); new MutationObserver(() => told.add(document.querySelector(".cover")?.textContent)).observe(document, {subtree: true, childList: true}); location.hash = "#/browser"`)
	p.sees("Upgrade and Connection headers")
	Contains(t, p.Eval(`[...told].join()`), "timed out. Trying again (1 of 6)", "lost its connection. Trying again (6 of 6)")
	Equal(t, tries.Load(), 7)
	p.click("Start afresh")
	p.sees("No tab is open")
	p.Do("navigate", Obj{"url": "about:blank"})
}

func TestTheSocketNeedsTheKeyAndSendsASlowViewerLittle(t *testing.T) {
	site := NewSite(t, map[string]string{"/": `<script>setInterval(() => document.body.textContent = Math.random(), 10)</script><body>`})
	model := NewModel(t, func(p Prompt) any { <-p.Context.Done(); return "" })
	service := NewUser(t, model.Env()...).Serve()
	id := service.Post("/v1/tasks", Obj{"task": "Wait", "startUrl": site.URL}).Get("id")
	Eventually(t, "the task's page", func() bool { return len(model.Prompts()) > 0 })
	dial := func(key string) (*websocket.Conn, error) {
		socket, _, err := websocket.Dial(t.Context(), service.URL+"/v1/live?task="+id, &websocket.DialOptions{Subprotocols: []string{"browser-agent", "key." + hex.EncodeToString([]byte(key))}}) //nolint:bodyclose // the library does
		return socket, err
	}
	_, err := dial("wrong")
	Contains(t, fmt.Sprint(err), "401")
	socket, err := dial(Key)
	Must(t, err)
	defer socket.CloseNow() //nolint:errcheck // the test is over
	socket.SetReadLimit(-1)
	// upTo counts the frames before the reply to an order that is refused.
	upTo := func(receipts int) (frames int) {
		for range receipts {
			Must(t, socket.Write(t.Context(), websocket.MessageText, []byte(`{"do": "drawn"}`)))
		}
		for want := max(receipts, 2*(1-receipts)); ; {
			kind, data, err := socket.Read(t.Context())
			Must(t, err)
			if strings.Contains(string(data), "take over first") {
				return frames
			} else if kind != websocket.MessageBinary {
				continue
			}
			Equal(t, http.DetectContentType(data), "image/jpeg")
			if frames++; frames == want {
				time.Sleep(300 * time.Millisecond) // for frames that should not come
				Must(t, socket.Write(t.Context(), websocket.MessageText, []byte(`{"do": "reload", "tab": "1"}`)))
			}
		}
	}
	Equal(t, upTo(0), 2)
	Equal(t, upTo(1), 1)
}

// BenchmarkInputToFrame times, in the console, from a key's press to the drawing of the frame that shows it.
func BenchmarkInputToFrame(b *testing.B) {
	site := NewSite(b, map[string]string{"/": `<body style="background: #000" onkeydown="style.background = (this.lit = !this.lit) ? '#fff' : '#000'">`})
	service := NewUser(b).Serve()
	tool(service, "open", Obj{"url": site.URL})
	p := newPerson(b, cdp.Surroundings{})
	p.signIn(service.URL + "/#/browser")
	p.awaitColour(0, 0, 0)
	p.Eval(`$(".keyboard").focus(); window.times = [];
		addEventListener("keydown", (event) => { window.pressed = event.timeStamp }, true);
		{ const pen = $("canvas").getContext("2d"), draw = pen.drawImage;
		pen.drawImage = (...picture) => { draw.apply(pen, picture); if ((pen.getImageData(9, 9, 1, 1).data[0] > 128) !== (times.length % 2 === 1)) times.push(performance.now() - pressed) } }`)
	for presses := 1; b.Loop(); presses++ {
		p.press("a")
		p.Do("wait_for", Obj{"expression": "times.length === " + strconv.Itoa(presses)})
	}
	var times []float64
	Must(b, json.Unmarshal([]byte(p.Eval("times.sort((a, b) => a - b)")), &times))
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(times[len(times)*95/100], "p95-ms")
}

// BenchmarkListOfTenThousand times a search and a page as the console asks for them, and a start of the service.
func BenchmarkListOfTenThousand(b *testing.B) {
	user := NewUser(b, NewModel(b, func(p Prompt) any { <-p.Context.Done(); return "" }).Env()...).With("MAX_TASKS=1")
	service := user.Serve()
	service.Post("/v1/tasks", Obj{"task": "Hold the only slot", "conversation": "c"})
	for i := range 10_000 {
		id := service.Post("/v1/tasks", Obj{"task": fmt.Sprintf("Find the invoice number %d in the supplier's portal", i)}).Get("id")
		Equal(b, service.Post("/v1/tasks/"+id+"/cancel", nil).Get("status"), "canceled")
	}
	service.Stop()
	began := time.Now()
	service = user.Serve()
	b.Logf("the service started in %s", time.Since(began))
	for name, query := range map[string]string{"page": "", "search": "?q=invoice+77"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Contains(b, service.Get("/v1/tasks"+query).Body, `"next"`)
			}
		})
	}
	p := newPerson(b, cdp.Surroundings{})
	p.signIn(service.URL)
	b.Run("console", func(b *testing.B) {
		for b.Loop() {
			p.Do("reload", nil)
			p.Do("wait_for", Obj{"selector": ".list a"})
		}
	})
}
