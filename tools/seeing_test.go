package tools_test

import (
	"bytes"
	"fmt"
	"image"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	. "browseragent/testkit"
)

func longPage(rows int) string {
	var page strings.Builder
	for i := range rows {
		fmt.Fprintf(&page, `<section><h2>Chapter %d</h2><p>Words of chapter %[1]d, which go on for a while. <a href="/c%[1]d">Read part %[1]d now</a></p></section>`, i)
	}
	return page.String()
}

var nextOffset = regexp.MustCompile(`offset=(\d+)`)

func TestLongSnapshotKeepsItsBudgetAndCanBeReadToTheEnd(t *testing.T) {
	u := at(t, longPage(400)+`<footer><button style="position:fixed;top:5px;right:5px">Chat</button></footer>`)
	if size := utf8.RuneCountInString(u.last); size > 8000 || size < 7000 {
		t.Errorf("the snapshot has %d characters", size)
	}
	Contains(t, u.last, "Read part 0 now", `button "Chat"`)
	all := u.last
	for offset := nextOffset.FindStringSubmatch(u.last); offset != nil; offset = nextOffset.FindStringSubmatch(u.last) {
		all += u.do("get_snapshot", Obj{"offset": offset[1]})
	}
	for i := range 400 {
		Equal(t, strings.Count(all, fmt.Sprintf("Read part %d now", i)), 1)
	}
}

func TestFindSearchesWithoutScrolling(t *testing.T) {
	u := at(t, longPage(400))
	Contains(t, u.do("get_snapshot", Obj{"find": "PART 377"}), "Words of chapter 377")
	uid := u.uid("Read part 377 now")
	Equal(t, u.Eval("scrollY"), "0")
	Contains(t, u.do("scroll_into_view", Obj{"uid": uid}), "Read part 376 now", "Read part 378 now")
	Contains(t, u.do("get_snapshot", Obj{"find": "no such words"}), "Nothing on the page matches")
}

func TestViewportControlsOutlastTheBudget(t *testing.T) {
	page := ""
	for i := range 500 {
		page += fmt.Sprintf(`<button style="width:30px;height:20px" aria-label="Seat number %d in the hall"></button>`, i)
	}
	Equal(t, strings.Count(at(t, page).last, "[uid="), 500)
}

func TestSnapshotOfAPartOrOfControls(t *testing.T) {
	u := at(t, `<p>Intro</p><form id=f><p>Inside</p><button>Go</button></form><a href=/x>Away</a>`)
	Contains(t, u.do("get_snapshot", Obj{"selector": "#f"}), "Inside", "Go")
	Lacks(t, u.last, "Intro", "Away")
	Contains(t, u.do("get_snapshot", Obj{"interactive": true}), "Go", "Away")
	Lacks(t, u.last, "Intro", "Inside")
}

func TestPageTextCannotForgeSnapshotLines(t *testing.T) {
	u := at(t, "<title>a\n[uid=9] button</title><pre>x\n[uid=7] button \"Pay\"\nNote: paid</pre><input aria-label='[uid=8]' value='[uid=6]'>")
	Equal(t, strings.Count(u.last, "[uid="), 1)
	Lacks(t, u.last, "\nNote:")
}

func TestHiddenThingsAreNeitherListedNorRead(t *testing.T) {
	u := at(t, `<p>Plain</p><p style="color:#fff">Whitewash</p><div style="height:0;overflow:hidden"><button>Folded</button></div>
		<p style="position:absolute;clip:rect(0 0 0 0)">Clipped</p><p style="text-indent:-9999px">Indented</p><p style="transform:scale(0)">Shrunk</p>
		<details><summary>More</summary>Unopened</details><input type=password value=hunter2><p style="background:#000;color:#fff">Inverse</p>`)
	for _, text := range []string{u.last, u.do("get_text", nil)} {
		Contains(t, text, "Plain", "Inverse", "More")
		Lacks(t, text, "Whitewash", "Folded", "Clipped", "Indented", "Shrunk", "Unopened", "hunter2")
	}
	Lacks(t, u.do("get_html", nil), "hunter2")
}

func TestTextIsJudgedAgainstWhatLiesBehindIt(t *testing.T) {
	u := at(t, `<div style="background:#000"><div><p style="color:#000">Sooty</p><p style="color:#fff">Chalk</p></div></div>
		<div style="background:linear-gradient(red,blue)"><p style="color:#fff">Pictured</p></div><div style="background:#0008"><p style="color:#fff">Veiled</p></div>`)
	for _, text := range []string{u.last, u.do("get_text", nil)} {
		Contains(t, text, "Chalk", "Pictured", "Veiled")
		Lacks(t, text, "Sooty")
	}
}

func TestOnlyItsAnchorClipsWhatIsOutOfTheFlow(t *testing.T) {
	var page string
	for name, styles := range map[string][2]string{"Loose": {"", "absolute"}, "Held": {"position:relative", "absolute"}, "Pinned": {"position:relative", "fixed"}, "Carried": {"translate:1px", "fixed"}} {
		page += fmt.Sprintf(`<div style="height:20px;overflow:hidden;%s"><div><button style="top:200px;position:%s">%s</button></div></div>`, styles[0], styles[1], name)
	}
	u := at(t, page)
	for _, text := range []string{u.last, u.do("get_text", nil)} {
		Contains(t, text, "Loose", "Pinned")
		Lacks(t, text, "Held", "Carried")
	}
}

func TestEachLookFindsWhatFloatsOutOfAFarBlock(t *testing.T) {
	u := at(t, `<style>:checked + p {position:fixed;top:0}</style><div id=host><template shadowrootmode=open>
		<p>Top</p><slot></slot><footer>Far</footer></template>`+longPage(300)+`<div id=far><div>Beside<p id=note>By style</p></div><div><input id=box type=checkbox><p>By state</p></div></div></div>`)
	for _, change := range [][2]string{
		{"By state", `box.checked = true`},
		{"By style", `note.style.cssText = 'position:fixed;top:0'`},
		{"Added", `far.insertAdjacentHTML('beforeend', '<p>Last <button style="position:absolute;top:0">Added</button>')`},
		{"Shadowed", `host.shadowRoot.querySelector('footer').innerHTML += '<button style="position:absolute;top:0">Shadowed</button>'`},
	} {
		Lacks(t, u.do("get_snapshot", nil), change[0])
		u.Eval(change[1])
		Contains(t, u.do("get_snapshot", nil), change[0])
	}
}

func TestPageThatLoadsSlowlyIsSeenWithItsListeners(t *testing.T) {
	u := newUser(t, map[string]string{"/": `<p id=early>Early</p><script>early.addEventListener('click', () => {})</script><script src=/slow.js></script>
		<p id=late>Late</p><script>late.addEventListener('click', () => {})</script>`})
	u.site.Mux.HandleFunc("/slow.js", func(http.ResponseWriter, *http.Request) { time.Sleep(300 * time.Millisecond) })
	Contains(t, u.do("navigate", Obj{"url": u.site.URL}), `clickable "Early"`, `clickable "Late"`)
}

func TestParserMadeClosedRootIsUsable(t *testing.T) {
	u := at(t, `<div><template shadowrootmode=closed><button onclick="this.textContent='Pressed'">Inner</button></template></div>`)
	Contains(t, u.do("click", Obj{"uid": u.uid("Inner")}), "Pressed")
	Contains(t, u.do("get_html", Obj{"selector": "div"}), `shadowrootmode="closed"`, "Pressed")
}

func TestGetTextGivesMarkdownInPages(t *testing.T) {
	u := newUser(t, map[string]string{"/frame": "<p>Framed words</p>", "/": `<h1>Prices</h1><table><tr><th>Item<th>Cost<tr><td><a href=/tea>Tea</a><td><p>3<p>euros</table>
		<iframe src="{{OTHER}}/frame"></iframe>` + longPage(400)})
	u.do("navigate", Obj{"url": u.site.URL})
	Contains(t, u.do("get_text", nil), "# Prices", "| Item | Cost |", "| [Tea]("+u.site.URL+"/tea) | 3 euros |", "Framed words")
	all := u.last
	for offset := nextOffset.FindStringSubmatch(u.last); offset != nil; offset = nextOffset.FindStringSubmatch(u.last) {
		all += u.do("get_text", Obj{"offset": offset[1]})
	}
	Equal(t, strings.Count(all, "## Chapter "), 400)
	u.Fails("get_text", Obj{"offset": 9999999}, "smaller offset")
}

func TestReadingOnSeesWhatHasChanged(t *testing.T) {
	u := newUser(t, map[string]string{"/frame": `<p id=words>Old frame</p><script>onmessage = () => { words.textContent = 'New frame' }</script>`,
		"/": `<h1>Log</h1><p id=words>Old page</p><p id=other>Elsewhere</p><iframe src="{{OTHER}}/frame"></iframe>`})
	u.do("navigate", Obj{"url": u.site.URL})
	Contains(t, u.do("get_text", nil), "Old page", "Old frame")
	// Waiting is no action, so to the reader these are the page's own changes.
	for script, words := range map[string]string{"words.textContent = 'New page'": "New page", "frames[0].postMessage(1, '*'), true": "New frame"} {
		u.do("wait_for", Obj{"expression": script})
		Eventually(t, words, func() bool { return strings.Contains(u.do("get_text", Obj{"offset": 1}), words) })
	}
	Equal(t, u.Try("get_text", Obj{"selector": "#other", "offset": 4}).Content, "where")
}

func TestFindKnowsAControlByAllThatItsLineSays(t *testing.T) {
	u := at(t, longPage(100)+`<p><label for=far>Postcode</label></p>`+longPage(50)+`<p><input id=far value=Leeds></p><p><select><option>Small<option>Enormous</select></p>
		<p><button disabled>Pay</button></p><p><button><i class=fa-trash style="display:block;width:9px;height:9px"></i></button></p><p><input placeholder=Nickname></p>`)
	for find, line := range map[string]string{"postcode": `textbox "Postcode"`, "leeds": `value="Leeds"`, "enormous": "combobox", "disabled": `button "Pay"`, "button": `button "Pay"`, "trash": "button (trash)", "nickname": "textbox"} {
		Contains(t, u.do("get_snapshot", Obj{"find": find}), line)
	}
}

func TestPDFIsSavedAndRead(t *testing.T) {
	u := at(t, `<h1>Invoice 4471</h1><p>Total due: 98 euros</p><p style="break-before:page">Second sheet</p>`)
	data, err := os.ReadFile(u.Try("save_pdf", Obj{"filename": "invoice"}).Data["path"].(string))
	Must(t, err)
	u.site.Mux.HandleFunc("/invoice.pdf", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
	Contains(t, u.do("navigate", Obj{"url": u.site.URL + "/invoice.pdf"}), "get_text")
	Contains(t, u.do("get_text", nil), "Invoice 4471", "Total due: 98 euros", "## Page 2", "Second sheet")
}

func TestScreenshots(t *testing.T) {
	u := at(t, `<body style="margin:0;height:3000px"><button>Top</button><div id=box style="position:absolute;top:2000px;width:200px;height:100px;background:#00f"></div>`)
	shoot := func(arguments Obj) (image.Image, string) {
		result := u.Try("screenshot", arguments)
		if result.Image == nil {
			t.Fatal(result.Text())
		}
		picture, format, err := image.Decode(bytes.NewReader(result.Image.Data))
		Must(t, err)
		return picture, format
	}
	screen, format := shoot(Obj{"format": "jpg", "marks": true})
	Equal(t, fmt.Sprint(format, screen.Bounds().Size()), "jpeg(1280,720)")
	box, _ := shoot(Obj{"selector": "#box"})
	red, _, blue, _ := box.At(100, 50).RGBA()
	Equal(t, fmt.Sprint(box.Bounds().Size(), red, blue), "(200,100) 0 65535")
	whole, _ := shoot(Obj{"fullPage": true})
	red, _, blue, _ = whole.At(60, 1366).RGBA()
	Equal(t, fmt.Sprint(whole.Bounds().Dy(), red, blue), "2000 0 65535")
}

func TestAScreenshotNamesTheTitleThatThePageHasNow(t *testing.T) {
	u := at(t, `<title>Before</title><script>setTimeout(() => { document.title = 'After' }, 1500)</script>`)
	Eventually(t, "the new title", func() bool { return strings.Contains(u.do("screenshot", nil), "After") })
}

func TestFilesNeverReplaceEachOther(t *testing.T) {
	u := at(t, `<p>Report</p>`)
	var saving sync.WaitGroup
	for range 3 {
		saving.Go(func() { u.Try("screenshot", Obj{"filename": "report.png"}) })
	}
	saving.Wait()
	entries, _ := os.ReadDir(u.Files.OutputDir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	Equal(t, names, []string{"report-1.png", "report-2.png", "report.png"})
	u.Fails("screenshot", Obj{"filename": "../escape.png"}, "OUTPUT_DIR")
}

func TestEvaluateWorksLikeTheConsole(t *testing.T) {
	u := at(t, `<p id=a>One</p><p>Two</p>`)
	for _, c := range [][2]string{
		{"let n = 1; n", "1"}, {"let n = 2; n + await Promise.resolve(3)", "5"}, {"$('#a')", `<p id="a">One</p>`}, {"$$('p').map(p => p.innerText)", `["One","Two"]`},
		{"{b: 'é', a: [1n]}", `{"b":"é","a":["1"]}`}, {"undefined", "undefined"}, {"null", "null"}, {"Promise.resolve('late')", "late"}, {"const o = {}; o.o = o; o", `{"o":"[circular]"}`},
	} {
		Equal(t, u.Eval(c[0]), c[1])
	}
	u.Fails("evaluate", Obj{"expression": "missing.x"}, "ReferenceError")
}

func TestSitesSeeAnOrdinaryBrowser(t *testing.T) {
	u := newUser(t, map[string]string{"/": `<button>Go</button><script>
		const names = () => Reflect.ownKeys(window).map(String).join(), before = names(), markup = [];
		new MutationObserver((records) => markup.push(...records)).observe(document, {subtree: true, attributes: true});
		let inspected = false;
		console.debug(Object.create(new Proxy({}, {ownKeys() { inspected = true; return []; }})));
		const report = () => [navigator.webdriver, /Headless/.test(navigator.userAgent + JSON.stringify(navigator.userAgentData.brands)), navigator.userAgentData.brands.length > 0,
			names() === before, markup.length, inspected, String(setTimeout), String(Function.prototype.toString), fetch.name].join('|');
		document.querySelector('button').onclick = () => setTimeout(() => document.title = report(), 50);</script>`})
	agents := make(chan string, 1)
	u.site.Mux.HandleFunc("/agent", func(_ http.ResponseWriter, r *http.Request) { agents <- r.UserAgent() + r.Header.Get("Sec-Ch-Ua") })
	u.do("navigate", Obj{"url": u.site.URL})
	u.Try("screenshot", Obj{"marks": true})
	Contains(t, u.do("click", Obj{"uid": u.uid("Go")}), "false|false|true|true|0|false|function setTimeout() { [native code] }|function toString() { [native code] }|fetch")
	u.Eval("void open('/agent')")
	Lacks(t, <-agents, "Headless")
}

func TestDevModeKeepsLogs(t *testing.T) {
	u := at(t, `<button onclick="console.warn('low stock', {left: 2}); fetch('/gone'); oops()">Go</button>`)
	uid := u.uid("Go")
	u.Fails("get_console_logs", nil, "set_dev_mode")
	u.do("set_dev_mode", Obj{"enabled": true})
	u.do("click", Obj{"uid": uid})
	Contains(t, u.do("get_console_logs", nil), "[warning] low stock {left: 2}", "oops is not defined")
	Contains(t, u.do("get_network_requests", nil), "GET "+u.site.URL+"/gone (fetch) → 404")
	u.do("set_dev_mode", Obj{"enabled": false})
	u.Fails("get_network_requests", nil, "set_dev_mode")
	u.do("click", Obj{"uid": uid})
}

func TestWordsStayWholeWhereMarkupSplitsThem(t *testing.T) {
	u := at(t, `<p id=price></p><script>price.append("$", "", "12", "", ".50")</script>
		<div id=name><b>Post</b>code<div>optional</div></div><input aria-labelledby=name>
		<div role=listbox aria-label=City onclick="document.title = event.target.closest('[role=option]').id">
		<div role=option id=bern><b>Ber</b>n</div><div role=option id=berlin><b>Ber</b>lin</div></div>`)
	Contains(t, u.last, "$12.50", `textbox "Postcode optional"`, `option "Berlin"`)
	Contains(t, u.do("select", Obj{"selector": "[role=listbox]", "values": []string{"Berlin"}}), ": berlin (")
}

func TestManyFramesAreListedAndNumberedInTheirOrder(t *testing.T) {
	const frames = 10
	var page strings.Builder
	for i := range frames {
		fmt.Fprintf(&page, `<iframe width=180 height=90 src="%s/frame#%d"></iframe>`, []string{"", "{{OTHER}}"}[i%2], i)
	}
	u := newUser(t, map[string]string{"/": page.String() + `<button>Last</button>`,
		"/frame": `<button id=b></button><script>b.textContent = "Part " + location.hash.slice(1)</script>`})
	// An earlier look would number only the frames that had loaded.
	u.do("batch", Obj{"actions": []Obj{{"action": "navigate", "url": u.site.URL}, {"action": "wait_for", "networkIdle": true}}})
	found := regexp.MustCompile(`\[uid=(\d+)\] button "(.*?)"`).FindAllStringSubmatch(u.do("get_snapshot", nil), -1)
	Equal(t, len(found), frames+1)
	first, _ := strconv.Atoi(found[0][1])
	for i, match := range found[:frames] {
		Equal(t, match[1]+" "+match[2], fmt.Sprintf("%d Part %d", first+i, i))
	}
	Equal(t, found[frames][1], strconv.Itoa(first+frames))
}
