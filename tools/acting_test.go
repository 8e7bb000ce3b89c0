package tools_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "browseragent/testkit"
)

const eventLog = `<script>const log = []; for (const type of ['change', 'click']) addEventListener(type, (e) => log.push(type + ':' + e.isTrusted), true);</script>`

func TestClickByEachKindOfTarget(t *testing.T) {
	u := at(t, `<body style="margin:0"><button id=b style="width:100px;height:40px" onclick="this.dataset.n = [this.dataset.n, event.shiftKey].join()">Save</button><p>Save often</p><a href=#1>Same</a><a href=#2>Same</a>`)
	for _, target := range []Obj{{"uid": u.uid("Save")}, {"selector": "#b"}, {"selector": "//button"}, {"text": "save"}, {"at": Obj{"x": 50, "y": 20}, "modifiers": []string{"Shift"}, "delayMs": 30}} {
		u.do("click", target)
	}
	Equal(t, u.Eval("b.dataset.n"), ",false,false,false,false,true")
	u.Fails("click", Obj{"text": "Same"}, "matches 2 elements", "[uid=")
	u.Fails("click", Obj{"at": Obj{"x": 5000, "y": 1}}, "outside the viewport")
}

func TestClickScrollsNestedPanesByWheel(t *testing.T) {
	u := at(t, `<div style="height:1500px"></div><div style="height:300px;overflow:auto"><div style="height:900px"></div><div style="height:150px;width:300px;overflow:auto">
		<div style="height:700px;width:2000px"></div><button style="margin-left:1500px" onclick="document.title = wheels">Deep</button></div></div>
		<script>let wheels = 0; addEventListener('wheel', (e) => wheels += e.isTrusted)</script>`)
	Contains(t, u.do("click", Obj{"uid": u.uid("Deep")}), ": 3 (")
}

func TestClickFollowsAPageThatScrollsByItself(t *testing.T) {
	for name, script := range map[string]string{
		"eased": `addEventListener('wheel', (e) => { e.preventDefault(); let left = 10; (function ease() { scrollBy(0, e.deltaY / 10); if (--left) requestAnimationFrame(ease) })() }, {passive: false})`,
		"grown": `addEventListener('scroll', () => requestAnimationFrame(() => requestAnimationFrame(() => b.style.marginLeft = '300px')), {once: true})`,
	} {
		t.Run(name, func(t *testing.T) {
			u := at(t, `<div style="height:3000px"></div><button id=b>Far</button><div style="height:3000px"></div><script>const hits = []; addEventListener('click', (e) => hits.push(e.target.id));`+script+`</script>`)
			u.do("click", Obj{"selector": "#b"})
			Equal(t, u.Eval("hits.join()"), "b")
		})
	}
}

func TestTypeAppendsReplacesAndSends(t *testing.T) {
	u := at(t, `<form onsubmit="document.title = 'sent ' + q.value; return false"><input id=q aria-label=Query value="old text"></form>
		<input aria-label=Short maxlength=3><div contenteditable aria-label=Editor id=e><p>First</p></div><textarea aria-label=Essay id=essay></textarea>`)
	query := u.uid("Query")
	Contains(t, u.do("type", Obj{"uid": query, "text": " and new"}), `value="old text and new"`)
	u.do("type", Obj{"uid": query, "text": "tea", "replace": true})
	Contains(t, u.do("type", Obj{"text": "pot", "pressEnter": true}), "sent teapot")
	Contains(t, u.do("type", Obj{"uid": u.uid("Short"), "text": 12345}), `now holds "123"`)
	u.do("type", Obj{"uid": u.uid("Editor"), "text": " line\nشكرا 👍🏽"})
	Equal(t, u.Eval("e.innerText"), "First line\nشكرا 👍🏽")
	long := strings.Repeat("A long line, with\ta tab.\n", 200) + "End"
	u.do("type", Obj{"uid": u.uid("Essay"), "text": long})
	Equal(t, u.Eval("essay.value"), long)
}

func TestTypeOverOnePart(t *testing.T) {
	u := at(t, `<textarea id=essay>Open 9–17 (Mon).
Closed on Sundays. Open on holidays.</textarea><div contenteditable id=e><p>Call <b>Ann</b> Lee today<p>Thanks</div><input type=password value=abc>`)
	over := func(selector, part, text string) Obj { return Obj{"selector": selector, "over": part, "text": text} }
	u.do("type", over("#essay", "17 (Mon). Closed", "18.\nShut"))
	u.do("type", over("#essay", " on holidays", ""))
	Equal(t, u.Eval("essay.value"), "Open 9–18.\nShut on Sundays. Open.")
	u.do("type", over("#e", "Ann Lee", "Zoë"))
	Equal(t, u.Eval(`e.textContent.replaceAll("\xa0", " ")`), "Call Zoë todayThanks")
	u.Fails("type", over("#essay", "Open", "x"), "2 times")
	u.Fails("type", over("#essay", "Friday", "x"), `does not hold "Friday"`)
	u.Fails("type", over("[type=password]", "a", "x"), "does not show its text")
}

func TestSelectClosesAListOfManyChoices(t *testing.T) {
	u := at(t, `<div role=combobox aria-label=Tags tabindex=0 onfocus="list.hidden = false" onblur="list.hidden = true">Pick</div>
		<ul role=listbox id=list hidden onmousedown="return false" onclick="document.title += event.target.textContent"><li role=option>Red<li role=option>Blue</ul>`)
	u.do("select", Obj{"uid": u.uid("Tags"), "values": []string{"Red", "Blue"}})
	Equal(t, u.Eval("document.title + ' ' + list.hidden"), "RedBlue true")

	u = at(t, `<div role=combobox id=c aria-label=Tags aria-expanded=false onclick="this.ariaExpanded = !(list.hidden = !list.hidden)">Pick</div><ul role=listbox id=list hidden><li role=option>Red</ul>`)
	Contains(t, u.do("select", Obj{"uid": u.uid("Tags"), "values": "Red"}), "collapsed")
}

func TestSelectMakesOneTrustedChange(t *testing.T) {
	u := at(t, `<select id=s aria-label=Land><option>Chad<option>Chile<option disabled>China<optgroup label=More><option>Cuba<option value=cy>Cyprus</optgroup><option>Czechia</select>
		<select id=m multiple aria-label=Tags><option>a<option selected>b<option>c</select>`+eventLog)
	land := u.uid("Land")
	Contains(t, u.do("select", Obj{"uid": land, "values": []string{"cy"}}), `"method":"keyboard"`, `"selectedValues":["cy"]`, `value="Cyprus"`)
	Equal(t, u.Eval("log.filter(e => e.startsWith('change')).join()"), "change:true")
	Contains(t, u.do("select", Obj{"uid": u.uid("Tags"), "values": []string{"a", "c"}}), `value="a, c"`, `"method":"pointer"`)
	u.Fails("select", Obj{"uid": land, "values": "Peru"}, `no option "Peru"`, `"Chile"`)
	u.Fails("select", Obj{"uid": land, "values": "China"}, "disabled")
}

func TestSelectInACustomList(t *testing.T) {
	u := at(t, `<div role=combobox id=c aria-label=Size aria-expanded=false tabindex=0 onclick="setTimeout(() => { list.hidden = false; this.ariaExpanded = true }, 80)">Pick</div>
		<ul role=listbox id=list hidden onclick="c.textContent = event.target.textContent; this.hidden = true; c.ariaExpanded = false"><li role=option>Small<li role=option>Large</ul>`)
	Contains(t, u.do("select", Obj{"uid": u.uid("Size"), "values": "large"}), `text="Large"`)
}

func TestFillFormTakesEveryKindOfField(t *testing.T) {
	u := newUser(t, map[string]string{"/sent": "<h1>Thanks</h1>", "/": `<form method=post action=/sent><input name=who aria-label=Who value=old><input type=date name=day aria-label=Day>
		<input type=time name=hour aria-label=Hour><input type=datetime-local name=both aria-label=Both><input type=color name=tint aria-label=Tint>
		<input type=checkbox name=news checked aria-label=News><input type=checkbox name=terms aria-label=Terms><input type=radio name=pay value=card aria-label=Card>
		<select name=land aria-label=Land onchange="setTimeout(() => town.innerHTML = '<option>Bergen<option>Oslo', 200)"><option>None<option>Norway</select>
		<select name=town id=town aria-label=Town></select><button>Send</button></form>`})
	u.do("navigate", Obj{"url": u.site.URL})
	u.Fails("type", Obj{"uid": u.uid("Day"), "text": "9 March"}, "YYYY-MM-DD")
	Lacks(t, u.do("type", Obj{"uid": u.uid("Day"), "text": "2030-12-31"}), "setter")
	Lacks(t, u.do("type", Obj{"uid": u.uid("Hour"), "text": "00:05"}), "setter")
	var fields []Obj
	for _, field := range [][2]any{{"Who", "Ann"}, {"Day", "2031-03-09"}, {"Hour", "14:30"}, {"Both", "2031-03-09 08:00"}, {"Tint", "#ff0000"}, {"News", false}, {"Terms", true}, {"Card", "true"}, {`"Land"`, "Norway"}, {"Town", "Oslo"}} {
		fields = append(fields, Obj{"uid": u.uid(field[0].(string)), "value": field[1]})
	}
	Contains(t, u.do("fill_form", Obj{"fields": fields, "submit": true}), "Thanks", "method: setter")
	Equal(t, u.site.Posts()[0].Encode(), "both=2031-03-09T08%3A00&day=2031-03-09&hour=14%3A30&land=Norway&pay=card&terms=on&tint=%23ff0000&town=Oslo&who=Ann")
}

func TestUploadsStayInTheirFolder(t *testing.T) {
	u := at(t, `<input type=file aria-label=Plain><div style="padding:40px" ondragover="event.preventDefault()" ondrop="event.preventDefault(); this.append(' got ' + event.dataTransfer.files[0].name)">Drop here</div>`)
	outside := filepath.Join(t.TempDir(), "private.txt")
	for _, path := range []string{outside, filepath.Join(u.Files.UploadDir, "cv.txt")} {
		Must(t, os.WriteFile(path, []byte("text"), 0o600))
	}
	Must(t, os.Symlink(outside, filepath.Join(u.Files.UploadDir, "link.txt")))
	plain := u.uid("Plain")
	Contains(t, u.do("upload", Obj{"uid": plain, "paths": []string{"cv.txt"}}), `value="cv.txt"`)
	Contains(t, u.do("upload", Obj{"uid": u.uid("Drop here"), "paths": []string{"cv.txt"}}), "got cv.txt")
	for _, path := range []string{outside, "link.txt", "../" + filepath.Base(filepath.Dir(outside)) + "/private.txt"} {
		u.Fails("upload", Obj{"uid": plain, "paths": path}, "UPLOAD_DIR")
	}
	u.Fails("upload", Obj{"uid": plain, "paths": "none.txt"}, "no file")
	u.Fails("upload", Obj{"uid": plain, "paths": []string{"cv.txt", "cv.txt"}}, "one file")
}

func TestDownloadsGetSafeUniqueNames(t *testing.T) {
	u := at(t, `<a href=/file>Get</a>`)
	u.site.Mux.HandleFunc("/file", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="list.csv"`)
		_, _ = w.Write([]byte("a,b"))
	})
	Contains(t, u.do("click", Obj{"uid": u.uid("Get")}), filepath.Join(u.Files.OutputDir, "list.csv"))
	Contains(t, u.do("navigate", Obj{"url": u.site.URL + "/file"}), "list-1.csv")
	data, _ := os.ReadFile(filepath.Join(u.Files.OutputDir, "list-1.csv"))
	Equal(t, string(data), "a,b")
}

func TestClickWaitsForEachKindOfDownload(t *testing.T) {
	u := at(t, `<a href=/slow download=slow.txt>Slow</a> <a href=/slow download=stopped.txt>Stopped</a> <a href=/lost download=lost.txt>Lost</a> <a href=/empty>Empty</a>
		<button onclick="save({download: 'made.txt'})">Named</button> <button onclick="save({})">Unnamed</button><script>
		const save = (name) => Object.assign(document.createElement('a'), name, {href: URL.createObjectURL(new Blob(['x'], {type: 'application/zip'}))}).click();
		navigation.addEventListener('navigate', (e) => e.downloadRequest === 'stopped.txt' && e.preventDefault())</script>`)
	u.site.Mux.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(400 * time.Millisecond)
		_, _ = w.Write([]byte("late"))
	})
	u.site.Mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	for text, outcome := range map[string]string{"Slow": "Downloaded slow.txt", "Lost": "download of lost.txt failed", "Named": "Downloaded made.txt", "Unnamed": ".zip to "} {
		Contains(t, u.do("click", Obj{"text": text}), outcome)
	}
	for _, text := range []string{"Stopped", "Empty"} {
		Lacks(t, u.do("click", Obj{"text": text}), "ownload")
	}
}

func TestAnotherActionDismissesADialog(t *testing.T) {
	u := at(t, `<button onclick="document.title = confirm('Sure?')">Ask</button><button>Other</button>`)
	other := u.uid("Other")
	u.Fails("handle_dialog", Obj{"accept": true}, "no dialog")
	Contains(t, u.do("click", Obj{"uid": u.uid("Ask")}), `confirm dialog "Sure?"`)
	Contains(t, u.do("get_snapshot", nil), `confirm dialog "Sure?"`)
	Contains(t, u.do("click", Obj{"uid": other}), "was dismissed", ": false (")
}

func TestHistoryAndWaiting(t *testing.T) {
	u := newUser(t, map[string]string{"/": `<h1>First</h1>`, "/two": `<h1>Second</h1><script>
		setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<p id=late>Ready now</p>'), 900); setTimeout(() => location.hash = 'moved', 1100)</script>`})
	u.do("navigate", Obj{"url": strings.TrimPrefix(u.site.URL, "http://"), "waitUntil": "networkidle"})
	u.Fails("forward", nil, "no page to go forward")
	Lacks(t, u.do("navigate", Obj{"url": u.site.URL + "/two", "waitUntil": "load"}), "Ready now")
	for _, condition := range []Obj{{"text": "ready NOW"}, {"selector": "#late"}, {"expression": "late.id"}, {"url": "/two#mov*"}, {"networkIdle": true}, {"ms": 5}} {
		Contains(t, u.do("wait_for", condition), "Ready now")
	}
	u.Fails("wait_for", Obj{"text": "never", "timeoutMs": 200}, "within 200ms")
	u.Fails("wait_for", Obj{"selector": "p["}, "not valid CSS")
	u.do("back", nil)
	Contains(t, u.last+u.do("back", nil), "First")
	u.do("navigate", Obj{"url": u.site.URL})
	u.site.Set("/", "<h1>Changed</h1>")
	Contains(t, u.do("reload", Obj{"hard": true}), "Changed")
	Contains(t, u.do("navigate", Obj{"url": u.site.URL + "/none"}), "HTTP status 404")
}

func TestBatchChecksFirstAndStopsAtAnError(t *testing.T) {
	u := at(t, `<input aria-label=Name id=n><button onclick="document.title = 'Hi ' + n.value">Greet</button>`)
	name, greet := u.uid("Name"), u.uid("Greet")
	u.Fails("batch", Obj{"actions": []Obj{Type(name, "X"), {"action": "fly"}}}, "action 2", "fly")
	Contains(t, u.do("batch", Obj{"actions": []Obj{Type(name, "Ann"), Click(greet), {"action": "browser_evaluate", "expression": "6 * 7"}}}), "Hi Ann", "42")
	Equal(t, strings.Count(u.last, "[uid="), 2)
	u.Fails("batch", Obj{"actions": []Obj{{"action": "click", "selector": "#none"}, Type(name, "!")}}, "action 1 (click) failed")
	Equal(t, u.Eval("n.value"), "Ann")
}

func TestRecycledRowIsRefused(t *testing.T) {
	u := at(t, `<ul><li><span>Ann</span> <button onclick="document.title = 'removed'">Remove</button><li><span>Bob</span> <button>Remove</button></ul>
		<button onclick="this.textContent = this.textContent === 'Play' ? 'Pause' : 'Play'">Play</button>`)
	remove, toggle := u.uid("Remove"), u.uid("Play")
	u.do("click", Obj{"uid": toggle})
	Contains(t, u.do("click", Obj{"uid": toggle}), `[uid=`+toggle+`] button "Play"`)
	u.Eval("$('span').textContent = 'Cy'")
	u.Fails("click", Obj{"uid": remove}, "has changed since the snapshot")
	Equal(t, u.Eval("document.title"), `""`)
}

// Such a page takes input first, and tells only after its next long frame where the press landed.
func TestAPressThatMissesOnABusyPageIsRepeated(t *testing.T) {
	u := at(t, `<button id=b style="position: absolute; top: 10px" onclick="document.title += 'pressed'">Go</button><script>
		addEventListener('pointermove', () => b.style.top = '300px', {once: true});
		(function frame() { for (const end = Date.now() + 250; Date.now() < end && !document.title;); requestAnimationFrame(frame) })()</script>`)
	u.do("click", Obj{"selector": "#b"})
	Equal(t, u.Eval("document.title"), "pressed")
}
